import pytest

from rigd.models.coarse.locator import CoarseLocator
from rigd.models.observation import Observation
from rigd.pipeline.model_store import read_model
from rigd.pipeline.survey import load_reference
from rigd.site.site import Site
from rigd.site.take import Take
from tests.helpers import DEMO_SITE


def reference_and_tests(path):
    """A site's survey, and each test take as its round, its true position and its observation."""
    site = Site.open(path)
    reference, tests = load_reference(site, site.takes("reference")), []
    for entry in site.takes("test"):
        take = Take(entry.path)
        pictures = take.pictures(next(iter(take.frame_sets))) if reference.cameras else {}
        views = [pictures.get(camera.name) for camera in reference.cameras]
        observation = Observation(reference.radio.radio(take.packets()), views)
        tests.append((entry.survey, (entry.point.x, entry.point.y), observation))
    return reference.survey, tests


@pytest.fixture(scope="session")
def demo():
    return reference_and_tests(DEMO_SITE)


@pytest.fixture(scope="session")
def files(demo_model):
    return read_model(demo_model).files


@pytest.fixture(scope="session")
def coarse(files):
    return CoarseLocator(files)


@pytest.fixture(scope="session")
def networks(coarse):
    return coarse.networks


@pytest.fixture
def observation(demo):
    return demo[1][0][2]
