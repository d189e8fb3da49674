"""Find the rig's pose in the map: from nothing, or from a guess."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.landmarks.arrays import Floats, Ints, norm
from rigd.models.landmarks.atlas import Atlas
from rigd.models.landmarks.features import Detail, Features, extract
from rigd.models.landmarks.guided import Expected, Guide, Sight
from rigd.models.landmarks.hypotheses import propose
from rigd.models.landmarks.index import Index, Matches
from rigd.models.landmarks.pose import Fit, Pose, refine
from rigd.models.observation import Views

_MAX_ASKED = 1200
_MAX_PUTATIVE = 600
_PROPOSALS = 6
_MIN_PUTATIVE_INLIERS = 5
_MIN_RIVAL_SHARE = 0.4
_MAX_VERIFIED = 4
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

    def placings(self, sight: Sight, matches: Matches, handicap: Floats) -> list[Placing]:
        """The different poses that the matches allow, the best first."""
        rays, landmarks = sight.rays[matches.feature], self.atlas.landmarks[matches.landmark]
        fits: list[Fit] = []
        for pose in propose(rays, landmarks, matches.similarity - 0.5, _PROPOSALS):
            fit = refine(pose, rays, landmarks, (12, 6, 3, 2))
            if all(norm(fit.pose.position - f.pose.position) > _SAME_PLACE_M for f in fits):
                fits.append(fit)
        fits.sort(key=lambda fit: -fit.inliers.sum())
        needed = max([_MIN_PUTATIVE_INLIERS] + [_MIN_RIVAL_SHARE * f.inliers.sum() for f in fits])
        worthy = [fit for fit in fits[:_MAX_VERIFIED] if fit.inliers.sum() >= needed]
        found = [self.follow(sight, fit.pose, handicap, np.radians(1.0), 3) for fit in worthy]
        return sorted(found, key=lambda placing: -placing.score)

    def follow(
        self, sight: Sight, pose: Pose, handicap: Floats, radius: float, rivals: int
    ) -> Placing:
        """The pose near a guess that is out by up to `radius` radians in the pictures."""
        expected = self._guide.expect(pose, sight.cameras, handicap)
        matches = self._guide.match(sight, expected, radius, rivals)
        rays, landmarks = sight.rays[matches.feature], self.atlas.landmarks[matches.landmark]
        fit = refine(pose, rays, landmarks, (3, 1.5, 1, 1))
        return Placing(fit, sight, expected, matches[fit.inliers])
