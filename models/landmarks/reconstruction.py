"""From typed poses and a nominal rig to true poses, a calibrated rig and landmarks."""

from dataclasses import replace

import numpy as np

from rigd.models.landmarks.adjustment import Reprojection, Scene, Sightings, adjust, adjust_points
from rigd.models.landmarks.arrays import Floats, Mask
from rigd.models.landmarks.features import Features, noise_px
from rigd.models.landmarks.headings import fit_headings, strongest
from rigd.models.landmarks.pairs import Candidates, find_candidates, find_motion
from rigd.models.landmarks.priors import Priors
from rigd.models.landmarks.rig import Poses, Rays, heading_of, level_rotation
from rigd.models.landmarks.stations import neighbours
from rigd.models.landmarks.tracks import Tracks, link_tracks, pair_tracks
from rigd.models.landmarks.triangulation import meet

Pair = tuple[int, int]

_MATCHES_PER_PAIR = 50
_MAX_ERROR = 3.0  # standard deviations
_MIN_SIGHTINGS = 20
_MIN_FITTING_SHARE = 0.5


class Reconstruction:
    """The state of the work. Each public method is one stage, and may be repeated."""

    def __init__(self, features: list[Features], priors: Priors) -> None:
        self.priors, self.rig = priors, priors.nominal
        stations = priors.stations
        position = np.column_stack([stations.xy, np.zeros(len(stations))])
        self.poses = Poses(level_rotation(stations.heading), position)
        counts = [len(found) for found in features]
        self.starts = np.concatenate([[0], np.cumsum(counts)])
        self.station_of = np.repeat(np.arange(len(stations)), counts)
        self.features = Features.join(features)
        self.tracks = Tracks.none()
        self._candidates: dict[Pair, Candidates] = {}
        self._verified: dict[Pair, Candidates] = {}

    @property
    def scene(self) -> Scene:
        return Scene(self.poses, self.rig, self.tracks.points)

    @property
    def sightings(self) -> Sightings:
        rows, features = self.tracks.feature, self.features
        camera, noise = features.view[rows].astype(np.intp), noise_px(features.level[rows])
        return Sightings(
            self.tracks.point, self.station_of[rows], camera, features.pixel[rows], noise
        )

    @property
    def linked(self) -> Mask:
        """The stations whose poses the pictures have fixed."""
        seen = np.bincount(self.station_of[self.tracks.feature], minlength=len(self.poses))
        return seen >= _MIN_SIGHTINGS

    def features_of(self, station: int) -> Features:
        return self.features[self.starts[station] : self.starts[station + 1]]

    def world_rays(self) -> Rays:
        return Rays.join([
            rays.placed(self.poses.rotation[station], self.poses.position[station])
            for station, rays in enumerate(self._rig_rays())
        ])  # fmt: skip

    def _rig_rays(self) -> list[Rays]:
        return [self.rig.rays(self.features_of(station)) for station in range(len(self.poses))]

    def align(self, neighbour_count: int, tolerance_deg: float, scales: tuple[float, ...]) -> None:
        """Fit poses and rig to distinct matches, which need no good pose to be found."""
        moves = self._find_moves(neighbour_count, np.radians(tolerance_deg))
        self._verified = {pair: matches for pair, (_, matches) in moves.items()}
        self.tracks = Tracks.none()
        if not moves:
            return
        pairs, seen = np.array(list(moves)), np.array([bearings for bearings, _ in moves.values()])
        strength = np.array([len(matches) for matches in self._verified.values()], float)
        xy, heading = self.poses.position[:, :2], heading_of(self.poses.rotation)
        rows = np.flatnonzero(strongest(pairs, strength))
        corrections, agree = fit_headings(xy, heading, pairs[rows], seen[rows])
        if not agree.any():
            return
        self.poses = replace(self.poses, rotation=level_rotation(corrections) @ self.poses.rotation)
        trusted = {(a, b): self._verified[a, b] for a, b in pairs[rows[agree]].tolist()}
        thinned = {pair: m[:: -(-len(m) // _MATCHES_PER_PAIR)] for pair, m in trusted.items()}
        self.tracks = pair_tracks(self.world_rays(), self.starts, thinned)
        self._adjust(scales)

    def densify(self, band: float, scales: tuple[float, ...]) -> None:
        """Match again wherever the poses let rays meet, and fit everything to that."""
        rays, matches = self.world_rays(), {}
        for (a, b), found in self._verified.items():
            meeting = meet(rays[self.starts[a] + found.first], rays[self.starts[b] + found.second])
            if np.mean(meeting.miss < band) >= _MIN_FITTING_SHARE:
                matches[a, b] = self._candidates[a, b]
        self.tracks = link_tracks(rays, self.starts, matches, band)
        if len(self.tracks.points):
            self._adjust(scales)

    def _find_moves(self, count: int, tolerance: float) -> dict[Pair, tuple[Floats, Candidates]]:
        """For each pair that shows a move: its bearings, and the matches that agree with it."""
        rays, moves = self._rig_rays(), {}
        heading = heading_of(self.poses.rotation)
        for a, b in neighbours(self.priors.stations, self.poses.position[:, :2], count):
            distinct = self._candidates_of((a, b), rays).distinct()
            first, second = rays[a].direction[distinct.first], rays[b].direction[distinct.second]
            x, y, _ = self.poses.position[b] - self.poses.position[a]
            expected = np.arctan2(y, x) - heading[[a, b]]
            if motion := find_motion(first, second, expected, tolerance):
                moves[a, b] = motion.bearings, distinct[motion.agreeing]
        return moves

    def _candidates_of(self, pair: Pair, rays: list[Rays]) -> Candidates:
        if pair not in self._candidates:
            a, b = pair
            found = find_candidates(self.features_of(a), rays[a], self.features_of(b), rays[b])
            self._candidates[pair] = found
        return self._candidates[pair]

    def _adjust(self, scales: tuple[float, ...]) -> None:
        seen = self.sightings
        scene = adjust_points(self.scene, seen, (2 * scales[0], scales[0]))
        scene = adjust(scene, seen, self.priors, scales)
        self.poses, self.rig = scene.poses, scene.rig
        fits = Reprojection(scene, seen).squared < _MAX_ERROR**2
        self.tracks = replace(self.tracks, points=scene.points).keep(fits, self.station_of)
        self.priors = self.priors.fitted(self.poses, self.linked)
