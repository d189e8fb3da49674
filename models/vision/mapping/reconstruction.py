"""From typed poses and a nominal rig to true poses, a calibrated rig and landmarks."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rigd.models.arrays import Floats, Mask, norm, rank_by, wrap
from rigd.models.vision.features.corners import Features, noise_px
from rigd.models.vision.features.rarity import commonness
from rigd.models.vision.geometry.rig import Poses, Rays, heading_of, level_rotation
from rigd.models.vision.geometry.triangulation import triangulate
from rigd.models.vision.geometry.two_view import Candidates, find_candidates, find_motion
from rigd.models.vision.localizing.pose import Pose
from rigd.models.vision.mapping.adjustment import (
    Observations,
    Reprojection,
    Scene,
    adjust,
    adjust_points,
    sampled,
)
from rigd.models.vision.mapping.headings import fit_headings, strongest
from rigd.models.vision.mapping.keyframes import neighbours
from rigd.models.vision.mapping.priors import Priors
from rigd.models.vision.mapping.settings import ALIGNMENT, TRACKS
from rigd.models.vision.mapping.tracks import Tracks, link_tracks, pair_tracks

Pair = tuple[int, int]
Move = tuple[Floats, Candidates]  # its bearings, and the matches that agree with it


class Reconstruction:
    """The state of the work. Each public method is one stage, and may be repeated."""

    def __init__(self, features: list[Features], priors: Priors) -> None:
        self.priors, self.rig = priors, priors.nominal
        keyframes = priors.typed
        position = np.column_stack([keyframes.xy, np.zeros(len(keyframes))])
        self.poses = Poses(level_rotation(keyframes.heading), position)
        counts = [len(found) for found in features]
        self.starts = np.concatenate([[0], np.cumsum(counts)])
        self.keyframe_of = np.repeat(np.arange(len(keyframes)), counts)
        self.features = Features.join(features)
        self.commonness = commonness(self.features.descriptor, self.starts)
        self.tracks = Tracks.none()
        self._candidates: dict[Pair, Candidates] = {}
        self._moves: dict[Pair, Move] = {}
        self._group = np.arange(len(keyframes))
        self._moved = np.zeros(len(keyframes), bool)

    @property
    def scene(self) -> Scene:
        return Scene(self.poses, self.rig, self.tracks.points)

    @property
    def observations(self) -> Observations:
        rows, features = self.tracks.feature, self.features
        camera, noise = features.view[rows].astype(np.intp), noise_px(features.level[rows])
        return Observations(
            self.tracks.point, self.keyframe_of[rows], camera, features.pixel[rows], noise
        )

    @property
    def linked(self) -> Mask:
        """The keyframes whose poses the pictures have fixed."""
        near = self.tracks.points.inverse_depth[self.tracks.point] > 1 / TRACKS.horizon_m
        seen = np.bincount(self.keyframe_of[self.tracks.feature[near]], minlength=len(self.poses))
        return seen >= TRACKS.min_observations

    @property
    def outvotable(self) -> Mask:
        """The linked keyframes with enough others in their group to overrule what was typed."""
        outvotable: Mask = self.linked & (np.bincount(self._group)[self._group] >= TRACKS.min_group)
        return outvotable

    def features_of(self, keyframe: int) -> Features:
        return self.features[self.starts[keyframe] : self.starts[keyframe + 1]]

    def world_rays(self) -> Rays:
        return Rays.join([
            rays.placed(self.poses.rotation[keyframe], self.poses.position[keyframe])
            for keyframe, rays in enumerate(self._rig_rays())
        ])  # fmt: skip

    def _rig_rays(self) -> list[Rays]:
        return [self.rig.rays(self.features_of(keyframe)) for keyframe in range(len(self.poses))]

    def align(self, neighbour_count: int, tolerance_deg: float, scales: tuple[float, ...]) -> None:
        """Fit poses and rig to distinct matches, which need no good pose to be found."""
        self._moves = moves = self._find_moves(neighbour_count, np.radians(tolerance_deg))
        self.tracks = Tracks.none()
        if not moves:
            return
        pairs, seen = np.array(list(moves)), np.array([bearings for bearings, _ in moves.values()])
        strength = np.array([len(matches) for _, matches in moves.values()], float)
        xy, heading = self.poses.position[:, :2], heading_of(self.poses.rotation)
        rows = np.flatnonzero(strongest(pairs, strength))
        corrections, agree = fit_headings(xy, heading, pairs[rows], seen[rows])
        if not agree.any():
            return
        self.poses = replace(self.poses, rotation=level_rotation(corrections) @ self.poses.rotation)
        trusted = {(a, b): moves[a, b][1] for a, b in pairs[rows[agree]].tolist()}
        graph = sparse.coo_array((strength[rows[agree]], pairs[rows[agree]].T), (len(xy),) * 2)
        self._group = connected_components(graph, directed=False)[1]
        thinned = {pair: self._thinned(pair, matches) for pair, matches in trusted.items()}
        self.tracks = pair_tracks(self.world_rays(), self.starts, thinned)
        self._adjust(scales, replace(self.priors, firmness=ALIGNMENT.firmness))

    def densify(self, band: float, scales: tuple[float, ...]) -> None:
        """Match again wherever the poses let rays meet, and fit everything to that."""
        rays = self.world_rays()
        matches = {
            pair: self._candidates[pair] for pair in self._moves if self._fits(pair, rays, band)
        }
        self.tracks = link_tracks(rays, self.starts, matches, band)
        if len(self.tracks.points):
            self._adjust(scales, self.priors)
            self._doubt(self.outvotable)

    def move(self, found: Mapping[int, Pose]) -> None:
        """Put keyframes where their pictures belong. Earlier stages must be redone."""
        rotation, position = self.poses.rotation.copy(), self.poses.position.copy()
        for keyframe, pose in found.items():
            rotation[keyframe], position[keyframe] = pose.rotation, pose.position
        self.poses = Poses(rotation, position)
        self._moved[list(found)] = True
        self._doubt(self.linked)

    def bearing_seen(self, keyframe: int, other: int) -> float | None:
        """Where the other keyframe lies in this one's frame, by their pictures alone."""
        pair = min(keyframe, other), max(keyframe, other)
        rays = {end: self.rig.rays(self.features_of(end)) for end in pair}
        move = self._find_move(pair, rays, None, ALIGNMENT.free_tolerance_rad)
        if move is None:
            return None
        return float(move[0][0] if keyframe < other else move[0][1] + np.pi)

    def _doubt(self, sure: Mask) -> None:
        self.priors = self.priors.doubting(self.poses, sure | self._moved)

    def _fits(self, pair: Pair, rays: Rays, band: float) -> bool:
        """Whether the move that the pair shows is the one between its present poses."""
        (a, b), (bearings, found) = pair, self._moves[pair]
        if self._group[a] != self._group[b] and band > ALIGNMENT.max_band_between_groups:
            return False
        apart_m = max(float(norm(self.poses.position[b] - self.poses.position[a])), 0.01)
        allowed = ALIGNMENT.max_aim_error_rad * (1 + 1 / apart_m)
        if np.abs(wrap(bearings - self._bearings(a, b))).max() > allowed:
            return False
        met = triangulate(rays[self.starts[a] + found.first], rays[self.starts[b] + found.second])
        return bool(np.mean(met.miss < band) >= ALIGNMENT.min_fitting_share)

    def _bearings(self, a: int, b: int) -> Floats:
        x, y, _ = self.poses.position[b] - self.poses.position[a]
        bearings: Floats = np.arctan2(y, x) - heading_of(self.poses.rotation[[a, b]])
        return bearings

    def _thinned(self, pair: Pair, matches: Candidates) -> Candidates:
        """A few matches for each two cameras. Rare ones between different cameras tell the most."""
        first = self.features_of(pair[0]).view[matches.first].astype(np.intp)
        second = self.features_of(pair[1]).view[matches.second]
        shuffled = np.random.default_rng(0).random(len(matches))
        return matches[
            rank_by(first * len(self.rig) + second, shuffled) < ALIGNMENT.matches_per_view_pair
        ]

    def _find_moves(self, count: int, tolerance: float) -> dict[Pair, Move]:
        rays = dict(enumerate(self._rig_rays()))
        return {
            pair: move
            for pair in neighbours(self.priors.typed, self.poses.position[:, :2], count)
            if (move := self._find_move(pair, rays, self._bearings(*pair), tolerance))
        }

    def _find_move(
        self, pair: Pair, rays: Mapping[int, Rays], expected: Floats | None, tolerance: float
    ) -> Move | None:
        (a, b), distinct = pair, self._candidates_of(pair, rays).distinct()
        first, second = rays[a].direction[distinct.first], rays[b].direction[distinct.second]
        motion = find_motion(first, second, expected, tolerance)
        return (motion.bearings, distinct[motion.agreeing]) if motion else None

    def _candidates_of(self, pair: Pair, rays: Mapping[int, Rays]) -> Candidates:
        if pair not in self._candidates:
            a, b = pair
            first, second = self.features_of(a).descriptor, self.features_of(b).descriptor
            found = find_candidates(first, rays[a], second, rays[b])
            ends = self.starts[a] + found.first, self.starts[b] + found.second
            self._candidates[pair] = found.doubting(self.commonness[np.array(ends)].max(0))
        return self._candidates[pair]

    def _adjust(self, scales: tuple[float, ...], priors: Priors) -> None:
        seen = self.observations
        scene = adjust_points(self.scene, seen, (2 * scales[0], scales[0]))
        sample, sample_seen = sampled(scene, seen)
        fitted = adjust(sample, sample_seen, priors, scales)
        if sample is not scene:
            fitted = adjust_points(replace(fitted, points=scene.points), seen, scales)
        scene = fitted
        self.poses, self.rig = scene.poses, scene.rig
        fits = Reprojection(scene, seen).squared < TRACKS.max_error**2
        tracks = replace(self.tracks, points=scene.points)
        self.tracks = tracks.keep(fits, self.poses.position[seen.keyframe])
        self.priors = self.priors.fitted(self.poses, self.linked)
