"""Follow the rig from one observation to the next."""

from rigd.models.estimate import Estimate
from rigd.models.locator import Locator
from rigd.models.observation import Observation


class Tracker:
    def __init__(self, locator: Locator) -> None:
        self._locator = locator

    def update(self, time_s: float, observation: Observation) -> Estimate:
        return self._locator.locate(observation)
