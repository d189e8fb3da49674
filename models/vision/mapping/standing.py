"""Reconstruct a standing survey, starting from its typed poses."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rigd.models.arrays import Floats, Ints, Mask, norm, wrap
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import Poses, Rays, Rig, heading_of, level_rotation
from rigd.models.vision.geometry.triangulation import triangulate
from rigd.models.vision.geometry.two_view import Candidates, find_motion
from rigd.models.vision.mapping.headings import fit_headings, strongest
from rigd.models.vision.mapping.keyframes import TypedPoses, neighbours
from rigd.models.vision.mapping.matcher import Matcher, Pair
from rigd.models.vision.mapping.priors import MarkPrior
from rigd.models.vision.mapping.reconstruction import Reconstruction
from rigd.models.vision.mapping.rig_prior import RigPrior
from rigd.models.vision.mapping.settings import ALIGNMENT, TRACKS
from rigd.models.vision.mapping.tracks import Tracks

Move = tuple[Floats, Candidates]  # its bearings, and the matches that agree with it
_WIDER = 5  # times the band, within which chance is measured


class StandingReconstruction(Reconstruction):
    """Each public method is one stage, and may be repeated."""

    prior: MarkPrior

    def __init__(self, matcher: Matcher, typed: TypedPoses, rig_prior: RigPrior) -> None:
        position = np.column_stack([typed.xy, np.zeros(len(typed))])
        poses = Poses(level_rotation(typed.heading), position)
        super().__init__(matcher, poses, MarkPrior(typed), rig_prior)
        self._pairs: list[Pair] = []
        self._moves: dict[Pair, Move] = {}
        self._group = np.arange(len(typed))
        self._moved = np.zeros(len(typed), bool)

    @property
    def outvotable(self) -> Mask:
        """The linked keyframes with enough others in their group to overrule what was typed."""
        outvotable: Mask = self.linked & (np.bincount(self._group)[self._group] >= TRACKS.min_group)
        return outvotable

    def align(self, neighbour_count: int, tolerance_deg: float, scales: tuple[float, ...]) -> None:
        """Fit poses and rig to distinct matches, which need no good pose to be found."""
        self._pairs = neighbours(self.prior.typed, self.poses.position[:, :2], neighbour_count)
        self._moves = moves = self._find_moves(np.radians(tolerance_deg))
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
        self.fit_matches(trusted, scales, replace(self.prior, firmness=ALIGNMENT.firmness))
        self.prior = self.prior.fitted(self.poses, self.linked)

    def densify(self, band: float, scales: tuple[float, ...]) -> None:
        """Match again wherever the poses let rays meet, and fit everything to that."""
        self._aim_loose_keyframes(band)
        rays = self.world_rays()
        pairs = [
            pair
            for pair in self._pairs
            if (pair in self._moves and self._fits(pair, rays, band))
            or self._beats_chance(pair, rays, band)
        ]
        self.link(pairs, rays, band)
        self.tracks = self.tracks.only(~self._far_repeats())
        if len(self.tracks.points):
            self.adjust(scales, self.prior)
            self.prior = self.prior.fitted(self.poses, self.linked)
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
        move = self._find_move(pair, self.rig_prior.nominal, None, ALIGNMENT.free_tolerance_rad)
        if move is None:
            return None
        return float(move[0][0] if keyframe < other else move[0][1] + np.pi)

    def _far_repeats(self) -> Mask:
        """Along a row of marks, one tile paired with another seems to lie far beyond the walls."""
        beyond_m, most = np.transpose(TRACKS.far_commonness)[..., None]
        far = self.tracks.points.inverse_depth < 1 / beyond_m
        return np.asarray((far & (self.commonness > most)).any(0))

    def _doubt(self, sure: Mask) -> None:
        self.prior = self.prior.doubting(self.poses, sure | self._moved)

    def _fits(self, pair: Pair, rays: Rays, band: float) -> bool:
        """Whether the move that the pair shows is the one between its present poses."""
        (a, b), (bearings, found) = pair, self._moves[pair]
        if self._group[a] != self._group[b] and band > ALIGNMENT.max_band_between_groups:
            return False
        apart_m = max(float(norm(self.poses.position[b] - self.poses.position[a])), 0.01)
        allowed = ALIGNMENT.max_aim_error_rad * (1 + 1 / apart_m)
        if np.abs(wrap(bearings - self._bearings(a, b))).max() > allowed:
            return False
        return bool(self.meeting(pair, found, rays, band).mean() >= ALIGNMENT.min_fitting_share)

    def _beats_chance(self, pair: Pair, rays: Rays, band: float) -> bool:
        """Whether far more of the pair's matches meet than nearly do. Bare rooms show no move."""
        likely = self.matcher.likely(pair)
        near, wide = (self.meeting(pair, likely, rays, b).sum() for b in (band, _WIDER * band))
        by_chance = (wide - near) / (_WIDER - 1)
        return bool(near >= ALIGNMENT.min_meeting + ALIGNMENT.lead_over_chance * by_chance)

    def _aim_loose_keyframes(self, band: float) -> None:
        """Put each keyframe that nothing holds on its mark, turned so that most matches meet."""
        loose = np.flatnonzero(~self.linked & ~self._moved)
        if not len(loose) or not self.linked.any():
            return
        typed, rays = self.prior.typed, self.world_rays()
        rotation, position = self.poses.rotation.copy(), self.poses.position.copy()
        turns = np.linspace(-1, 1, ALIGNMENT.aims) * ALIGNMENT.aim_sigmas * self.prior.heading
        for keyframe in loose.tolist():
            own, others = self._matched_rays(keyframe, rays)
            position[keyframe] = *typed.xy[keyframe], 0
            aims = level_rotation(typed.heading[keyframe] + turns[np.argsort(np.abs(turns))])
            misses = np.array(
                [triangulate(others, own.placed(aim, position[keyframe])).miss for aim in aims]
            )
            rotation[keyframe] = aims[np.maximum(1 - (misses / band) ** 2, 0).sum(1).argmax()]
        self.poses = Poses(rotation, position)

    def _matched_rays(self, keyframe: int, rays: Rays) -> tuple[Rays, Rays]:
        """Its likely matches with all neighbours: in its own frame, and theirs in the world's."""
        none: Ints = np.zeros(0, np.intp)
        own, others = [none], [none]
        for a, b in (pair for pair in self._pairs if keyframe in pair):
            likely = self.matcher.likely((a, b))
            own.append(likely.first if a == keyframe else likely.second)
            others.append(
                self.starts[b] + likely.second if a == keyframe else self.starts[a] + likely.first
            )
        features = self.matcher.corners_of(keyframe)[np.concatenate(own)]
        return self.rig.rays(features), rays[np.concatenate(others)]

    def _bearings(self, a: int, b: int) -> Floats:
        x, y, _ = self.poses.position[b] - self.poses.position[a]
        bearings: Floats = np.arctan2(y, x) - heading_of(self.poses.rotation[[a, b]])
        return bearings

    def _find_moves(self, tolerance: float) -> dict[Pair, Move]:
        return {
            pair: move
            for pair in self._pairs
            if (move := self._find_move(pair, self.rig, self._bearings(*pair), tolerance))
        }

    def _find_move(
        self, pair: Pair, rig: Rig, expected: Floats | None, tolerance: float
    ) -> Move | None:
        distinct = self.matcher.candidates(pair).distinct()
        first, second = (rig.rays(end).direction for end in self.matcher.ends(pair, distinct))
        motion = find_motion(first, second, expected, tolerance)
        return (motion.bearings, distinct[motion.agreeing]) if motion else None
