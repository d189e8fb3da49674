"""Follow the rig from each frame set to the next, by the landmarks of the last few.

The result is only a first guess. Its scale is that of a usual room, and it drifts.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats
from rigd.models.vision.features.corners import Features
from rigd.models.vision.geometry.rig import Motion, Rays, Rig
from rigd.models.vision.geometry.triangulation import triangulate
from rigd.models.vision.geometry.two_view import Candidates, find_candidates
from rigd.models.vision.mapping.walks.frames import Frames
from rigd.models.vision.mapping.walks.path import Path
from rigd.models.vision.mapping.walks.settings import ODOMETRY
from rigd.models.vision.mapping.walks.step import Sightings, fine_step, rotation_of, rough_step


@dataclass(frozen=True)
class _FrameSet:
    index: int
    time_s: float
    offsets_s: Floats
    features: Features


def follow(
    frames: Frames,
    features_of: Callable[[int], Features],
    sets: Iterable[int],
    rig: Rig,
    noise_rad: float,
) -> Path:
    """The path through these sets, in as few pieces as possible."""
    pieces: list[_Piece] = []
    failed: list[_FrameSet] = []
    for index in sets:
        features = features_of(index)
        if len(features) < ODOMETRY.min_corners:
            continue
        waiting = [_FrameSet(index, frames.walk.times_s[index], frames.offsets_s(index), features)]
        while waiting:
            seen = waiting.pop(0)
            if pieces and pieces[-1].extend(seen):
                failed = []
            elif pieces and len(failed) < ODOMETRY.retries:
                failed.append(seen)
            else:
                waiting = [*failed, seen, *waiting]
                pieces.append(_Piece(waiting.pop(0), rig, noise_rad))
                failed = []
    rows = [(*row, number) for number, piece in enumerate(pieces) for row in piece.scaled_rows()]
    index_, time_s, x, y, heading, nearness, piece = np.reshape(rows, (-1, 7)).T
    return Path(index_.astype(int), time_s, piece.astype(int), x + 1j * y, heading, nearness)


class _Piece:
    """A stretch without a break."""

    def __init__(self, first: _FrameSet, rig: Rig, noise_rad: float) -> None:
        self.rows = [(first.index, first.time_s, 0.0, 0.0, 0.0)]
        self._rig, self._noise_rad = rig, noise_rad
        self._inverse_depths = [ODOMETRY.inverse_depth]  # the median at each row
        self._twist: Floats = np.zeros(3)
        self._height_m = 0.0
        self._sightings = _new(
            first.features, self._rays(first, self._twist), ODOMETRY.inverse_depth
        )

    def scaled_rows(self) -> Floats:
        """So that its landmarks lie as far away as a usual room's; each with its nearness."""
        usual = np.median(self._inverse_depths)
        scale = usual / ODOMETRY.inverse_depth
        rows = np.multiply(self.rows, np.array([1, 1, scale, scale, 1]))
        return np.column_stack([rows, np.divide(self._inverse_depths, usual)])

    def extend(self, seen: _FrameSet) -> bool:
        """Add the set, if it fits the landmarks."""
        _, last_s, x, y, heading = self.rows[-1]
        step_s, rays, before = seen.time_s - last_s, self._rays(seen, self._twist), self._sightings
        found = find_candidates(seen.features.descriptor, rays, before.descriptor, before.rays)
        found = found[found.similarity > ODOMETRY.min_similarity]
        if len(found) < ODOMETRY.min_inliers:
            return False
        ahead, left, turn = self._twist * min(step_s, ODOMETRY.max_coast_s)
        moved = (ahead + 1j * left) * np.exp(1j * (heading + turn / 2))
        guess = np.array([0, 0, heading + turn, x + moved.real, y + moved.imag, self._height_m])
        pose = rough_step(guess, step_s, rays, before, found)
        rays = self._rays(seen, self._twist_to(pose, step_s))
        pose, matches = fine_step(pose, guess, step_s, rays, before, found)
        doubt = max(step_s / ODOMETRY.max_coast_s, 1)
        if len(matches) < ODOMETRY.min_inliers * doubt:
            return False
        if len(matches.distinct()) < ODOMETRY.min_distinct * doubt:
            return False
        self._twist, self._height_m = self._twist_to(pose, step_s), pose[5]
        self.rows.append((seen.index, seen.time_s, pose[3], pose[4], pose[2]))
        self._renew(seen, rays.placed(rotation_of(pose), pose[3:]), matches)
        return True

    def _twist_to(self, pose: Floats, step_s: float) -> Floats:
        _, _, x, y, heading = self.rows[-1]
        moved = (pose[3:5] - (x, y)) @ [1, 1j] * np.exp(-0.5j * (heading + pose[2]))
        return np.divide([moved.real, moved.imag, pose[2] - heading], step_s, dtype=float)

    def _rays(self, seen: _FrameSet, twist: Floats) -> Rays:
        rays = self._rig.rays(seen.features, Motion(twist, seen.offsets_s))
        return replace(rays, noise=np.hypot(rays.noise, self._noise_rad))

    def _renew(self, seen: _FrameSet, rays: Rays, matches: Candidates) -> None:
        """A landmark takes the new ray once the two are far enough apart to give its depth."""
        matched = self._sightings[matches.second]
        met = triangulate(matched.rays, rays[matches.first])
        ranged = met.sigma < ODOMETRY.ranged_sigma
        variance = matched.sigma**2 + met.sigma**2
        agree = (met.inverse_depth - matched.inverse_depth) ** 2 < ODOMETRY.gate**2 * variance
        gain = np.where(agree, matched.sigma**2 / variance, 1)
        inverse_depth = matched.inverse_depth + gain * (met.inverse_depth - matched.inverse_depth)
        inverse_depth, sigma = inverse_depth / met.stretch, met.sigma * gain**0.5 / met.stretch
        enough = ranged.sum() >= ODOMETRY.min_inliers
        usual = np.median(inverse_depth[ranged]) if enough else np.median(matched.inverse_depth)
        self._inverse_depths.append(float(usual) if enough else self._inverse_depths[-1])
        new = _new(seen.features, rays, float(usual * ODOMETRY.inverse_depth) ** 0.5)
        new.inverse_depth[matches.first], new.sigma[matches.first] = inverse_depth, sigma

        old = replace(self._sightings, age=self._sightings.age + 1)
        old.age[matches.second] = np.where(ranged, np.inf, 0)
        old.descriptor[matches.second] = seen.features.descriptor[matches.first]
        new.age[matches.first[~ranged]] = np.inf
        both = Sightings.join([old, new])
        life = np.where(both.sigma < ODOMETRY.ranged_sigma, ODOMETRY.ranged_life, 1)
        self._sightings = both[both.age < life]


def _new(features: Features, rays: Rays, inverse_depth: float) -> Sightings:
    ones = np.ones(len(rays))
    depth = inverse_depth * ones, ODOMETRY.inverse_depth_sigma * ones
    return Sightings(
        rays.origin, rays.direction, rays.noise, rays.extent, *depth, features.descriptor, 0 * ones
    )
