"""How fast the scene sweeps past the cameras, from thumbnails and without a map."""

import math
from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.models.observation import View

_THUMBNAIL = 80, 60
_LEAST_PEAK = 0.2  # of the phase correlation; unrelated pictures stay below
_LONGEST_STEP_S = 0.5  # after that, a turning rig's pictures no longer overlap


class SweepMeter:
    """A turn sweeps every view at its own rate; driving sweeps those that face a near wall."""

    def __init__(self, fov_deg: Mapping[str, float]) -> None:
        self._fov_deg = fov_deg
        self._window = cv2.createHanningWindow(_THUMBNAIL, cv2.CV_32F)
        self._before: dict[str, tuple[float, NDArray[np.float32]]] = {}

    def rate_deg_s(self, views: Mapping[str, View], times_s: Mapping[str, float]) -> float | None:
        """Since the views before; None where they show too little to tell.

        It is that of the second fastest view, as one may be filled by a passer-by.
        """
        rates = []
        for camera in views.keys() & self._fov_deg.keys():
            edges = self._upright_edges(views[camera])
            before_s, before = self._before.get(camera, (-math.inf, edges))
            self._before[camera] = times_s[camera], edges
            if 0 < (step_s := times_s[camera] - before_s) <= _LONGEST_STEP_S:
                (shift_px, _), peak = cv2.phaseCorrelate(before, edges)
                if peak > _LEAST_PEAK:
                    rates.append(self._angle_deg(camera, shift_px) / step_s)
        rank = min(len(self._fov_deg), 2)
        return sorted(rates)[-rank] if len(rates) >= rank > 0 else None

    def _upright_edges(self, view: View) -> NDArray[np.float32]:
        small = cv2.resize(view.grey(_THUMBNAIL[0]), _THUMBNAIL, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.Sobel(small, cv2.CV_32F, 1, 0) * self._window, np.float32)

    def _angle_deg(self, camera: str, shift_px: float) -> float:
        focal_px = _THUMBNAIL[0] / 2 / math.tan(math.radians(self._fov_deg[camera]) / 2)
        return math.degrees(math.atan(abs(shift_px) / focal_px))
