import shutil
from pathlib import Path

import pytest

from tests.helpers import contents


@pytest.fixture
def site(request, tmp_path):
    """A copy of the named folder here, which reading must leave as it is."""
    copy = shutil.copytree(Path(__file__).with_name(request.param), tmp_path / request.param)
    before = contents(copy)
    yield copy
    assert contents(copy) == before
