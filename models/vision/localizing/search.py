"""Find the rig's pose in the map: from nothing, or from a guess."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, Ints, best_by, norm, sum_by, wrap
from rigd.models.observation import Views
from rigd.models.vision.features.corners import FINER, Detail, Features, extract
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.exhaustive import compare
from rigd.models.vision.localizing.guided import Expected, Guide, Query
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
_KEYFRAMES_COMPARED = 4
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
class Registration:
    """A pose, with what speaks for it."""

    fit: Fit
    query: Query
    expected: Expected
    inliers: Matches

    @property
    def pose(self) -> Pose:
        return self.fit.pose

    @property
    def score(self) -> float:
        return float((self.inliers.similarity - 0.5).sum())


class Searcher:
    def __init__(self, landmark_map: LandmarkMap) -> None:
        self.map = landmark_map
        self._index = Index(landmark_map.landmarks, landmark_map.constants.words)
        self._guide = Guide(landmark_map)

    def query(self, views: Views, detail: Detail) -> Query:
        cameras = np.flatnonzero([view is not None for view in views])
        return self.query_of(self._features(views, detail), cameras)

    def with_finer_corners(self, views: Views, half_size: Query) -> Query:
        features = Features.join([half_size.features, self._features(views, FINER)])
        return self.query_of(features, half_size.cameras)

    def _features(self, views: Views, detail: Detail) -> Features:
        return self.map.projection(extract(views, self.map.rig.fov_deg, detail))

    def query_of(self, features: Features, cameras: Ints) -> Query:
        return Query(features, self.map.rig.rays(features), cameras)

    def putative(self, query: Query, penalty: Floats) -> Matches:
        """The best matches by looks alone."""
        count = max(len(query.features), _LEAST_ASKED / _ASKED_SHARE)
        asked = np.argsort(-query.features.strength)[: int(_ASKED_SHARE * count)]
        found = self._index.search(query.features.descriptor[asked], penalty)
        merit = found.similarity - _RARITY_BONUS * self.map.landmarks.commonness[found.landmark]
        found = found[np.argsort(-merit)[: int(_PUTATIVE_SHARE * count)]]
        return replace(found, feature=asked[found.feature])

    def quick(self, query: Query, matches: Matches, penalty: Floats) -> list[Registration]:
        """The different poses that the index's matches allow, the best first."""
        return self._verify(query, matches, self._proposals(query, matches), penalty)

    def exhaustive(self, query: Query, matches: Matches, penalty: Floats) -> list[Registration]:
        """The same from a full comparison with the keyframes that the index's matches point to."""
        merit = np.log(self._votes(matches) + 1e-3) - 20 * penalty
        matches, poses = compare(self.map, query, np.argsort(-merit)[:_KEYFRAMES_COMPARED])
        return self._verify(query, matches, poses + self._proposals(query, matches), penalty)

    def _votes(self, matches: Matches) -> Floats:
        """For each keyframe, how much its pictures look like the matched ones."""
        keyframe = self.map.landmarks.keyframe[matches.landmark]
        return sum_by(keyframe, (matches.similarity - 0.5) ** 4, len(self.map.keyframes))

    def _proposals(self, query: Query, matches: Matches) -> list[Pose]:
        matches = matches[np.isfinite(self.map.landmarks.sigma[matches.landmark])]
        rays, landmarks = query.rays[matches.feature], self.map.landmarks[matches.landmark]
        return propose(rays, landmarks, np.maximum(matches.similarity - 0.5, 0.01), _PROPOSALS)

    def _verify(
        self, query: Query, matches: Matches, poses: list[Pose], penalty: Floats
    ) -> list[Registration]:
        rays, landmarks = query.rays[matches.feature], self.map.landmarks[matches.landmark]
        fits = [refine(pose, rays, landmarks, (8, 4, 2)) for pose in poses]
        fits.sort(key=lambda fit: -fit.inliers.sum())
        needed = max([_MIN_PUTATIVE_INLIERS] + [_MIN_RIVAL_SHARE * f.inliers.sum() for f in fits])
        # Without a distance, a tile's corner fits the wrong tile too easily.
        unranged = np.isinf(landmarks.sigma) & (landmarks.commonness < RARITY.common)
        found: list[Registration] = []
        for fit in fits:
            new = all(norm(fit.pose.position - f.pose.position) > _SAME_PLACE_M for f in found)
            if new and fit.inliers.sum() >= needed and len(found) < _MAX_VERIFIED:
                loose = matches[unranged & (fit.squared < _NEAR_INLIER**2)]
                found.append(self._project(query, fit.pose, penalty, _EXACT, loose))
        return sorted(found, key=lambda registration: -registration.score)

    def approach(self, query: Query, guess: Pose, penalty: Floats) -> Registration:
        """The pose near a guess that may be some degrees or decimetres out."""
        near = self._project(query, guess, penalty, _NEAR, Matches.none())
        shift_m = norm(near.pose.position - guess.position)
        turn = abs(wrap(near.pose.heading - guess.heading))
        if turn + shift_m / _USUAL_RANGE_M < _NEAR.radius / 2 and 2 * len(near.inliers) > len(
            near.fit.squared
        ):
            return near
        far = self._project(query, guess, penalty, _FAR, Matches.none())
        return self._project(query, far.pose, penalty, _EXACT, Matches.none())

    def improve(self, registration: Registration, query: Query, penalty: Floats) -> Registration:
        """A pose from few matches may be some way out, and a wider window then finds many more.

        `query` must start with the features of the registration's own.
        """
        loose = registration.inliers[
            np.isinf(self.map.landmarks.sigma[registration.inliers.landmark])
        ]
        near = self._project(query, registration.pose, penalty, _NEAR, loose)
        return self._project(query, near.pose, penalty, _EXACT, loose)

    def _project(
        self, query: Query, pose: Pose, penalty: Floats, window: _Window, loose: Matches
    ) -> Registration:
        """Match by projection and refine the pose. `loose` matches, without a distance, join in."""
        expected = self._guide.expect(pose, query, penalty)
        matches = self._guide.match(query, expected, window.radius, window.rivals)
        matches = Matches.join([matches[matches.similarity > window.similarity], loose])
        matches = matches[best_by(matches.feature, matches.similarity)]
        rays, landmarks = query.rays[matches.feature], self.map.landmarks[matches.landmark]
        fit = refine(pose, rays, landmarks, window.scales)
        return Registration(fit, query, expected, matches[fit.inliers])
