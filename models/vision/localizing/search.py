"""Find the rig's pose in the map: from nothing, or from a guess."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, Ints, best_by, norm, sum_by, wrap
from rigd.models.observation import Views
from rigd.models.vision.features.corners import CLOSER, Detail, Features, extract
from rigd.models.vision.features.rarity import MAX_COMMONNESS
from rigd.models.vision.landmark_map import Atlas
from rigd.models.vision.localizing.exhaustive import compare
from rigd.models.vision.localizing.guided import Expected, Guide, Sight
from rigd.models.vision.localizing.hypotheses import propose
from rigd.models.vision.localizing.index import Index, Matches
from rigd.models.vision.localizing.pose import Fit, Pose, refine

# Of a frame set's features, the share that is looked up, and the share whose matches are kept.
_ASKED_SHARE, _PUTATIVE_SHARE = 0.65, 0.3
_LEAST_ASKED = 500
_RARITY_BONUS = 0.5
_PROPOSALS = 6
_MIN_PUTATIVE_INLIERS = 5
_MIN_RIVAL_SHARE = 0.4
_MAX_VERIFIED = 4
_STATIONS_COMPARED = 4
_NEAR_INLIER = 6.0
_SAME_PLACE_M = 0.15
_USUAL_RANGE_M = 3.0


@dataclass(frozen=True)
class _Window:
    """How far from its projection a landmark is looked for."""

    radius: float  # radians
    rivals: int  # features compared within it
    similarity: float  # the least that counts
    scales: tuple[float, ...]  # of the loss, step by step


_EXACT = _Window(np.radians(1.0), 3, 0.55, (3, 1.5, 1))
_NEAR = _Window(np.radians(2.5), 3, 0.65, (5, 2, 1))
_FAR = _Window(np.radians(6.0), 6, 0.75, (16, 6, 2))


@dataclass(frozen=True)
class Placing:
    """A pose, with what speaks for it."""

    fit: Fit
    sight: Sight
    expected: Expected
    inliers: Matches

    @property
    def pose(self) -> Pose:
        return self.fit.pose

    @property
    def score(self) -> float:
        return float((self.inliers.similarity - 0.5).sum())


class Searcher:
    def __init__(self, atlas: Atlas) -> None:
        self.atlas = atlas
        self._index = Index(atlas.landmarks, atlas.constants.words)
        self._guide = Guide(atlas)

    def look(self, views: Views, detail: Detail) -> Sight:
        cameras = np.flatnonzero([view is not None for view in views])
        return self.sight_of(self._features(views, detail), cameras)

    def look_closer(self, views: Views, glance: Sight) -> Sight:
        features = Features.join([glance.features, self._features(views, CLOSER)])
        return self.sight_of(features, glance.cameras)

    def _features(self, views: Views, detail: Detail) -> Features:
        return self.atlas.projection(extract(views, self.atlas.rig.fov_deg, detail))

    def sight_of(self, features: Features, cameras: Ints) -> Sight:
        return Sight(features, self.atlas.rig.rays(features), cameras)

    def putative(self, sight: Sight, handicap: Floats) -> Matches:
        """The best matches by looks alone."""
        count = max(len(sight.features), _LEAST_ASKED / _ASKED_SHARE)
        asked = np.argsort(-sight.features.strength)[: int(_ASKED_SHARE * count)]
        found = self._index.search(sight.features.descriptor[asked], handicap)
        merit = found.similarity - _RARITY_BONUS * self.atlas.landmarks.commonness[found.landmark]
        found = found[np.argsort(-merit)[: int(_PUTATIVE_SHARE * count)]]
        return replace(found, feature=asked[found.feature])

    def quick(self, sight: Sight, matches: Matches, handicap: Floats) -> list[Placing]:
        """The different poses that the index's matches allow, the best first."""
        return self._verify(sight, matches, self._proposals(sight, matches), handicap)

    def thorough(self, sight: Sight, matches: Matches, handicap: Floats) -> list[Placing]:
        """The same from a full comparison with the stations that the index's matches point to."""
        merit = np.log(self._votes(matches) + 1e-3) - 20 * handicap
        matches, poses = compare(self.atlas, sight, np.argsort(-merit)[:_STATIONS_COMPARED])
        return self._verify(sight, matches, poses + self._proposals(sight, matches), handicap)

    def _votes(self, matches: Matches) -> Floats:
        """For each station, how much its pictures look like the matched ones."""
        station = self.atlas.landmarks.station[matches.landmark]
        return sum_by(station, (matches.similarity - 0.5) ** 4, len(self.atlas.places))

    def _proposals(self, sight: Sight, matches: Matches) -> list[Pose]:
        matches = matches[np.isfinite(self.atlas.landmarks.spread[matches.landmark])]
        rays, landmarks = sight.rays[matches.feature], self.atlas.landmarks[matches.landmark]
        return propose(rays, landmarks, np.maximum(matches.similarity - 0.5, 0.01), _PROPOSALS)

    def _verify(
        self, sight: Sight, matches: Matches, poses: list[Pose], handicap: Floats
    ) -> list[Placing]:
        rays, landmarks = sight.rays[matches.feature], self.atlas.landmarks[matches.landmark]
        fits = [refine(pose, rays, landmarks, (8, 4, 2)) for pose in poses]
        fits.sort(key=lambda fit: -fit.inliers.sum())
        needed = max([_MIN_PUTATIVE_INLIERS] + [_MIN_RIVAL_SHARE * f.inliers.sum() for f in fits])
        # Without a distance, a tile's corner fits the wrong tile too easily.
        unranged = np.isinf(landmarks.spread) & (landmarks.commonness < MAX_COMMONNESS)
        found: list[Placing] = []
        for fit in fits:
            new = all(norm(fit.pose.position - f.pose.position) > _SAME_PLACE_M for f in found)
            if new and fit.inliers.sum() >= needed and len(found) < _MAX_VERIFIED:
                loose = matches[unranged & (fit.squared < _NEAR_INLIER**2)]
                found.append(self._project(sight, fit.pose, handicap, _EXACT, loose))
        return sorted(found, key=lambda placing: -placing.score)

    def approach(self, sight: Sight, guess: Pose, handicap: Floats) -> Placing:
        """The pose near a guess that may be some degrees or decimetres out."""
        near = self._project(sight, guess, handicap, _NEAR, Matches.none())
        shift_m = norm(near.pose.position - guess.position)
        turn = abs(wrap(near.pose.heading - guess.heading))
        if turn + shift_m / _USUAL_RANGE_M < _NEAR.radius / 2 and 2 * len(near.inliers) > len(
            near.fit.squared
        ):
            return near
        far = self._project(sight, guess, handicap, _FAR, Matches.none())
        return self._project(sight, far.pose, handicap, _EXACT, Matches.none())

    def improve(self, placing: Placing, sight: Sight, handicap: Floats) -> Placing:
        """A pose from few matches may be some way out, and a wider window then finds many more.

        `sight` must start with the features of the placing's own.
        """
        loose = placing.inliers[np.isinf(self.atlas.landmarks.spread[placing.inliers.landmark])]
        near = self._project(sight, placing.pose, handicap, _NEAR, loose)
        return self._project(sight, near.pose, handicap, _EXACT, loose)

    def _project(
        self, sight: Sight, pose: Pose, handicap: Floats, window: _Window, loose: Matches
    ) -> Placing:
        """Match by projection and refine the pose. `loose` matches, without a distance, join in."""
        expected = self._guide.expect(pose, sight, handicap)
        matches = self._guide.match(sight, expected, window.radius, window.rivals)
        matches = Matches.join([matches[matches.similarity > window.similarity], loose])
        matches = matches[best_by(matches.feature, matches.similarity)]
        rays, landmarks = sight.rays[matches.feature], self.atlas.landmarks[matches.landmark]
        fit = refine(pose, rays, landmarks, window.scales)
        return Placing(fit, sight, expected, matches[fit.inliers])
