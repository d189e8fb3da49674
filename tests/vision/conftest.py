from dataclasses import dataclass

import numpy as np
import pytest

from rigd.models.estimate import Estimate
from rigd.models.locator import Locator
from rigd.models.observation import Observation
from rigd.models.vision.mapping.mapper import build_map
from tools.sim.rooms import FakeRig, Room, quietly, survey_of

BOXES = [((0, 0, 0), (7, 5, 2.7)), ((0, 0, 0), (1.2, 0.6, 1.8)), ((5.5, 4.2, 0), (7, 5, 0.8))]
# Irregular places, any heading: x, y, degrees.
MARKS = [
    (1.5, 1.6, 20), (2.9, 1.3, -140), (4.2, 1.7, 75), (5.6, 1.4, 170),
    (1.7, 3.3, -60), (3.0, 2.9, 110), (4.1, 3.6, -15), (5.4, 3.0, -100),
]  # fmt: skip


@dataclass
class FixedNetworks:
    """Stands in for the networks, so that a test decides what Wi-Fi claims."""

    xy: tuple = (3.5, 2.5)
    radius_m: float = 3.0
    level_map = None

    def locate(self, observation):
        cameras = tuple(k for k, view in enumerate(observation.views) if view)
        radio = observation.radio is not None
        if not cameras and not radio:
            return Estimate()
        return Estimate("coarse", self.xy, None, self.radius_m, None, radio, cameras)

    def locate_radio(self, observation):
        return self.locate(Observation(observation.radio, []))


def locator_of(survey, files, networks=None):
    cameras = [camera.name for camera in survey.cameras]
    return Locator(files, networks or FixedNetworks(), survey.mark_names, survey.marks_xy, cameras)


def error_m(estimate, pose):
    return np.hypot(*np.subtract(estimate.xy, pose[:2]))


def heading_error_deg(estimate, pose):
    return abs((estimate.heading_deg - pose[2] + 180) % 360 - 180)


@pytest.fixture(scope="session")
def room():
    return Room(BOXES)


@pytest.fixture(scope="session")
def look_alike():
    """The same walls and furniture, with other patterns."""
    return Room(BOXES, seed=1)


@pytest.fixture(scope="session")
def rig():
    return FakeRig(radius_m=0.1)


@pytest.fixture(scope="session")
def mark_views(room, rig):
    surveyor = rig.but(random=np.random.default_rng(2))
    return [surveyor.views(room, *pose) for pose in MARKS]


@pytest.fixture(autouse=True)
def own_noise(rig):
    """A test's pictures do not depend on which tests ran before it."""
    rig.random = np.random.default_rng(3)
    yield
    rig.random = np.random.default_rng(4)


@pytest.fixture(scope="session")
def survey(rig, mark_views):
    return survey_of(rig.cameras, MARKS, mark_views)


@pytest.fixture(scope="session")
def mapped(survey):
    return build_map(survey, quietly)


@pytest.fixture(scope="session")
def locator(survey, mapped):
    return locator_of(survey, mapped.files)
