"""Match standing takes pair by pair, so that one that is redone changes no other pair."""

from dataclasses import replace

import numpy as np

from rigd.models.arrays import dot
from rigd.models.memo import Memo
from rigd.models.vision.features.descriptors import Projection, unpack
from rigd.models.vision.geometry.settings import TWO_VIEW
from rigd.models.vision.geometry.two_view import Candidates, find_candidates
from rigd.models.vision.mapping.carried import Carried
from rigd.models.vision.mapping.keyframes import Takes
from rigd.models.vision.mapping.matcher import Matcher, Pair, learn_projection


class TakeMatches:
    """The survey's projection depends on every take, so a pair uses that of its richer one."""

    def __init__(self, takes: Takes, memo: Memo) -> None:
        self.takes, self._memo = takes, memo
        self._rig = repr([column.tolist() for column in vars(takes.nominal).values()])
        self._projections: dict[int, Projection] = {}

    def __call__(self, pair: Pair) -> Candidates:
        inputs = f"matches {[self.takes.digests[end] for end in pair]} {self._rig}"
        return Candidates(**self._memo(inputs, lambda: vars(self._matched(pair))))

    def _matched(self, pair: Pair) -> Candidates:
        features, rays = self.takes.features, self.takes.nominal.rays
        richer = max(pair, key=lambda end: len(features[end]))
        if len(features[richer]) < 2:
            return Candidates(*np.zeros((2, 0), np.int32), *np.zeros((2, 0), np.float32))
        if richer not in self._projections:
            self._projections[richer] = learn_projection([features[richer]])
        a, b = (self._projections[richer](features[end]) for end in pair)
        return find_candidates(a.descriptor, rays(a), b.descriptor, rays(b))


class TakeMatcher(Matcher):
    """Those matches, less what is carried, and as alike as the survey's projection has them."""

    def __init__(self, matches: TakeMatches, projection: Projection, carried: Carried) -> None:
        takes, self._matches = matches.takes, matches
        spared = [carried.spares(found) for found in takes.features]
        both = zip(takes.features, spared, strict=True)
        super().__init__((projection(found[rows]) for found, rows in both), takes.nominal)
        self._row = [np.where(rows, np.cumsum(rows, dtype=np.int32) - 1, -1) for rows in spared]

    def _alike(self, pair: Pair) -> Candidates:
        (a, b), found = pair, self._matches(pair)
        found = replace(found, first=self._row[a][found.first], second=self._row[b][found.second])
        found = found[(found.first >= 0) & (found.second >= 0)]
        ends = self.starts[a] + found.first, self.starts[b] + found.second
        similarity = dot(*(unpack(self.packed.take(rows, 0)) for rows in ends))
        return replace(found, similarity=similarity)[similarity >= TWO_VIEW.min_similarity]
