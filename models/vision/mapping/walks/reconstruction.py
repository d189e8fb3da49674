"""Reconstruct a walk, starting from its odometry."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from rigd.models.arrays import Floats, Ints, Mask
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.geometry.rig import Motion, Poses, Rays, Rig, level_rotation
from rigd.models.vision.geometry.two_view import Candidates
from rigd.models.vision.mapping.matcher import Matcher, Pair
from rigd.models.vision.mapping.reconstruction import Reconstruction
from rigd.models.vision.mapping.rig_prior import RigPrior
from rigd.models.vision.mapping.settings import ALIGNMENT
from rigd.models.vision.mapping.tracks import Tracks
from rigd.models.vision.mapping.walks.anchors import Anchors
from rigd.models.vision.mapping.walks.frames import Frames
from rigd.models.vision.mapping.walks.path import Path
from rigd.models.vision.mapping.walks.prior import PathPrior
from rigd.models.vision.mapping.walks.settings import PATH

# A band and the scales of the loss, in standard deviations. They tighten as the poses become known.
Stages = tuple[tuple[float, tuple[float, ...]], ...]


class WalkReconstruction(Reconstruction):
    """The whole path follows its keyframes, and gives them their velocities in return."""

    prior: PathPrior

    def __init__(
        self,
        frames: Frames,
        path: Path,
        rows: Ints,
        matcher: Matcher,
        rig_prior: RigPrior,
        rig: Rig,
    ) -> None:
        super().__init__(
            matcher, path[rows].poses, PathPrior(path[rows], Anchors.none()), rig_prior
        )
        self.path, self.rows, self.rig = path, rows, rig
        self.placed = np.zeros(len(rows), bool)  # in the site's axes
        self._offsets_s = frames.offsets_s(path.frame_set[rows])
        self._follow()

    @property
    def keyframes(self) -> Path:
        return self.path[self.rows]

    def align(self, band: float, scales: tuple[float, ...]) -> None:
        """Fit poses and rig to the distinct matches that are not far off.

        This mends a step that odometry got wrong, as where a passer-by fills the view.
        """
        rays, matches = self.world_rays(), dict[Pair, Candidates]()
        for pair in self._successive():
            distinct = self.matcher.candidates(pair).distinct()
            if len(near := distinct[self.meeting(pair, distinct, rays, band)]):
                matches[pair] = near
        if matches:
            self.fit_matches(matches, scales, replace(self.prior, length_share=PATH.aligning_share))
            self._follow()

    def fitting_shares(self) -> Floats:
        """By camera, the share of its distinct matches whose rays meet."""
        rays, tried, met = self.world_rays(), np.zeros(len(self.rig)), np.zeros(len(self.rig))
        for pair in self._successive():
            distinct = self.matcher.candidates(pair).distinct()
            meeting = self.meeting(pair, distinct, rays, PATH.sound_band)
            for end in self.matcher.ends(pair, distinct):
                tried += np.bincount(end.view, minlength=len(tried))
                met += np.bincount(end.view, meeting, len(met))
        return met / np.maximum(tried, 1)

    def densify(self, band: float, scales: tuple[float, ...], last: bool = True) -> None:
        """Match wherever the poses let rays meet, and fit everything to that."""
        rays = self.world_rays()
        self.link(self._successive() + self._revisits(rays, band), rays, band)
        del rays
        if self.placed.any():
            # Three keyframes see a real tile. Two may have paired one with another.
            paired = (np.bincount(self.tracks.point) <= 2) & (self.commonness > RARITY.common)
            self.tracks = self.tracks.only(~paired)
        if not last:
            self.thin()
        if len(self.tracks.points):
            self.adjust(scales, self.prior)
            self._follow()

    def settle(self, stages: Iterable[tuple[float, tuple[float, ...]]]) -> None:
        """Densify at each stage until no step between keyframes changes any more.

        A keyframe that odometry misplaced gains its true matches only as it comes near them, and
        until then bends the whole map.
        """
        repeats = PATH.max_repeats
        for stage in stages:
            while self._unsettled_by(*stage) and repeats:
                repeats -= 1

    def _unsettled_by(self, band: float, scales: tuple[float, ...]) -> bool:
        before = self.keyframes.place
        self.densify(band, scales, last=False)
        steps = (np.diff(self.keyframes.piece) == 0) & self.placed[1:]
        return bool(np.abs(np.diff(self.keyframes.place - before))[steps].max() >= PATH.settled_m)

    def place(self, place: Floats, heading: Floats, placed: Mask) -> None:
        """Move the keyframes into the site's axes. The landmarks must be made anew."""
        before = self.keyframes
        steps = (np.diff(before.piece) == 0) & placed[1:]
        scale = np.abs(np.diff(place))[steps].sum() / np.abs(np.diff(before.place))[steps].sum()
        rotation = level_rotation(heading - before.heading) @ self.poses.rotation
        position = np.column_stack([place.real, place.imag, scale * self.poses.position[:, 2]])
        self.poses, self.placed, self.tracks = Poses(rotation, position), placed, Tracks.none()
        self.rig = replace(self.rig, offset=scale * self.rig.offset)
        self._follow()

    def anchor(self, *anchors: Anchors) -> None:
        self.prior = replace(self.prior, anchors=Anchors.join(list(anchors)))

    def shared(self, reach: int) -> Ints:
        """For each step, the landmarks whose track spans it and the `reach` - 1 steps before."""
        count, seen_at = len(self.rows), self.keyframe_of[self.tracks.feature]
        first, last = (
            np.full(len(self.tracks.points), count),
            np.zeros(len(self.tracks.points), int),
        )
        np.minimum.at(first, self.tracks.point, seen_at)
        np.maximum.at(last, self.tracks.point, seen_at)
        spans = last - first >= reach
        began = np.bincount(first[spans] + reach - 1, minlength=count)
        return np.cumsum(began - np.bincount(last[spans], minlength=count))[:-1]

    def _follow(self) -> None:
        self.path = self.path.through(self.rows, self.poses)
        self.motion = Motion(self.path.twists()[self.rows], self._offsets_s)
        self.prior = replace(self.prior, path=self.keyframes)

    def _successive(self) -> list[Pair]:
        piece = self.keyframes.piece
        return [
            (a, a + lag)
            for lag in PATH.lags
            for a in np.flatnonzero(piece[lag:] == piece[:-lag]).tolist()
        ]

    def _revisits(self, rays: Rays, band: float) -> list[Pair]:
        """Placed keyframes of different passes that stand near each other, with no wall between."""
        rows, known, pairs = np.flatnonzero(self.placed), set(self._successive()), set()
        tree = KDTree(xy := self.keyframes.xy[rows])
        for a, place in zip(rows.tolist(), xy, strict=True):
            near = np.array(tree.query_ball_point(place, PATH.neighbour_m))
            near = rows[near[np.argsort(np.abs((xy[near] - place) @ [1, 1j]), kind="stable")]]
            others = [(min(a, b), max(a, b)) for b in near.tolist() if b != a]
            pairs.update([pair for pair in others if pair not in known][: PATH.neighbours])
        return [pair for pair in sorted(pairs) if self._overlap(pair, rays, band)]

    def _overlap(self, pair: Pair, rays: Rays, band: float) -> bool:
        distinct = self.matcher.candidates(pair).distinct()
        meeting = self.meeting(pair, distinct, rays, band).sum()
        return bool(
            meeting >= max(PATH.min_meeting, ALIGNMENT.min_fitting_share * len(distinct) / 2)
        )
