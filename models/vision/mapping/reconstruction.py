"""Poses, a rig and landmarks, which are fitted to each other stage by stage."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rigd.models.arrays import Floats, Mask, rank_by
from rigd.models.vision.features.corners import Features, noise_px
from rigd.models.vision.geometry.rig import Motion, Poses, Rays
from rigd.models.vision.geometry.triangulation import triangulate
from rigd.models.vision.geometry.two_view import Candidates
from rigd.models.vision.mapping.adjustment import adjust, adjust_points, sample_of, sampled
from rigd.models.vision.mapping.matcher import Matcher, Pair
from rigd.models.vision.mapping.normal_equations import (
    NormalEquations,
    PosePrior,
    Priors,
    squared_errors,
)
from rigd.models.vision.mapping.reprojection import Observations, Reprojection, Scene
from rigd.models.vision.mapping.rig_prior import RigPrior
from rigd.models.vision.mapping.settings import ALIGNMENT, TRACKS
from rigd.models.vision.mapping.tracks import Matches, Tracks, link_tracks, pair_tracks


class Reconstruction:
    """What standing surveys and walks share. They differ in where the first poses come from."""

    def __init__(
        self, matcher: Matcher, poses: Poses, prior: PosePrior, rig_prior: RigPrior
    ) -> None:
        self.matcher, self.corners, self.starts = matcher, matcher.corners, matcher.starts
        self.keyframe_of = np.repeat(np.arange(len(poses)), np.diff(self.starts))
        self.poses, self.prior = poses, prior
        self.rig, self.rig_prior = rig_prior.nominal, rig_prior
        self.motion: Motion | None = None  # with a row for each keyframe
        self.tracks = Tracks.none()

    @property
    def scene(self) -> Scene:
        return Scene(self.poses, self.rig, self.tracks.points, self.motion)

    @property
    def observations(self) -> Observations:
        rows, corners = self.tracks.feature, self.corners
        camera, noise = corners.view[rows].astype(np.intp), noise_px(corners.level[rows])
        return Observations(
            self.tracks.point, self.keyframe_of[rows], camera, corners.pixel[rows], noise
        )

    @property
    def commonness(self) -> Floats:
        """Of each landmark."""
        point = self.tracks.point
        return np.bincount(point, self.matcher.commonness[self.tracks.feature]) / np.bincount(point)

    @property
    def linked(self) -> Mask:
        """The keyframes whose poses the pictures have fixed."""
        near = self.tracks.points.inverse_depth[self.tracks.point] > 1 / TRACKS.horizon_m
        seen = np.bincount(self.keyframe_of[self.tracks.feature[near]], minlength=len(self.poses))
        return seen >= TRACKS.min_observations

    @property
    def outvotable(self) -> Mask:
        """The keyframes whose pictures may overrule what was typed."""
        return self.linked

    def features_of(self, keyframe: int) -> Features:
        return self.matcher.features_of(keyframe)

    def motion_of(self, keyframe: int) -> Motion | None:
        motion = self.motion
        return motion and Motion(motion.twist[keyframe], motion.frame_offsets_s[keyframe])

    def rig_rays(self) -> list[Rays]:
        keyframes = range(len(self.poses))
        return [self.rig.rays(self.matcher.corners_of(k), self.motion_of(k)) for k in keyframes]

    def world_rays(self) -> Rays:
        return Rays.join([
            rays.placed(self.poses.rotation[keyframe], self.poses.position[keyframe])
            for keyframe, rays in enumerate(self.rig_rays())
        ])  # fmt: skip

    def meeting(self, pair: Pair, matches: Candidates, rays: Rays, band: float) -> Mask:
        """The matches whose rays in the world meet within `band` standard deviations."""
        first, second = self.starts[pair[0]] + matches.first, self.starts[pair[1]] + matches.second
        return triangulate(rays[first], rays[second]).miss < band

    def fit_matches(self, matches: Matches, scales: tuple[float, ...], prior: PosePrior) -> None:
        """Fit poses and rig to a few of these matches, each a landmark of its own."""
        thinned = {pair: self._thinned(pair, found) for pair, found in matches.items()}
        self.tracks = pair_tracks(self.world_rays(), self.starts, thinned)
        self.adjust(scales, prior)

    def link(self, pairs: Iterable[Pair], rays: Rays, band: float) -> None:
        """Make the landmarks anew, from all that looks alike where the rays meet."""
        matches = {pair: self.matcher.candidates(pair) for pair in pairs}
        self.tracks = link_tracks(rays, self.starts, matches, band)

    def adjust(self, scales: tuple[float, ...], prior: PosePrior) -> None:
        """Fit everything to the observations, and drop those that still do not fit."""
        seen = self.observations
        scene = adjust_points(self.scene, seen, (2 * scales[0], scales[0]))
        sample, sample_seen = sampled(scene, seen)
        fitted = adjust(sample, sample_seen, Priors(prior, self.rig_prior), scales)
        if sample is not scene:
            ends = scales[0], scales[-1]
            fitted = adjust_points(fitted.with_points_of(scene, seen), seen, ends)
        self.poses, self.rig = fitted.poses, fitted.rig
        self.tracks = replace(self.tracks, points=fitted.points)
        self.keep(squared_errors(fitted, seen) < TRACKS.max_error**2)

    def equations(self) -> NormalEquations:
        """As they now stand, for their covariance."""
        fit = Reprojection(*sampled(self.scene, self.observations))
        return NormalEquations(fit, Priors(self.prior, self.rig_prior), 1.0)

    def thin(self) -> None:
        """The landmarks of any stage but the last only serve the poses, so a sample is enough."""
        self.keep(sample_of(self.scene, self.observations, 0))

    def keep(self, observations: Mask) -> None:
        seen_from = self.poses.position[self.keyframe_of[self.tracks.feature]]
        self.tracks = self.tracks.keep(observations, seen_from)

    def _thinned(self, pair: Pair, matches: Candidates) -> Candidates:
        """A few matches for each two cameras. Rare ones between different cameras tell the most."""
        first = self.corners.view[self.starts[pair[0]] + matches.first].astype(np.intp)
        second = self.corners.view[self.starts[pair[1]] + matches.second]
        shuffled = np.random.default_rng(0).random(len(matches))
        return matches[
            rank_by(first * len(self.rig) + second, shuffled) < ALIGNMENT.matches_per_view_pair
        ]
