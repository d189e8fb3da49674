"""A survey's frame sets as thumbnails, as they are and disturbed."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from rigd.models.fingerprinting.description import CameraLayout
from rigd.models.fingerprinting.image_features import HEIGHT, WIDTH, Pixels, on_cylinder, thumbnail
from rigd.models.learning.settings import GALLERY, TRIALS
from rigd.models.memo import Arrays, Memo, digest
from rigd.models.observation import Progress, Survey, Visit

# By camera, for those that have a picture.
Pictures = dict[int, Pixels]


@dataclass(frozen=True)
class FrameSet:
    pictures: Pictures

    @cached_property
    def digest(self) -> str:
        return digest(np.array(list(self.pictures)), *self.pictures.values())


@dataclass(frozen=True)
class Keyframe:
    """The first frame set of a visit."""

    visit: int
    frame_set: FrameSet


@dataclass(frozen=True)
class Album:
    """Decodes a survey's frame sets, or recalls them."""

    survey: Survey
    layout: CameraLayout
    memo: Memo

    def frame_set(self, visit: int, first: int) -> FrameSet:
        """Each camera's picture from frame set `first`, or failing that from one of the others."""
        taken = self.survey.visits[visit]
        inputs = f"thumbnails {taken.digest()} {first} {self.survey.cameras} {self.layout!r}"
        kept = self.memo(inputs, lambda: _thumbnails(taken, first, self.layout))
        return FrameSet({at: kept[str(at)] for at in sorted(map(int, kept))})


def keyframes(album: Album, progress: Progress) -> list[Keyframe]:
    """Of each mark's latest visits with pictures."""
    survey = album.survey
    affordable = GALLERY.enough_pictures // (len(survey.marks_xy) * len(album.layout.used))
    wanted = np.full(len(survey.marks_xy), min(max(affordable, 1), GALLERY.max_visits_of_mark))
    found = []
    for index in progress(range(len(survey.visits))[::-1], "reading the pictures"):
        visit = survey.visits[index]
        if wanted[visit.mark] and (first := album.frame_set(index, 0)).pictures:
            found.append(Keyframe(index, first))
            wanted[visit.mark] -= 1
    return found


def _thumbnails(visit: Visit, first: int, layout: CameraLayout) -> Arrays:
    found: Arrays = {}
    tries = min(visit.frame_sets, TRIALS.max_frame_sets)
    for attempt in range(tries):
        views = visit.views((first + attempt * visit.frame_sets // tries) % visit.frame_sets)
        for camera, view in layout.seen(views).items():
            if str(camera) not in found:
                found[str(camera)] = thumbnail(view)
        if len(found) == len(layout.used):
            break
    return found


def disturbed(pictures: Pictures, fov_deg: float, rng: np.random.Generator) -> Pictures:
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
