"""A survey's frame sets as thumbnails, as they are and disturbed."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from rigd.models.fingerprinting.description import CameraLayout
from rigd.models.fingerprinting.image_features import HEIGHT, WIDTH, Pixels, on_cylinder, thumbnail
from rigd.models.learning.settings import GALLERY, TRIALS
from rigd.models.observation import Progress, Survey, Visit

# By camera, for those that have a picture.
FrameSet = dict[int, Pixels]


@dataclass(frozen=True)
class Keyframe:
    """The first frame set of a visit."""

    visit: int
    pictures: FrameSet


def keyframes(survey: Survey, layout: CameraLayout, progress: Progress) -> list[Keyframe]:
    """Of each mark's latest visits with pictures."""
    affordable = GALLERY.enough_pictures // (len(survey.marks_xy) * len(layout.used))
    wanted = np.full(len(survey.marks_xy), min(max(affordable, 1), GALLERY.max_visits_of_mark))
    found = []
    for index in progress(range(len(survey.visits))[::-1], "reading the pictures"):
        visit = survey.visits[index]
        if wanted[visit.mark] and (pictures := frame_set(visit, 0, layout)):
            found.append(Keyframe(index, pictures))
            wanted[visit.mark] -= 1
    return found


def frame_set(visit: Visit, first: int, layout: CameraLayout) -> FrameSet:
    """Each camera's picture from frame set `first`, or failing that from one of the others."""
    found: FrameSet = {}
    tries = min(visit.frame_sets, TRIALS.max_frame_sets)
    for attempt in range(tries):
        views = visit.views((first + attempt * visit.frame_sets // tries) % visit.frame_sets)
        for camera, view in layout.seen(views).items():
            if camera not in found:
                found[camera] = thumbnail(view)
        if len(found) == len(layout.used):
            break
    return found


def disturbed(pictures: FrameSet, fov_deg: float, rng: np.random.Generator) -> FrameSet:
    """On the cylinder, and at times without some cameras."""
    draws = rng.random(len(pictures))
    kept = (draws > rng.uniform(0, TRIALS.max_camera_loss)) | (draws == draws.max(initial=0))
    cameras = np.array(list(pictures), np.intp)[kept].tolist()
    return {at: _disturbed(pictures[at], fov_deg, rng) for at in cameras}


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
