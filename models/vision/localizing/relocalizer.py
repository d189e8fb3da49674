"""Search the map from no guess, as hard as needed."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from rigd.models.vision.features.corners import FINER, FULL_SIZE
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.scoring import Hints, Verdict, are_rivals, choose, judge
from rigd.models.vision.localizing.search import Registration, Searcher
from rigd.models.vision.localizing.settings import JUDGING


class Relocalizer:
    def __init__(self, landmark_map: LandmarkMap) -> None:
        self.map = landmark_map
        self.searcher = Searcher(landmark_map)

    def find(
        self,
        query: Query,
        hints: Hints,
        patient: bool,
        check: Callable[[Verdict], Verdict] = lambda verdict: verdict,
    ) -> Verdict | None:
        """The best pose. A patient search goes on while it is unsure.

        `check` may put a pose right, and the rig with it. It sees each pose that could be given.
        """
        found: list[Verdict] = []
        for stage, more in enumerate(self._stages(query, hints, found)):
            found += more
            best = choose(found)
            if best and (stage == 0 or _settles(best)):
                best = _checked(found, best, check)
            if not patient or (best and _settles(best)):
                return best
        if best is None:
            return None
        best = _checked(found, best, check)
        return replace(best, margin=best.margin - JUDGING.last_resort_penalty)

    def _stages(self, query: Query, hints: Hints, found: list[Verdict]) -> Iterator[list[Verdict]]:
        """Ever slower ways to more poses. The caller adds each stage's to `found`."""
        searcher, penalty = self.searcher, hints.penalty

        def judged(registrations: list[Registration]) -> list[Verdict]:
            return [judge(self.map, registration, hints) for registration in registrations]

        yield judged(searcher.quick(query, searcher.putative(query, penalty), penalty))
        yield judged(self._improved(found, hints))
        best = choose(found)
        if best and best.margin >= JUDGING.plausible_margin:
            query = best.registration.query  # with the rig as the check has left it
        query = query.with_detail(FINER)
        matches = searcher.putative(query, penalty)
        yield judged(searcher.quick(query, matches, penalty))
        harder = judged(searcher.exhaustive(query, matches, penalty))
        yield harder + judged(self._improved(found + harder, hints))
        if (best := choose(found)) and best.margin >= JUDGING.plausible_margin:
            closer = judged(self._at_full_size(found, hints))
            yield closer + judged(self._improved(found + closer, hints))

    def _improved(self, found: list[Verdict], hints: Hints) -> list[Registration]:
        """With finer corners."""
        return [
            self.searcher.improve(each, each.query.with_detail(FINER), hints.penalty)
            for each in _contenders(found)
        ]

    def _at_full_size(self, found: list[Verdict], hints: Hints) -> list[Registration]:
        """Far from every keyframe, only the smallest corners show what it saw from close by."""
        closer = []
        for each in _contenders(found):
            query = each.query.with_detail(FINER).with_detail(FULL_SIZE)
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


def _checked(found: list[Verdict], best: Verdict, check: Callable[[Verdict], Verdict]) -> Verdict:
    """The best of `found`, after its checked form has taken the place of the best one's kin."""
    for _ in range(2):  # the check may leave another place in the lead
        if best.state or (checked := check(best)) is best:
            break
        rivals = [other for other in found if are_rivals(other, best)]
        found[:] = [checked, *(other for other in rivals if are_rivals(other, checked))]
        best = choose(found) or checked
    return best


def _settles(best: Verdict) -> bool:
    tight = best.radius95_m < JUDGING.sure_radius_m
    return best.precise and best.margin >= (JUDGING.sure_margin if tight else JUDGING.beyond_doubt)
