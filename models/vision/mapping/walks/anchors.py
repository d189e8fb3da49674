"""What holds a walk in the site's axes: its stops, and the landmarks of an earlier map."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, Ints, Table, best_by, dot, norm
from rigd.models.vision.features.descriptors import unpack
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import Rays
from rigd.models.vision.geometry.two_view import find_candidates
from rigd.models.vision.landmark_map import LandmarkMap, Landmarks
from rigd.models.vision.localizing.refinement import refine
from rigd.models.vision.mapping.reconstruction import Reconstruction
from rigd.models.vision.mapping.walks.loops import are_rare, ranged_landmarks
from rigd.models.vision.mapping.walks.settings import LOOPS

PLANAR = slice(2, 5)  # heading, x and y among a pose's unknowns


@dataclass(frozen=True)
class Anchors(Table):
    """Measured headings and places of keyframes."""

    keyframe: Ints
    pose: Floats  # (n, 3): heading, x, y
    information: Floats  # (n, 3, 3)

    @classmethod
    def none(cls) -> "Anchors":
        return cls(np.zeros(0, np.intp), np.zeros((0, 3)), np.zeros((0, 3, 3)))

    @classmethod
    def at_any_heading(cls, keyframe: Ints, place: Floats, sigma_m: Floats) -> "Anchors":
        pose = np.column_stack([0 * sigma_m, place.real, place.imag])
        return cls(keyframe, pose, np.multiply.outer(sigma_m**-2, np.diag([0, 1, 1])))

    def as_they_fit(self, xy: Floats) -> "Anchors":
        """Stops that miss their keyframes' places by more than expected are trusted that much less.

        So a slip of the tape that is too small to be named still widens the radius.
        """
        misses = self.pose[:, 1:] - xy[self.keyframe]
        freedoms = max(2 * len(np.unique(self.pose, axis=0)) - 4, 1)
        excess = float(self.information[:, 1, 1] @ dot(misses, misses)) / freedoms
        return replace(self, information=self.information / max(excess, 1))


class MapAnchors:
    """Finds keyframes in an earlier map. It is asked again as they move, and matches them once."""

    def __init__(self, earlier: LandmarkMap, work: Reconstruction, keyframes: Ints) -> None:
        self._earlier, self._work, self._keyframes = earlier, work, keyframes
        self._matches: dict[tuple[int, ...], tuple[Ints, Landmarks]] = {}

    def __call__(self) -> Anchors:
        """The poses of those keyframes which the map finds about where they now are."""
        anchors, poses, rig_rays = [Anchors.none()], self._work.poses, self._work.rig_rays()
        for keyframe in self._keyframes.tolist():
            pose = Pose(poses.rotation[keyframe], poses.position[keyframe])
            apart_m = norm(self._earlier.keyframes.position - pose.position)
            near = np.argsort(apart_m, kind="stable")[: LOOPS.anchoring_keyframes]
            if not (others := sorted(near[apart_m[near] < LOOPS.anchoring_m].tolist())):
                continue
            if (key := (keyframe, *others)) not in self._matches:
                self._matches[key] = self._matched(keyframe, rig_rays[keyframe], others)
            corners, known = self._matches[key]
            if len(corners) < LOOPS.min_rare:
                continue
            rays = rig_rays[keyframe][corners]
            fit = refine(refine(pose, rays, known, (8, 4, 2)).pose, rays, known, (1.5, 1, 1))
            moved_m = norm(fit.pose.position - pose.position)
            if fit.inliers.sum() >= LOOPS.min_rare and moved_m < LOOPS.agree_m:
                planar = np.array([[fit.pose.heading, *fit.pose.position[:2]]])
                information = np.linalg.inv(fit.covariance[PLANAR, PLANAR])
                anchors.append(Anchors(np.array([keyframe]), planar, information[None]))
        return Anchors.join(anchors)

    def _matched(self, keyframe: int, rays: Rays, others: list[int]) -> tuple[Ints, Landmarks]:
        """Its corners that look like rare landmarks of those other keyframes, and the landmarks."""
        known = Landmarks.join([ranged_landmarks(self._earlier.landmarks, k) for k in others])
        descriptors = self._work.features_of(keyframe).descriptor
        found = find_candidates(descriptors, rays, unpack(known.descriptor), known.rays)
        found = found[best_by(found.first, found.similarity)]
        found = found[are_rare(known.commonness[found.second], found.similarity)]
        return found.first, known[found.second]
