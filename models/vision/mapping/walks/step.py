"""One step of the odometry: the pose from which a frame set fits the landmarks before it.

A match says two things: that its rays meet, and that they meet at the landmark's depth. They are
weighed apart, so that a wrong depth can mislead the step's length, but never its turn or direction.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from rigd.models.arrays import Floats, Table, best_by, cross, dot, norm, wrap
from rigd.models.vision.geometry.rig import Rays, level_rotation, turn
from rigd.models.vision.geometry.settings import TWO_VIEW
from rigd.models.vision.geometry.two_view import Candidates
from rigd.models.vision.mapping.settings import ADJUSTMENT
from rigd.models.vision.mapping.walks.settings import ODOMETRY

_SECTORS = 24
_NUDGE = 1e-5
_NUDGES = np.vstack([np.zeros(6), _NUDGE * np.eye(6)])


@dataclass(frozen=True)
class Sightings(Table):
    """The latest ray to each landmark, and how far along it the landmark lies."""

    origin: Floats
    direction: Floats
    noise: Floats
    extent: Floats
    inverse_depth: Floats
    sigma: Floats
    descriptor: Floats
    age: Floats  # sets since it was last matched

    @property
    def rays(self) -> Rays:
        return Rays(self.origin, self.direction, self.noise, self.extent)


def rotation_of(pose: Floats) -> Floats:
    """A pose is six numbers: tilts about the world's x and y, the heading, and the position."""
    rotation: Floats = turn(pose[..., :3] * [1, 1, 0]) @ level_rotation(pose[..., 2])
    return rotation


def rough_step(
    guess: Floats, step_s: float, rays: Rays, before: Sightings, found: Candidates
) -> Floats:
    """The pose that the likeliest matches agree on."""
    reach = _reach(step_s)
    best = found[best_by(found.first, found.similarity)]
    voters = best[np.argsort(best.ratio - best.similarity, kind="stable")[: ODOMETRY.max_voters]]
    voting = _Fit(rays, before, voters)
    voting.balance()
    starts = voting.search(guess, reach[3], reach[2]), guess
    poses = (voting.refined(start, guess, reach / 2, ODOMETRY.rough_scales) for start in starts)
    return max(poses, key=voting.score)


def fine_step(
    pose: Floats, guess: Floats, step_s: float, rays: Rays, before: Sightings, found: Candidates
) -> tuple[Floats, Candidates]:
    """A rough pose refined, and one match for each corner that fits it."""
    meets, depth = _Fit(rays, before, found).errors(pose)
    near = np.abs(meets) < 2 * ODOMETRY.gate
    merit = (found.similarity - ODOMETRY.depth_penalty * np.log1p(depth**2))[near]
    found = found[near]
    found = found[np.intersect1d(best_by(found.first, merit), best_by(found.second, merit))]
    fit = _Fit(rays, before, found)
    pose = fit.refined(pose, guess, _reach(step_s) / 2, ODOMETRY.fine_scales)
    return pose, found[np.abs(fit.errors(pose)[0]) < ODOMETRY.gate]


def _reach(step_s: float) -> Floats:
    """How far each number of a pose may be from the guess."""
    reach_m, tilt = min(ODOMETRY.reach_m_s * step_s, ODOMETRY.max_reach_m), ADJUSTMENT.tilt_rad
    turning = ODOMETRY.turn_rad_s * step_s
    return np.array([tilt, tilt, turning, reach_m, reach_m, ADJUSTMENT.height_m])


