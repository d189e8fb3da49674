"""The method `auto`: the networks' coarse fix, made fine by landmarks where they allow it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rigd.models.estimate import Estimate
from rigd.models.landmarks.arrays import Floats
from rigd.models.landmarks.atlas import MAP_FILE, Atlas
from rigd.models.landmarks.features import COLD
from rigd.models.landmarks.search import Searcher
from rigd.models.networks.runtime import Networks
from rigd.models.observation import Observation


class Locator:
    def __init__(
        self,
        files: Mapping[str, bytes],
        networks: Networks,
        mark_names: Sequence[str],
        marks_xy: Floats,
        camera_names: Sequence[str],
    ) -> None:
        self._networks = networks
        self._searcher = Searcher(Atlas.from_bytes(files[MAP_FILE])) if MAP_FILE in files else None

    def locate(self, observation: Observation) -> Estimate:
        coarse = self._networks.locate("mi-frm", observation)
        if self._searcher is None or not any(observation.views):
            return coarse
        handicap = np.zeros(len(self._searcher.atlas.places))
        sight = self._searcher.look(observation.views, COLD)
        found = self._searcher.placings(sight, self._searcher.putative(sight, handicap), handicap)
        if not found or len(found[0].inliers) < 40:
            return coarse
        x, y, _ = found[0].pose.position.tolist()
        heading_deg = float(np.degrees(found[0].pose.heading))
        return replace(coarse, status="fine", xy=(x, y), heading_deg=heading_deg, radius95_m=0.03)
