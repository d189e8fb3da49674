"""A survey's pictures as SC-AFN's stored views and as its trials."""

from typing import cast

import cv2
import numpy as np

from rigd.models.fingerprinting.image_features import HEIGHT, WIDTH, Pixels, on_cylinder, thumbnail
from rigd.models.learning.trials import ROUNDS
from rigd.models.observation import Progress, Survey, Visit

# Each stored view is also kept as it would look from further back and from nearer.
ZOOMS = (1, 1 / 1.2, 1.2, 1.45)

# A standing rig's frame sets are all alike, so one of each visit is stored, of this many visits.
_MAX_VISITS_OF_MARK = 3
# Every stored picture costs time in every fix, so a large site stores fewer visits, down to one.
_ENOUGH_PICTURES = 2_500
# Frame sets to look through for a camera whose picture is missing from the first.
_MAX_FRAME_SETS = 4
# A disturbed reading lacks each camera with a chance of up to this.
_MAX_CAMERA_LOSS = 0.7


def stored_thumbnails(survey: Survey, progress: Progress) -> list[list[Pixels]]:
    """By mark, every camera's picture from its latest visits."""
    stored: list[list[list[Pixels]]] = [[] for _ in survey.marks_xy]
    if survey.cameras:
        affordable = _ENOUGH_PICTURES // (len(stored) * len(survey.cameras))
        most = min(max(affordable, 1), _MAX_VISITS_OF_MARK)
        for visit in progress(survey.visits[::-1], "SC-AFN: reading the pictures"):
            if len(stored[visit.mark]) < most and (pictures := _thumbnails(visit, 0)):
                stored[visit.mark].append(pictures)
    return [[picture for pictures in visits for picture in pictures] for visits in stored]


def readings_of(visit: Visit, fov_deg: float, rng: np.random.Generator) -> list[list[Pixels]]:
    """The visit's last frame set on the cylinder: once as it is, then disturbed."""
    pictures = _thumbnails(visit, visit.frame_sets - 1)
    readings = [[on_cylinder(picture, fov_deg) for picture in pictures]]
    for _ in range(ROUNDS - 1):
        draws = rng.random(len(pictures))
        kept = (draws > rng.uniform(0, _MAX_CAMERA_LOSS)) | (draws == draws.max(initial=0))
        readings.append([_disturbed(pictures[at], fov_deg, rng) for at in np.flatnonzero(kept)])
    return readings


def _thumbnails(visit: Visit, first: int) -> list[Pixels]:
    """Each camera's picture from frame set `first`, or failing that from one of the others."""
    found: dict[int, Pixels] = {}
    tries = min(visit.frame_sets, _MAX_FRAME_SETS)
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
