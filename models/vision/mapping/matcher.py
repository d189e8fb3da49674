"""The features of many keyframes, and which of them look alike."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rigd.models.arrays import Floats
from rigd.models.vision.features.corners import Features
from rigd.models.vision.features.descriptors import Projection, pack, unpack
from rigd.models.vision.features.rarity import commonness
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.geometry.two_view import Candidates, find_candidates
from rigd.models.vision.mapping.settings import ALIGNMENT, KEYFRAMES

Pair = tuple[int, int]


def learn_projection(features: list[Features]) -> Projection:
    """The descriptors' short form, from a sample of them."""
    step = -(-sum(map(len, features)) // KEYFRAMES.projection_sample)
    return Projection.fit(np.vstack([found.descriptor[::step] for found in features], dtype=float))


class Matcher:
    """Features are numbered through all keyframes in turn. Each pair is matched once."""

    def __init__(self, features: Iterable[Features], nominal: Rig) -> None:
        corners, packed = [], []
        for found in features:
            corners.append(replace(found, descriptor=np.zeros((len(found), 0))))
            packed.append(pack(found.descriptor))
        self.nominal = nominal
        self.starts = np.cumsum([0, *map(len, corners)])
        # Unpacked, a long walk's descriptors would take most of the memory.
        self.corners, self.packed = Features.join(corners), np.concatenate(packed)
        self.commonness = commonness(self.packed, self.starts)
        self._candidates: dict[Pair, Candidates] = {}

    def features_of(self, keyframe: int) -> Features:
        rows = slice(*self.starts[keyframe : keyframe + 2])
        return replace(self.corners[rows], descriptor=unpack(self.packed[rows]))

    def corners_of(self, keyframe: int) -> Features:
        """Without descriptors."""
        return self.corners[slice(*self.starts[keyframe : keyframe + 2])]

    def ends(self, pair: Pair, matches: Candidates) -> tuple[Features, Features]:
        """The corners that these matches join, without descriptors."""
        return self.corners_of(pair[0])[matches.first], self.corners_of(pair[1])[matches.second]

    def candidates(self, pair: Pair) -> Candidates:
        if pair not in self._candidates:
            a, b = map(self.features_of, pair)
            rays = self.nominal.rays
            found = find_candidates(a.descriptor, rays(a), b.descriptor, rays(b))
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
