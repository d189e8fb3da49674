"""Search the map as hard as needed."""

from collections.abc import Callable
from dataclasses import replace

from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.guided import Query
from rigd.models.vision.localizing.index import Matches
from rigd.models.vision.localizing.scoring import Hints, Verdict, are_rivals, choose, judge
from rigd.models.vision.localizing.search import Searcher
from rigd.models.vision.localizing.wiring import alternatives, rewired, suspects, wakes_cameras

# Margins over the weight that the map asks of a fine fix.
_SURE_MARGIN, _BEYOND_DOUBT_MARGIN = 0.5, 6.0
_PLAUSIBLE_MARGIN = -5.5
# The more poses were tried, the likelier it is that a wrong one looks good.
_LAST_RESORT_PENALTY = 0.5
_CLOSE_RIVAL_GAP = 3.0
_SURE_RADIUS_M = 0.1
_MIN_SWAP_GAIN = 1.35


class Relocalizer:
    def __init__(self, landmark_map: LandmarkMap) -> None:
        self.map = landmark_map
        self.searcher = Searcher(landmark_map)

    def find(self, query: Query, hints: Hints, finer: Callable[[], Query] | None) -> Verdict | None:
        """The best pose from no guess. With a `finer` look on offer, it goes on while unsure."""
        searcher = self.searcher
        best = choose(found := self._quick(query, hints, searcher.putative(query, hints.penalty)))
        if finer is None or _settles(best):
            return best
        query = finer()
        found = self._again(found, query, hints)
        if _settles(best := choose(found)):
            return best
        matches = searcher.putative(query, hints.penalty)
        found += self._quick(query, hints, matches)
        if _settles(best := choose(found)):
            return best
        swap = best.swap if best and best.margin >= _PLAUSIBLE_MARGIN else None
        registrations = searcher.exhaustive(
            rewired(query, self.map.rig, swap), matches, hints.penalty
        )
        found += [judge(self.map, registration, hints, swap) for registration in registrations]
        best = choose(found + self._again(found, query, hints))
        return replace(best, margin=best.margin - _LAST_RESORT_PENALTY) if best else None

    def _again(self, found: list[Verdict], query: Query, hints: Hints) -> list[Verdict]:
        """The best pose, improved. So is a close rival, or the effort alone would break a tie."""
        if (best := choose(found)) is None:
            return []
        rival = choose([verdict for verdict in found if are_rivals(verdict, best)])
        improved = []
        for verdict in (best, rival):
            if verdict and verdict.merit > best.merit - _CLOSE_RIVAL_GAP:
                wired = rewired(query, self.map.rig, verdict.swap)
                registration = self.searcher.improve(verdict.registration, wired, hints.penalty)
                improved.append(judge(self.map, registration, hints, verdict.swap))
        return improved

    def _quick(self, query: Query, hints: Hints, matches: Matches) -> list[Verdict]:
        """From the index's matches, with the cables as surveyed and perhaps swapped."""
        landmark_map, searcher, penalty = self.map, self.searcher, hints.penalty
        registrations = searcher.quick(query, matches, penalty)
        if not registrations:
            return []
        first, found = (
            registrations[0],
            [judge(landmark_map, registration, hints) for registration in registrations],
        )
        swapped = [
            (swap, registration)
            for swap in suspects(landmark_map, query, matches, first.pose.position)
            for registration in searcher.quick(
                rewired(query, landmark_map.rig, swap), matches, penalty
            )
            if registration.score > _MIN_SWAP_GAIN * first.score
        ]
        if found[0].margin > _PLAUSIBLE_MARGIN:
            for swap, pose in alternatives(landmark_map.rig, first):
                registration = searcher.approach(
                    rewired(query, landmark_map.rig, swap), pose, penalty
                )
                if wakes_cameras(landmark_map, registration, first):
                    swapped.append((swap, registration))
                    found = [verdict for verdict in found if verdict.registration is not first]
        return found + [
            judge(landmark_map, registration, hints, swap) for swap, registration in swapped
        ]


def _settles(best: Verdict | None) -> bool:
    if best is None or not best.precise:
        return False
    needed = _SURE_MARGIN if best.radius95_m < _SURE_RADIUS_M else _BEYOND_DOUBT_MARGIN
    return best.margin >= needed
