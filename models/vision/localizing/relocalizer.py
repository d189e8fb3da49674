"""Search the map as hard as needed."""

from collections.abc import Callable
from dataclasses import replace

from rigd.models.vision.landmark_map import Atlas
from rigd.models.vision.localizing.guided import Sight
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


class Finder:
    def __init__(self, atlas: Atlas) -> None:
        self.atlas = atlas
        self.searcher = Searcher(atlas)

    def find(
        self, sight: Sight, hints: Hints, closer: Callable[[], Sight] | None
    ) -> Verdict | None:
        """The best pose from no guess. With a `closer` look on offer, it goes on while unsure."""
        searcher = self.searcher
        best = choose(found := self._quick(sight, hints, searcher.putative(sight, hints.handicap)))
        if closer is None or _settles(best):
            return best
        sight = closer()
        found = self._again(found, sight, hints)
        if _settles(best := choose(found)):
            return best
        matches = searcher.putative(sight, hints.handicap)
        found += self._quick(sight, hints, matches)
        if _settles(best := choose(found)):
            return best
        swap = best.swap if best and best.margin >= _PLAUSIBLE_MARGIN else None
        placings = searcher.thorough(rewired(sight, self.atlas.rig, swap), matches, hints.handicap)
        found += [judge(self.atlas, placing, hints, swap) for placing in placings]
        best = choose(found + self._again(found, sight, hints))
        return replace(best, margin=best.margin - _LAST_RESORT_PENALTY) if best else None

    def _again(self, found: list[Verdict], sight: Sight, hints: Hints) -> list[Verdict]:
        """The best pose, improved. So is a close rival, or the effort alone would break a tie."""
        if (best := choose(found)) is None:
            return []
        rival = choose([verdict for verdict in found if are_rivals(verdict, best)])
        improved = []
        for verdict in (best, rival):
            if verdict and verdict.merit > best.merit - _CLOSE_RIVAL_GAP:
                wired = rewired(sight, self.atlas.rig, verdict.swap)
                placing = self.searcher.improve(verdict.placing, wired, hints.handicap)
                improved.append(judge(self.atlas, placing, hints, verdict.swap))
        return improved

    def _quick(self, sight: Sight, hints: Hints, matches: Matches) -> list[Verdict]:
        """From the index's matches, with the cables as surveyed and perhaps swapped."""
        atlas, searcher, handicap = self.atlas, self.searcher, hints.handicap
        placings = searcher.quick(sight, matches, handicap)
        if not placings:
            return []
        first, found = placings[0], [judge(atlas, placing, hints) for placing in placings]
        swapped = [
            (swap, placing)
            for swap in suspects(atlas, sight, matches, first.pose.position)
            for placing in searcher.quick(rewired(sight, atlas.rig, swap), matches, handicap)
            if placing.score > _MIN_SWAP_GAIN * first.score
        ]
        if found[0].margin > _PLAUSIBLE_MARGIN:
            for swap, pose in alternatives(atlas.rig, first):
                placing = searcher.approach(rewired(sight, atlas.rig, swap), pose, handicap)
                if wakes_cameras(atlas, placing, first):
                    swapped.append((swap, placing))
                    found = [verdict for verdict in found if verdict.placing is not first]
        return found + [judge(atlas, placing, hints, swap) for swap, placing in swapped]


def _settles(best: Verdict | None) -> bool:
    if best is None or not best.precise:
        return False
    needed = _SURE_MARGIN if best.radius95_m < _SURE_RADIUS_M else _BEYOND_DOUBT_MARGIN
    return best.margin >= needed
