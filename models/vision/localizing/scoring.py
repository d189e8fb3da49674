"""Judge poses: each by its own evidence and what else is known, then one against the others."""

from dataclasses import dataclass, field, replace

import numpy as np

from rigd.models.arrays import Floats, norm, wrap
from rigd.models.estimate import Estimate
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.evidence import Evidence, weigh
from rigd.models.vision.localizing.search import Registration
from rigd.models.vision.localizing.wiring import Swap

# Similarity that a keyframe's matches lose for each factor e by which its mark is less believed.
STEERING = 0.01

_MAX_FINE_RADIUS_M, _MIN_RANGED = 0.3, 12
_RIVAL_APART_M, _RIVAL_TURN = 0.4, 0.2
# A rival this close behind rules out a fine fix, however well both fit.
_TIE_GAP = 0.7
# One that would be fine itself, with nearly as many matches, does so from further behind.
_TWIN_GAP, _TWIN_SHARE = 3.5, 0.6
_CLOSE_RIVAL_SHARE = 0.8
_SWAP_PENALTY = 0.5
# Wi-Fi starts to object at this share of its own radius.
_RADIO_SLACK, _RADIO_PENALTY, _MAX_RADIO_PENALTY = 0.7, 3.0, 7.0
_MAX_RADIO_CONSENT = 1.5
_LEAST_BELIEF, _BELIEF_WEIGHT = 0.02, 0.4


@dataclass(frozen=True)
class Hints:
    """What is known besides the pose at hand."""

    penalty: Floats  # what each keyframe's matches lose in similarity
    radio: Estimate = field(default_factory=Estimate)  # Wi-Fi's own fix


@dataclass(frozen=True)
class Verdict:
    registration: Registration
    evidence: Evidence
    believed: float  # the logarithm of the networks' belief around it, as a share of the highest
    margin: float  # of all the evidence over what the map asks of a fine fix
    radius95_m: float
    swap: Swap | None = None
    heading_known: bool = True

    @property
    def precise(self) -> bool:
        return self.radius95_m <= _MAX_FINE_RADIUS_M and self.evidence.ranged >= _MIN_RANGED

    @property
    def fine(self) -> bool:
        return self.margin >= 0 and self.precise

    @property
    def merit(self) -> float:
        """For choosing between places. The networks always name one, so they prove nothing."""
        return self.margin + _BELIEF_WEIGHT * self.believed


def judge(
    landmark_map: LandmarkMap, registration: Registration, hints: Hints, swap: Swap | None = None
) -> Verdict:
    """The verdict on one pose, were there no other."""
    evidence = weigh(landmark_map, registration)
    believed = _believed(landmark_map, registration, hints)
    margin = evidence.weight - landmark_map.constants.fine_weight
    margin += _by_radio(landmark_map, registration, hints.radio) - _SWAP_PENALTY * bool(swap)
    return Verdict(registration, evidence, believed, float(margin), evidence.radius95_m, swap)


def _believed(landmark_map: LandmarkMap, registration: Registration, hints: Hints) -> float:
    distance = norm(landmark_map.keyframes.position - registration.pose.position)
    share = np.exp(-hints.penalty / STEERING - 0.5 * (distance - distance.min()) ** 2).max()
    return float(np.log(share + _LEAST_BELIEF))


def _by_radio(landmark_map: LandmarkMap, registration: Registration, radio: Estimate) -> float:
    """Wi-Fi's word. Its consent counts by how few of the surveyed places would have had it."""
    if not radio.xy or not radio.radius95_m:
        return 0.0
    places = np.vstack([registration.pose.position, landmark_map.keyframes.position])[:, :2]
    astray = norm(places - radio.xy) / radio.radius95_m
    penalty = np.clip(_RADIO_PENALTY * (astray - _RADIO_SLACK), 0, _MAX_RADIO_PENALTY)
    return float(min(-np.log(np.exp(-penalty).mean()), _MAX_RADIO_CONSENT) - penalty[0])


def choose(found: list[Verdict]) -> Verdict | None:
    """The best of them, with the doubt that the others cast on it."""
    if not found:
        return None
    leader = max(found, key=lambda verdict: verdict.merit)
    # The evidence chooses the place; within it, the most matches mean the most exact pose.
    best = max(
        (v for v in found if v.swap == leader.swap and _same_place(v, leader)),
        key=lambda verdict: verdict.registration.score,
    )
    # Of many tries at one place, the luckiest overstates the evidence.
    best = replace(best, margin=(best.margin + leader.margin) / 2)
    for other in found:
        apart = _apart_m(other, best)
        share = min(other.registration.score / max(best.registration.score, 1e-9), 1)
        if are_rivals(other, best):
            gap = _TWIN_GAP if share > _TWIN_SHARE and other.fine else _TIE_GAP
            if other is not leader and leader.merit - other.merit < gap:
                best = replace(best, margin=min(best.margin, -0.1))
        elif share > _CLOSE_RIVAL_SHARE:
            known = best.heading_known and not (_turned(other, best) and share > 0.95)
            best = replace(best, radius95_m=max(best.radius95_m, apart), heading_known=known)
    return best


def are_rivals(a: Verdict, b: Verdict) -> bool:
    return _apart_m(a, b) > _RIVAL_APART_M


def _apart_m(a: Verdict, b: Verdict) -> float:
    return float(norm(a.registration.pose.position - b.registration.pose.position))


def _turned(a: Verdict, b: Verdict) -> bool:
    return bool(abs(wrap(a.registration.pose.heading - b.registration.pose.heading)) > _RIVAL_TURN)


def _same_place(a: Verdict, b: Verdict) -> bool:
    return not are_rivals(a, b) and not _turned(a, b)
