"""Search the map from no guess, as hard as needed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import TypeGuard

import numpy as np

from rigd.models.vision.features.corners import FINER, FULL_SIZE, Detail
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.scoring import Hints, Verdict, are_rivals, choose, judge
from rigd.models.vision.localizing.search import Registration, Searcher
from rigd.models.vision.localizing.settings import JUDGING

# It may put a pose right, and the rig with it. It sees each pose that could be given.
Check = Callable[[Verdict], Verdict]


def _as_it_is(verdict: Verdict) -> Verdict:
    return verdict


class Relocalizer:
    def __init__(self, landmark_map: LandmarkMap) -> None:
        self.map = landmark_map
        self.searcher = Searcher(landmark_map)

    def glance(self, query: Query, hints: Hints, check: Check = _as_it_is) -> list[Verdict]:
        """The poses that the index gives at once."""
        matches = self.searcher.putative(query, hints.penalty)
        found = self._judged(self.searcher.quick(query, matches, hints.penalty), hints)
        if best := choose(found):
            _checked(found, best, check)
        return found

    def persist(
        self, query: Query, hints: Hints, found: list[Verdict], check: Check = _as_it_is
    ) -> Verdict | None:
        """The best pose, after going on from what a glance `found` for as long as it is unsure."""
        found = list(found)
        for more, luck in chain([([], 0.0)], self._stages(query, hints, found)):
            found += self._judged(more, hints)
            if (best := _promising(found)) and settles(
                best := _doubted(_checked(found, best, check), luck)
            ):
                return best
        if (best := choose(found)) is None:
            return None
        return _doubted(_checked(found, best, check), max(luck, JUDGING.unsettled_luck))

    def find(self, query: Query, hints: Hints, patient: bool) -> Verdict | None:
        """The best pose of a sound rig."""
        found = self.glance(query, hints)
        return self.persist(query, hints, found) if patient else choose(found)

    def _judged(self, registrations: list[Registration], hints: Hints) -> list[Verdict]:
        return [judge(self.map, registration, hints) for registration in registrations]

    def _stages(
        self, query: Query, hints: Hints, found: list[Verdict]
    ) -> Iterator[tuple[list[Registration], float]]:
        """Ever slower ways to more poses, which the caller adds to `found`; and the luck so far."""
        searcher, penalty, luck = self.searcher, hints.penalty, 0.0
        best = choose(found)
        # On a changed rig, one camera may be all that speaks for the right pose.
        if _promising(found) or (best and best.evidence.matches.max() >= JUDGING.lone_matches):
            yield self._improved(found, hints), luck
        faulty = (best := choose(found)) and best.faulty
        if _promising(found, JUDGING.faulty_miss_margin if faulty else JUDGING.narrow_miss_margin):
            yield self._compared(found, hints, FINER), luck
        if searcher.is_thin(np.exp(-penalty / JUDGING.steering)) and not _promising(found, 0.0):
            query, luck = query.with_detail(FINER), JUDGING.exhaustive_luck
            matches = searcher.putative(query, penalty)
            yield searcher.quick(query, matches, penalty), luck
            yield searcher.exhaustive(query, matches, penalty), luck
            yield self._improved(found, hints), luck
        if (best := _promising(found, luck)) and best.radius95_m > JUDGING.sure_radius_m:
            # Far from every keyframe, only the smallest corners show what it saw from close by.
            yield self._compared(found, hints, FULL_SIZE), luck

    def _improved(self, found: list[Verdict], hints: Hints) -> list[Registration]:
        """With finer corners."""
        return [
            self.searcher.improve(each, each.query.with_detail(FINER), hints.penalty)
            for each in _contenders(found)
        ]

    def _compared(self, found: list[Verdict], hints: Hints, detail: Detail) -> list[Registration]:
        """With all that the nearest keyframes saw."""
        closer = []
        for each in _contenders(found):
            query = each.query.with_detail(FINER).with_detail(detail)
            closer += self.searcher.around(query, each.pose, hints.penalty)
        return closer


def _contenders(found: list[Verdict]) -> list[Registration]:
    """The best pose and a close rival. Both get the same effort, or effort would break a tie."""
    if (best := choose(found)) is None:
        return []
    rival = choose([verdict for verdict in found if are_rivals(verdict, best)])
    return [
        verdict.registration
        for verdict in (best, rival)
        if verdict and verdict.merit > best.merit - JUDGING.close_rival_gap
    ]


def _checked(found: list[Verdict], best: Verdict, check: Check) -> Verdict:
    """The best of `found`, after its checked form has taken the place of the best one's kin."""
    for _ in range(2):  # the check may leave another place in the lead
        if best.state or (checked := check(best)) is best:
            break
        rivals = [other for other in found if are_rivals(other, best)]
        found[:] = [checked, *(other for other in rivals if are_rivals(other, checked))]
        best = choose(found) or checked
    return best


def _doubted(verdict: Verdict, luck: float) -> Verdict:
    return replace(verdict, margin=verdict.margin - luck)


def _promising(found: list[Verdict], margin: float = JUDGING.promising_margin) -> Verdict | None:
    best = choose(found)
    return best if best and best.margin >= margin else None


def settles(best: Verdict | None) -> TypeGuard[Verdict]:
    """Whether more searching would be in vain."""
    if best is None or not best.precise:
        # More matches would let one pair of cameras drown the other.
        return bool(best and best.disputed and len(best.stale) > 1)
    tight = best.radius95_m < JUDGING.sure_radius_m
    # Luck does not come from all sides at once.
    all_round = np.sum(best.evidence.matches >= JUDGING.side_matches) >= JUDGING.sides
    return best.margin >= (JUDGING.sure_margin * (not all_round) if tight else JUDGING.beyond_doubt)
