"""How the marks lie to one another."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import softmax

from rigd.models.errors import ModelError
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.settings import FLOOR
from rigd.models.observation import Survey


class Floor:
    """Distances are in spacings, so that nothing depends on how dense a survey is."""

    def __init__(self, survey: Survey) -> None:
        self.marks_xy = survey.marks_xy
        self.marks = len(self.marks_xy)
        metres = cdist(self.marks_xy, self.marks_xy)
        if not (metres > FLOOR.same_place_m).any():
            raise ModelError("training needs reference takes from at least two different places")
        self.spacing_m = float(
            np.median(metres.min(1, where=metres > FLOOR.same_place_m, initial=metres.max()))
        )
        self.distances: NDArray[np.float64] = metres / self.spacing_m
        self.openness = FLOOR.openness(self.spacing_m)
        rooms = np.array([_room(xy, survey) for xy in self.marks_xy])
        self.same_room: NDArray[np.bool_] = rooms[:, None] == rooms
        self.walks = self.distances + FLOOR.wall_spacings * ~self.same_room

    def neighbours(self, reach: float, among: NDArray[np.bool_] | None = None) -> Floats:
        """(marks, marks): rows that average over a mark's neighbours, without the mark itself."""
        closeness = -0.5 * (self.walks / reach) ** 2
        if among is not None:
            closeness[:, ~among] = -np.inf
        np.fill_diagonal(closeness, -np.inf)
        weights: Floats = softmax(closeness, axis=1).astype(np.float32)
        # Denormal numbers would slow every product down.
        weights[weights < 1e-6] = 0
        return weights


def _room(xy: NDArray[np.float64], survey: Survey) -> int:
    inside = (
        cv2.pointPolygonTest((outline - xy).astype(np.float32), (0, 0), False) >= 0
        for outline in survey.rooms
    )
    return next((room for room, holds in enumerate(inside) if holds), -1)
