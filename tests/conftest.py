import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.helpers import DEMO_SITE, ROOT, rigd

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Not the user's, but for the pretrained weights, which are downloaded once."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    os.environ.setdefault("HF_HOME", str(cache / "huggingface"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared_data():
    """The recordings that lie beside the checkout."""
    path = ROOT.parent / "shared" / "data"
    if not path.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is not there")
    return path


@pytest.fixture(scope="session")
def demo_model(tmp_path_factory):
    """A model of the slice of the office, trained by the installed command."""
    folder = tmp_path_factory.mktemp("trained") / "model"
    rigd("train", "--site", DEMO_SITE, "--out", folder)
    return folder


@pytest.fixture
def model(demo_model, tmp_path):
    """A copy that a test may damage."""
    return Path(shutil.copytree(demo_model, tmp_path / "model"))
