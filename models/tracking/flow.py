"""Carry a pose's matches into the next pictures by optical flow, which costs less than matching."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from rigd.models.arrays import Floats, Mask, rank_by
from rigd.models.observation import View, Views
from rigd.models.tracking.settings import FLOW
from rigd.models.vision.features.corners import Features
from rigd.models.vision.features.cylinder import working_size
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.geometry.state import State
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.search import Registration

_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)


@dataclass(frozen=True)
class Carried:
    """Landmarks, and where they lie in these views."""

    views: Views
    features: Features
    landmarks: Landmarks
    steps: int = 0  # since they were matched to the map
    drift_m: float = 0.0  # a measure of how far that may have taken the pose

    @classmethod
    def of(cls, landmarks: Landmarks, registration: Registration) -> Self:
        inliers, query = registration.inliers, registration.query
        inliers = inliers[np.isfinite(landmarks.sigma[inliers.landmark])]
        view = query.features.view[inliers.feature]
        best = rank_by(view, inliers.similarity) < FLOW.max_per_view
        views, inliers = query.made_from.pictures.views, inliers[best]
        return cls(views, query.features[inliers.feature], landmarks[inliers.landmark])

    def into(self, views: Views, before: Pose, after: State) -> Self | None:
        """None unless the same cameras see most of them again."""
        if [view and view.size for view in views] != [view and view.size for view in self.views]:
            return None
        camera, start = self.features.view, self.features.pixel
        guess = start + self._projected(after.rig, after.pose) - self._projected(after.rig, before)
        pixel, found = start.copy(), np.zeros(len(start), bool)
        for index, (first, second) in enumerate(zip(self.views, views, strict=True)):
            if first and second and (rows := camera == index).any():
                pixel[rows], found[rows] = _flow(first, second, start[rows], guess[rows])
        features = replace(self.features, pixel=pixel)
        return replace(self, views=views, features=features, steps=self.steps + 1).keeping(found)

    def keeping(self, rows: Mask) -> Self | None:
        """None if too few are left, or if one view lost nearly all, as after a knock."""
        view = self.features.view
        had, kept = (np.bincount(v, minlength=len(self.views)) for v in (view, view[rows]))
        enough = kept.sum() >= max(FLOW.min_kept, FLOW.min_kept_share * len(rows))
        if not enough or (kept + 1 < FLOW.min_view_share * had).any():
            return None
        if rows.all():
            return self
        return replace(self, features=self.features[rows], landmarks=self.landmarks[rows])

    def _projected(self, rig: Rig, pose: Pose) -> Floats:
        landmarks, camera = self.landmarks, self.features.view
        inverse_depth = landmarks.inverse_depth[:, None]
        towards = landmarks.direction + inverse_depth * (landmarks.origin - pose.position)
        return rig.project(camera, towards @ pose.rotation - inverse_depth * rig.offset[camera])[0]


def _flow(before: View, after: View, pixel: Floats, guess: Floats) -> tuple[Floats, Mask]:
    first, second = before.grey(FLOW.width_px), after.grey(FLOW.width_px)
    shrink = round(before.size[0] / first.shape[1])
    scale = before.size[0] / shrink / working_size(before.size)[0]
    centre = np.array(before.size) / shrink / 2 - 0.5
    start, end = ((at * scale + centre).astype(np.float32) for at in (pixel, guess))
    window, from_guess = (FLOW.window_px,) * 2, cv2.OPTFLOW_USE_INITIAL_FLOW
    end, found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, start, end, None, None, window, FLOW.levels, _STOP, from_guess
    )
    return (end - centre) / scale, found.ravel() > 0
