"""Find the rig's pose in the map: from nothing, or from a guess."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, best_by, norm, wrap
from rigd.models.pooling import sum_by
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.exhaustive import compare
from rigd.models.vision.localizing.guided import Expected, Guide, Nearby
from rigd.models.vision.localizing.hypotheses import propose
from rigd.models.vision.localizing.index import Index, Matches
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.refinement import Fit, refine
from rigd.models.vision.localizing.settings import SEARCH, Window


@dataclass(frozen=True)
class Registration:
    """A pose, with what speaks for it."""

    fit: Fit
    query: Query
    nearby: Nearby
    expected: Expected
    matches: Matches

    @property
    def pose(self) -> Pose:
        return self.fit.pose

    @property
    def inliers(self) -> Matches:
        return self.matches[self.fit.inliers]

    @property
    def score(self) -> float:
        return float((self.matches.similarity - 0.5) @ self.fit.inliers)

    @property
    def score_per_corner(self) -> float:
        """To compare poses that were sought with more or fewer corners."""
        return self.score / max(len(self.query.features), 1)


class Searcher:
    """A `penalty` is what each keyframe's matches lose in similarity; an infinite one hides it."""

    def __init__(self, landmark_map: LandmarkMap) -> None:
        self.map = landmark_map
        self._index = Index(landmark_map.landmarks, landmark_map.constants.words)
        self.guide = Guide(landmark_map)
        keyframe, count = landmark_map.landmarks.keyframe, len(landmark_map.keyframes)
        ranged = np.bincount(keyframe, np.isfinite(landmark_map.landmarks.sigma), count)
        self._ranged_share = ranged / np.maximum(np.bincount(keyframe, minlength=count), 1)

    def putative(self, query: Query, penalty: Floats) -> Matches:
        """The best matches by looks alone."""
        count = max(len(query.features), SEARCH.min_asked / SEARCH.asked_share)
        free = np.flatnonzero(~query.attached[query.cells])
        asked = free[np.argsort(-query.features.strength[free])[: int(SEARCH.asked_share * count)]]
        found = self._index.search(query.features.descriptor[asked], penalty)
        commonness = self.map.landmarks.commonness[found.landmark]
        merit = found.similarity - SEARCH.rarity_bonus * commonness
        found = found[np.argsort(-merit)[: int(SEARCH.putative_share * count)]]
        return replace(found, feature=asked[found.feature])

    def quick(self, query: Query, matches: Matches, penalty: Floats) -> list[Registration]:
        """The different poses that the index's matches allow, the best first."""
        return self._verify(query, matches, self._proposals(query, matches), penalty)

    def likeliest(self, query: Query, matches: Matches) -> Pose | None:
        """The one that most of those matches fit, if enough do."""
        fits = self._fits(query, matches, self._proposals(query, matches))
        return fits[0].pose if fits else None

    def exhaustive(self, query: Query, matches: Matches, penalty: Floats) -> list[Registration]:
        """The same from a full comparison with the keyframes that the index's matches point to."""
        merit = np.log(self._votes(matches) + 1e-3) - 20 * penalty
        matches, poses = compare(self.map, query, np.argsort(-merit)[: SEARCH.keyframes_compared])
        return self._verify(query, matches, poses + self._proposals(query, matches), penalty)

    def is_thin(self, belief: Floats) -> bool:
        """Whether the keyframes so believed in saw much that no other did, and no index lists."""
        return bool(self._ranged_share @ belief < SEARCH.thin_share * belief.sum())

    def around(self, query: Query, pose: Pose, penalty: Floats) -> list[Registration]:
        """The same with the keyframes nearest to a pose that may only be in the right room."""
        distance = norm(self.map.keyframes.position - pose.position)
        usable = np.flatnonzero(np.isfinite(penalty))
        nearest = usable[np.argsort(distance[usable])[: SEARCH.keyframes_around]]
        matches, poses = compare(self.map, query, nearest)
        poses += [pose, *self._proposals(query, matches)]
        return self._verify(query, matches, poses, penalty)

    def approach(self, query: Query, guess: Pose, penalty: Floats) -> Registration:
        """The pose near a guess that may be some degrees or decimetres out."""
        nearby = self.guide.nearby(guess.position, query, penalty)
        near = self.project(query, guess, nearby, SEARCH.near)
        shift_m = norm(near.pose.position - guess.position)
        moved = abs(wrap(near.pose.heading - guess.heading)) + shift_m / SEARCH.usual_range_m
        if moved < SEARCH.near.radius_rad / 2 and 2 * near.fit.inliers.sum() > len(near.matches):
            return near
        far = self.project(query, guess, nearby, SEARCH.far)
        return self.register(query, far.pose, penalty, SEARCH.exact)

    def improve(self, registration: Registration, query: Query, penalty: Floats) -> Registration:
        """A pose from few matches may be some way out, and a wider window then finds many more.

        `query` must start with the features of the registration's own.
        """
        loose = self.unranged(registration)
        near = self.register(query, registration.pose, penalty, SEARCH.near, loose)
        return self.register(query, near.pose, penalty, SEARCH.exact, loose)

    def unranged(self, registration: Registration) -> Matches:
        """Its inliers without a depth, which no projection would find again."""
        inliers = registration.inliers
        return inliers[np.isinf(self.map.landmarks.sigma[inliers.landmark])]

    def register(
        self,
        query: Query,
        pose: Pose,
        penalty: Floats,
        window: Window,
        loose: Matches | None = None,
    ) -> Registration:
        """Match by projection and refine the pose. `loose` matches, without a depth, join in."""
        nearby = self.guide.nearby(pose.position, query, penalty)
        return self.project(query, pose, nearby, window, loose)

    def project(
        self, query: Query, pose: Pose, nearby: Nearby, window: Window, loose: Matches | None = None
    ) -> Registration:
        """As `register`, with the landmarks round this position already at hand."""
        expected = self.guide.expect(pose, query, nearby)
        matches = self.guide.match(query, expected, window)
        matches = Matches.join([matches, loose]) if loose else matches
        matches = matches[best_by(matches.feature, matches.similarity)]
        rays, landmarks = query.rays[matches.feature], self.map.landmarks[matches.landmark]
        fit = refine(pose, rays, landmarks, window.scales)
        return Registration(fit, query, nearby, expected, matches)

    def _votes(self, matches: Matches) -> Floats:
        """For each keyframe, how much its pictures look like the matched ones."""
        keyframe = self.map.landmarks.keyframe[matches.landmark]
        return sum_by(keyframe, (matches.similarity - 0.5) ** 4, len(self.map.keyframes))

    def _proposals(self, query: Query, matches: Matches) -> list[Pose]:
        matches = matches[np.isfinite(self.map.landmarks.sigma[matches.landmark])]
        rays, landmarks = query.rays[matches.feature], self.map.landmarks[matches.landmark]
        return propose(rays, landmarks, np.maximum(matches.similarity - 0.5, 0.01))

    def _fits(self, query: Query, matches: Matches, poses: list[Pose]) -> list[Fit]:
        """Those worth verifying, the best first."""
        rays, landmarks = query.rays[matches.feature], self.map.landmarks[matches.landmark]
        fits = [refine(pose, rays, landmarks, SEARCH.proposal_scales) for pose in poses]
        fits.sort(key=lambda fit: -fit.inliers.sum())
        most = fits[0].inliers.sum() if fits else 0
        needed = max(SEARCH.min_putative_inliers, SEARCH.min_rival_share * most)
        return [fit for fit in fits if fit.inliers.sum() >= needed]

    def _verify(
        self, query: Query, matches: Matches, poses: list[Pose], penalty: Floats
    ) -> list[Registration]:
        landmarks = self.map.landmarks[matches.landmark]
        # Without a depth, a tile's corner fits the wrong tile too easily.
        unranged = np.isinf(landmarks.sigma) & (landmarks.commonness < RARITY.common)
        found: list[Registration] = []
        for fit in self._fits(query, matches, poses):
            apart_m = [norm(fit.pose.position - other.pose.position) for other in found]
            new = min(apart_m, default=np.inf) > SEARCH.same_place_m
            if new and len(found) < SEARCH.max_verified:
                loose = matches[unranged & (fit.squared < SEARCH.loose_sigmas**2)]
                found.append(self.register(query, fit.pose, penalty, SEARCH.exact, loose))
        return sorted(found, key=lambda registration: -registration.score)
