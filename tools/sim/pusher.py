"""Whoever pushes the trolley: a flat figure in a loud shirt that goes wherever the rig goes."""

from typing import Any

import cv2
import numpy as np

_SIDE, _TEXELS_PER_M = 512, 400
_CAMERA_ROW = 200  # of the texture: level with the cameras
_SWAY_M, _SWAY_HZ = np.array([0.015, 0.02, 0.008]), np.array([0.37, 0.9, 1.8])  # back, aside, up


class Pusher:
    """Stands behind the rig's centre, where it fills about half of an 80° picture."""

    def __init__(self, seed: int = 0, distance_m: float = 0.55) -> None:
        self._distance_m = distance_m
        random = np.random.default_rng(seed)
        figure = np.full((_SIDE, _SIDE, 3), random.integers(60, 200, 3), np.uint8)
        for centre in random.uniform(0, _SIDE, (1500, 2)):
            corners = random.normal(centre, 7, (3, 2)).astype(np.int32)
            cv2.fillConvexPoly(figure, corners, random.integers(20, 240, 3).tolist(), cv2.LINE_AA)
        outline = np.zeros((_SIDE, _SIDE), np.uint8)
        cv2.ellipse(outline, (256, 350), (112, 270), 0, 0, 360, (255,), -1, cv2.LINE_AA)
        for layer, colour in (figure, (120, 145, 190)), (outline, (255,)):
            cv2.ellipse(layer, (256, 48), (34, 46), 0, 0, 360, colour, -1, cv2.LINE_AA)
        self._figure = cv2.GaussianBlur(np.dstack([figure, outline]), (0, 0), 0.7)

    def cover(self, pixels: Any, origin: Any, rays: Any, time_s: float) -> Any:
        """`pixels` with the figure in front. `origin` and `rays` are in the rig's frame."""
        back, aside, up = (_SWAY_M * np.sin(2 * np.pi * _SWAY_HZ * time_s)).tolist()
        ahead, left, _ = origin.tolist()
        if rays[0, ::16, ::16].min() > -0.7:
            return pixels
        reach = (self._distance_m + back + ahead) / np.maximum(-rays[0], 1e-3)
        column = _SIDE / 2 + (left - aside + reach * rays[1]) * _TEXELS_PER_M
        row = _CAMERA_ROW + (up - reach * rays[2]) * _TEXELS_PER_M
        seen = cv2.remap(
            self._figure, column.astype(np.float32), row.astype(np.float32), cv2.INTER_LINEAR
        )
        figure = cv2.cvtColor(seen, cv2.COLOR_BGRA2BGR if pixels.ndim == 3 else cv2.COLOR_BGRA2GRAY)
        share = seen[..., 3] / np.float32(255)
        front, behind = figure.astype(np.float32), pixels.astype(np.float32)
        return cv2.blendLinear(front, behind, share, 1 - share)
