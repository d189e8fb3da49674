"""Find the rig's pose in the map: from nothing, or from a guess."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.landmarks.arrays import Floats, Ints, best_by, norm, sum_by
from rigd.models.landmarks.atlas import Atlas
from rigd.models.landmarks.features import Detail, Features, extract
from rigd.models.landmarks.guided import Expected, Guide, Sight
from rigd.models.landmarks.hypotheses import propose
from rigd.models.landmarks.index import Index, Matches
from rigd.models.landmarks.pose import Fit, Pose, refine
from rigd.models.landmarks.thorough import compare
from rigd.models.observation import Views

_MAX_ASKED = 1200
_MAX_PUTATIVE = 600
_PROPOSALS = 6
_MIN_PUTATIVE_INLIERS = 5
_MIN_RIVAL_SHARE = 0.4
_MAX_VERIFIED = 4
_STATIONS_COMPARED = 5
_NEAR_INLIER = 6.0
_SAME_PLACE_M = 0.15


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
        features = self.atlas.projection(extract(views, self.atlas.rig.fov_deg, detail))
        return self.sight_of(features, np.flatnonzero([view is not None for view in views]))

    def sight_of(self, features: Features, cameras: Ints) -> Sight:
        return Sight(features, self.atlas.rig.rays(features), cameras)

    def putative(self, sight: Sight, handicap: Floats) -> Matches:
        """The best matches by looks alone."""
        asked = np.argsort(-sight.features.strength, kind="stable")[:_MAX_ASKED]
        found = self._index.search(sight.features.descriptor[asked], handicap)
        found = found[np.argsort(-found.similarity, kind="stable")[:_MAX_PUTATIVE]]
        return replace(found, feature=asked[found.feature])

    def quick(self, sight: Sight, matches: Matches, handicap: Floats) -> list[Placing]:
        """The different poses that the index's matches allow, the best first."""
        return self._verify(sight, matches, self._proposals(sight, matches), handicap)

    def thorough(self, sight: Sight, matches: Matches, handicap: Floats) -> list[Placing]:
        """The same from a full comparison with the stations that the index's matches point to."""
        merit = np.log(self.votes(matches) + 1e-3) - 20 * handicap
        matches, poses = compare(self.atlas, sight, np.argsort(-merit)[:_STATIONS_COMPARED])
        return self._verify(sight, matches, poses + self._proposals(sight, matches), handicap)

    def votes(self, matches: Matches) -> Floats:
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
        fits = [refine(pose, rays, landmarks, (10, 5, 3, 2)) for pose in poses]
        fits.sort(key=lambda fit: -fit.inliers.sum())
        needed = max([_MIN_PUTATIVE_INLIERS] + [_MIN_RIVAL_SHARE * f.inliers.sum() for f in fits])
        found: list[Placing] = []
        for fit in fits:
            new = all(norm(fit.pose.position - f.pose.position) > _SAME_PLACE_M for f in found)
            if new and fit.inliers.sum() >= needed and len(found) < _MAX_VERIFIED:
                loose = matches[np.isinf(landmarks.spread) & (fit.squared < _NEAR_INLIER**2)]
                found.append(self.follow(sight, fit.pose, handicap, loose))
        return sorted(found, key=lambda placing: -placing.score)

    def approach(self, sight: Sight, guess: Pose, handicap: Floats) -> Placing:
        """The pose near a guess that may be some degrees or decimetres out."""
        expected = self._guide.expect(guess, sight.cameras, handicap)
        matches = self._guide.match(sight, expected, np.radians(5.0), 6)
        matches = matches[matches.similarity > 0.75]
        rays, landmarks = sight.rays[matches.feature], self.atlas.landmarks[matches.landmark]
        pose = refine(guess, rays, landmarks, (16, 8, 4, 2)).pose
        return self.follow(sight, pose, handicap, matches[:0])

    def follow(self, sight: Sight, pose: Pose, handicap: Floats, loose: Matches) -> Placing:
        """Match by projection from a nearly right pose, and refine it. `loose` matches join in."""
        expected = self._guide.expect(pose, sight.cameras, handicap)
        matches = Matches.join([self._guide.match(sight, expected, np.radians(1.0), 3), loose])
        matches = matches[best_by(matches.feature, matches.similarity)]
        rays, landmarks = sight.rays[matches.feature], self.atlas.landmarks[matches.landmark]
        fit = refine(pose, rays, landmarks, (3, 1.5, 1, 1))
        return Placing(fit, sight, expected, matches[fit.inliers])