class _Fit:
    def __init__(self, rays: Rays, before: Sightings, matches: Candidates) -> None:
        self._rays, self._before = rays[matches.first], before[matches.second]
        self._noise = np.hypot(self._rays.noise, self._before.noise)
        distinct = matches.ratio < TWO_VIEW.max_distance_ratio
        self._weights = np.where(distinct, 1, ODOMETRY.common_weight)

    def balance(self) -> None:
        """A passer-by may fill a camera's view, so many matches in one direction count as few."""
        bearing = np.arctan2(self._rays.direction[:, 1], self._rays.direction[:, 0])
        sector = np.rint(bearing / (2 * np.pi) * _SECTORS).astype(int) % _SECTORS
        crowd = 3 * uniform_filter1d(np.bincount(sector, self._weights, _SECTORS), 3, mode="wrap")
        self._weights /= 1 + crowd[sector] / ODOMETRY.crowd

    def _angles(self, poses: Floats) -> tuple[Floats, Floats, Floats]:
        """Off the epipolar plane, along it from the expected place, and the latter's sigma."""
        before, back = self._before, rotation_of(poses).mT
        seen = self._rays.direction @ back
        base = before.origin - self._rays.origin @ back - poses[..., None, 3:] + [1e-6, 0, 0]
        normal = cross(before.direction, base)
        lever, ahead = norm(normal), dot(before.direction, base)
        normal /= lever[..., None]
        along = np.arctan2(dot(seen, cross(normal, before.direction)), dot(seen, before.direction))
        expected = np.arctan2(before.inverse_depth * lever, 1 + before.inverse_depth * ahead)
        sigma = np.hypot(before.sigma, ODOMETRY.depth_share * before.inverse_depth)
        # A landmark can't lie beyond the horizon.
        off = dot(seen, normal)
        off = np.copysign(np.hypot(off, np.minimum(along + self._noise, 0)), off)
        return off, along - expected, np.hypot(self._noise, sigma * lever)

    def errors(self, pose: Floats) -> tuple[Floats, Floats]:
        """In standard deviations: by how much the rays miss each other, and the depth."""
        off, along, sigma = self._angles(pose)
        return off / self._noise, along / sigma

    def score(self, pose: Floats) -> float:
        meets, depth = self.errors(pose)
        return float(self._weights @ ((1 + 1 / (1 + depth**2 / 4)) / (1 + meets**2)))

    def refined(
        self, pose: Floats, guess: Floats, sigma: Floats, scales: tuple[float, ...]
    ) -> Floats:
        """One Gauss-Newton step for each scale of the Cauchy loss."""
        for scale in scales:
            off, along, along_sigma = self._angles(pose + _NUDGES)
            errors = np.hstack([off / self._noise, along / along_sigma[0]])
            meets, depth = 1 / (1 + errors[0].reshape(2, -1) ** 2 / scale**2)
            weights = np.concatenate([meets, meets * depth]) * np.tile(self._weights, 2)
            jacobian = (errors[1:] - errors[0]) / _NUDGE
            information = (jacobian * weights) @ jacobian.T + np.diag(sigma**-2)
            gradient = jacobian @ (weights * errors[0]) + (pose - guess) / sigma**2
            pose = pose - np.linalg.solve(information, gradient)
        return pose

    def search(self, guess: Floats, reach_m: float, reach_rad: float) -> Floats:
        """The pose near the guess with the most votes. From any place, a match gives a heading."""
        rays, before, width = self._rays, self._before, ODOMETRY.turn_bin_rad
        along = np.linspace(-reach_m, reach_m, ODOMETRY.grid)
        places = guess[3] + 1j * guess[4] + np.add.outer(along, 1j * along).ravel()
        base = before.origin[:, :2] @ [1, 1j] - places[:, None]
        level = before.direction[:, :2] @ [1, 1j] + before.inverse_depth * base
        rise = np.arctan2(before.direction[:, 2], np.abs(level)) - np.arcsin(rays.direction[:, 2])
        votes = self._weights / (1 + (rise / width) ** 2)
        turns = np.angle(level / (rays.direction[:, :2] @ [1, 1j]) * np.exp(-1j * guess[2]))
        bins = round(2 * np.pi / width)
        cell = np.rint(turns / width).astype(int) % bins + bins * np.arange(len(places))[:, None]
        tally = np.bincount(cell.ravel(), votes.ravel(), bins * len(places)).reshape(-1, bins)
        turns = wrap(np.arange(bins) * width)
        tally = uniform_filter1d(tally, 3, mode="wrap") * (np.abs(turns) < reach_rad)
        row, column = np.unravel_index(tally.argmax(), tally.shape)
        return np.array(
            [0, 0, guess[2] + turns[column], places[row].real, places[row].imag, guess[5]]
        )
