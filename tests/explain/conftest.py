import shutil

import pytest

from rigd.explain.cases import find_case
from rigd.explain.gathering import explain
from rigd.pipeline.model import Model
from rigd.site.take import Take
from tests.helpers import DEMO_SITE

TAKE = DEMO_SITE / "surveys" / "between" / "102"
ELSEWHERE = DEMO_SITE / "surveys" / "between" / "117"


def explained(model, path, frame=None):
    return explain(model, str(path), find_case(model, Take(path), frame))


def codes(facts):
    return [reason.code for reason in facts.reasons]


@pytest.fixture(scope="package")
def loaded(demo_model):
    return Model.load(demo_model)


@pytest.fixture
def take(tmp_path):
    """A copy that a test may spoil."""
    return shutil.copytree(TAKE, tmp_path / "take")


@pytest.fixture
def walk(tmp_path):
    """The first twelve frame sets of the office's."""
    path = shutil.copytree(DEMO_SITE / "walk", tmp_path / "walks" / "short")
    for file in path.glob("cam*.jpg"):
        if int(file.stem[-3:]) >= 12:
            file.unlink()
    return path
