"""Search the map as hard as needed, and judge what was found."""

from dataclasses import dataclass, replace

from rigd.models.estimate import Estimate
from rigd.models.landmarks.arrays import Floats, norm, wrap
from rigd.models.landmarks.atlas import Atlas
from rigd.models.landmarks.evidence import Evidence, weigh
from rigd.models.landmarks.guided import Sight
from rigd.models.landmarks.index import Matches
from rigd.models.landmarks.search import Placing, Searcher
from rigd.models.landmarks.wiring import Swap, alternatives, rewired, suspects

MAX_FINE_RADIUS_M = 0.3
_MIN_RANGED = 12
# Margins over the weight that the map asks of a fine fix.
_SURE_MARGIN, _BEYOND_DOUBT_MARGIN = 1.5, 6.0
_PLAUSIBLE_MARGIN = -5.5
_MARGIN_PER_M = 1.5
RIVAL_APART_M, _RIVAL_TURN = 0.4, 0.2
_RIVAL_PENALTY = 0.4  # from tools/fit_evidence.py
# A rival this close behind rules out a fine fix, however well both fit.
_TWIN_GAP = 0.7
_CLOSE_RIVAL_SHARE = 0.8
_SWAP_PENALTY, _MIN_SWAP_GAIN = 0.5, 1.35
# Wi-Fi starts to object at this share of its own radius.
_RADIO_SLACK, _RADIO_PENALTY, _MAX_RADIO_PENALTY = 0.7, 3.0, 7.0
_BELIEF_PULL = 30.0


@dataclass(frozen=True)
class Verdict:
    placing: Placing
    evidence: Evidence
    margin: float  # of all the evidence over what the map asks of a fine fix
    radius95_m: float
    swap: Swap | None = None
    heading_known: bool = True

    @property
    def precise(self) -> bool:
        return self.radius95_m <= MAX_FINE_RADIUS_M and self.evidence.ranged >= _MIN_RANGED

    @property
    def fine(self) -> bool:
        return self.margin >= 0 and self.precise

    def improves_on(self, coarse: Estimate) -> bool:
        """Whether this is the better guess. The farther from `coarse`, the more it needs."""
        if coarse.xy is None:
            return False
        apart_m = float(norm(self.placing.pose.position[:2] - coarse.xy))
        return self.margin - _MARGIN_PER_M * apart_m >= _PLAUSIBLE_MARGIN


def _same_place(a: Verdict, b: Verdict) -> bool:
    first, second = a.placing.pose, b.placing.pose
    turned = abs(wrap(first.heading - second.heading)) > _RIVAL_TURN
    return bool(norm(first.position - second.position) <= RIVAL_APART_M and not turned)


class Finder:
    """`handicap` is what each station's matches lose in similarity; `radio` is Wi-Fi's own fix."""

    def __init__(self, atlas: Atlas) -> None:
        self.atlas = atlas
        self.searcher = Searcher(atlas)

    def find(
        self, sight: Sight, handicap: Floats, radio: Estimate, patient: bool
    ) -> Verdict | None:
        """The best pose from no guess. A patient search goes on if the quick one is unsure."""
        matches = self.searcher.putative(sight, handicap)
        placings = self.searcher.quick(sight, matches, handicap)
        found = [self.judge(placing, radio) for placing in placings]
        if placings:
            found += self._swapped(found[0], matches, handicap, radio)
        best = self._choose(found, handicap)
        if patient and not (best and self._settles(best, matches)):
            swap = best.swap if best and best.margin >= _PLAUSIBLE_MARGIN else None
            sight = rewired(sight, self.atlas.rig, swap) if swap else sight
            placings = self.searcher.thorough(sight, matches, handicap)
            best = self._choose(found + [self.judge(p, radio, swap) for p in placings], handicap)
        return best

    def _swapped(
        self, first: Verdict, matches: Matches, handicap: Floats, radio: Estimate
    ) -> list[Verdict]:
        """The poses that fit clearly better if two cables have changed places."""
        unswapped = first.placing
        sight, rig, searcher = unswapped.sight, self.atlas.rig, self.searcher
        found = [
            (swap, placing)
            for swap in suspects(self.atlas, sight, matches, unswapped.pose.position)
            for placing in searcher.quick(rewired(sight, rig, swap), matches, handicap)
        ]
        if _PLAUSIBLE_MARGIN < first.margin < _BEYOND_DOUBT_MARGIN:
            for swap, pose in alternatives(rig, unswapped):
                found.append((swap, searcher.approach(rewired(sight, rig, swap), pose, handicap)))
        needed = _MIN_SWAP_GAIN * unswapped.score
        return [
            self.judge(placing, radio, swap) for swap, placing in found if placing.score > needed
        ]

    def judge(self, placing: Placing, radio: Estimate, swap: Swap | None = None) -> Verdict:
        """The verdict on one pose, were there no other."""
        evidence = weigh(self.atlas, placing)
        margin = evidence.weight - float(self.atlas.constants.fine_weight)
        if radio.xy and radio.radius95_m:
            astray = float(norm(placing.pose.position[:2] - radio.xy)) / radio.radius95_m
            margin -= min(_RADIO_PENALTY * max(astray - _RADIO_SLACK, 0), _MAX_RADIO_PENALTY)
        margin -= _SWAP_PENALTY if swap else 0
        return Verdict(placing, evidence, float(margin), evidence.radius95_m, swap)

    def _settles(self, best: Verdict, matches: Matches) -> bool:
        """A sure pose, and one that explains the station whose pictures are most like these."""
        favourite = self.searcher.votes(matches).argmax()
        explains = favourite in self.atlas.landmarks.station[best.placing.inliers.landmark]
        return best.precise and best.margin >= (_SURE_MARGIN if explains else _BEYOND_DOUBT_MARGIN)

    def _choose(self, found: list[Verdict], handicap: Floats) -> Verdict | None:
        """The best of them, with the doubt that the others cast on it."""

        def merit(verdict: Verdict) -> float:
            nearest = norm(self.atlas.places.position - verdict.placing.pose.position).argmin()
            return verdict.margin - _BELIEF_PULL * min(float(handicap[nearest]), 0.1)

        if not found:
            return None
        leader = max(found, key=merit)
        # The evidence chooses the place; within it, the most matches mean the most exact pose.
        best = max(
            (v for v in found if v.swap == leader.swap and _same_place(v, leader)),
            key=lambda verdict: verdict.placing.score,
        )
        best = replace(best, margin=leader.margin)
        pose, doubt = best.placing.pose, 0.0
        for other in found:
            apart = float(norm(other.placing.pose.position - pose.position))
            share = min(other.placing.score / max(best.placing.score, 1e-9), 1)
            if apart > RIVAL_APART_M:
                doubt = max(doubt, _RIVAL_PENALTY * share)
                if merit(leader) - merit(other) < _TWIN_GAP:
                    doubt = max(doubt, best.margin + 0.1)
            elif share > _CLOSE_RIVAL_SHARE:
                turned = abs(wrap(other.placing.pose.heading - pose.heading)) > _RIVAL_TURN
                known = best.heading_known and not (turned and share > 0.95)
                best = replace(best, radius95_m=max(best.radius95_m, apart), heading_known=known)
        return replace(best, margin=best.margin - doubt)
