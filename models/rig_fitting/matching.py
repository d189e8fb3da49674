"""Match placed views to the map again and again, as the rig takes shape."""

import numpy as np

from rigd.models.rig_fitting.settings import FIT
from rigd.models.rig_fitting.views import PlacedView
from rigd.models.vision.geometry.state import State
from rigd.models.vision.localizing.cells import CELLS
from rigd.models.vision.localizing.query import Pictures
from rigd.models.vision.localizing.search import Registration, Searcher
from rigd.models.vision.localizing.settings import Window


class Matcher:
    """Each view's corners are found once, so for the fields of view that first ask for them."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self.landmarks = searcher, searcher.map.landmarks
        self.is_near = self.landmarks.inverse_depth > 1 / FIT.max_range_m
        self._no_penalty = np.zeros(len(searcher.map.keyframes))
        self._pictures: dict[float, Pictures] = {}

    def register(self, view: PlacedView, state: State, window: Window) -> Registration:
        """Where this state puts it. With no mask: the map shows beside a pusher who sways."""
        if (time_s := view.frame_set.time_s) not in self._pictures:
            seen, projection = view.frame_set.observe(), self._searcher.map.projection
            offsets_s = np.array(seen.frame_offsets_s or np.zeros(len(seen.views)), float)
            self._pictures[time_s] = Pictures(
                seen.views, offsets_s, projection, np.zeros(CELLS, bool)
            )
        query = self._pictures[time_s].query((FIT.detail,), state)
        return self._searcher.register(query, state.pose, self._no_penalty, window)
