"""A survey's pictures, as they are and disturbed."""

from typing import cast

import cv2
import numpy as np

from rigd.models.fingerprinting.image_features import HEIGHT, WIDTH, Pixels, on_cylinder, thumbnail
from rigd.models.learning.settings import TRIALS
from rigd.models.observation import Visit


def readings_of(visit: Visit, fov_deg: float, rng: np.random.Generator) -> list[list[Pixels]]:
    """The visit's last frame set on the cylinder: once as it is, then disturbed."""
    pictures = frame_set(visit, visit.frame_sets - 1)
    readings = [[on_cylinder(picture, fov_deg) for picture in pictures]]
    for _ in range(TRIALS.rounds - 1):
        draws = rng.random(len(pictures))
        kept = (draws > rng.uniform(0, TRIALS.max_camera_loss)) | (draws == draws.max(initial=0))
        readings.append([_disturbed(pictures[at], fov_deg, rng) for at in np.flatnonzero(kept)])
    return readings


def frame_set(visit: Visit, first: int) -> list[Pixels]:
    """Each camera's picture from frame set `first`, or failing that from one of the others."""
    found: dict[int, Pixels] = {}
    tries = min(visit.frame_sets, TRIALS.max_frame_sets)
    for attempt in range(tries):
        views = visit.views((first + attempt * visit.frame_sets // tries) % visit.frame_sets)
        for camera, view in enumerate(views):
            if view is not None and camera not in found:
                found[camera] = thumbnail(view)
        if len(found) == len(views):
            break
    return list(found.values())


def _disturbed(pixels: Pixels, fov_deg: float, rng: np.random.Generator) -> Pixels:
    """Turned, nearer, blurred by motion, in other light, and partly hidden by someone."""
    moved = on_cylinder(pixels, fov_deg, rng.uniform(1, 1.3), rng.uniform(-0.15, 0.15))
    light = cv2.blur(moved, (int(rng.integers(1, 4)), 1)) / 255
    light **= rng.uniform(0.75, 1.3)
    if rng.random() < 0.3:
        left, top = rng.integers(WIDTH), rng.integers(HEIGHT // 2)
        light[top:, left : left + rng.integers(WIDTH // 10, WIDTH // 3)] = rng.uniform(0.1, 0.5, 3)
    noisy = 255 * light + rng.normal(0, 1.5, (HEIGHT, WIDTH, 1))
    return cast(Pixels, noisy.clip(0, 255).astype(np.uint8))
