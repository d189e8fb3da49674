"""The features of many keyframes, and which of them look alike."""

import numpy as np

from rigd.models.arrays import Floats
from rigd.models.vision.features.corners import Features
from rigd.models.vision.features.descriptors import Projection
from rigd.models.vision.features.rarity import commonness
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.geometry.rig import Rays, Rig
from rigd.models.vision.geometry.two_view import Candidates, find_candidates
from rigd.models.vision.mapping.settings import ALIGNMENT, KEYFRAMES

Pair = tuple[int, int]


def learn_projection(features: list[Features]) -> Projection:
    """The descriptors' short form, from a sample of them."""
    step = -(-sum(map(len, features)) // KEYFRAMES.projection_sample)
    return Projection.fit(np.vstack([found.descriptor[::step] for found in features], dtype=float))


class Matcher:
    """Features are numbered through all keyframes in turn. Each pair is matched once."""

    def __init__(self, features: list[Features], nominal: Rig) -> None:
        counts = [len(found) for found in features]
        self.nominal = nominal
        self.starts = np.concatenate([[0], np.cumsum(counts)])
        self.features = Features.join(features)
        self.commonness = commonness(self.features.descriptor, self.starts)
        self._candidates: dict[Pair, Candidates] = {}

    def features_of(self, keyframe: int) -> Features:
        return self.features[self.starts[keyframe] : self.starts[keyframe + 1]]

    def nominal_rays(self, keyframe: int) -> Rays:
        return self.nominal.rays(self.features_of(keyframe))

    def candidates(self, pair: Pair) -> Candidates:
        if pair not in self._candidates:
            a, b = pair
            first, second = self.features_of(a).descriptor, self.features_of(b).descriptor
            found = find_candidates(first, self.nominal_rays(a), second, self.nominal_rays(b))
            self._candidates[pair] = found.doubting(self._commonness(pair, found))
        return self._candidates[pair]

    def likely(self, pair: Pair) -> Candidates:
        """The candidates that are more alike than chance would make them, but not common."""
        found = self.candidates(pair)
        common = self._commonness(pair, found)
        return found[(common < RARITY.common) & (found.similarity > common + ALIGNMENT.likely_lead)]

    def _commonness(self, pair: Pair, found: Candidates) -> Floats:
        first, second = self.starts[pair[0]] + found.first, self.starts[pair[1]] + found.second
        larger: Floats = np.maximum(self.commonness[first], self.commonness[second])
        return larger
