"""Judge poses: each by its own evidence and what else is known, then one against the others."""

from dataclasses import dataclass, field, replace

import numpy as np

from rigd.models.arrays import Floats, norm, wrap
from rigd.models.estimate import Estimate
from rigd.models.vision.geometry.state import State
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.evidence import Evidence, weigh
from rigd.models.vision.localizing.search import Registration
from rigd.models.vision.localizing.settings import JUDGING
from rigd.models.vision.localizing.uncertainty import covariance_of, radius95_m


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
    by_radio: float  # Wi-Fi's part in the margin
    margin: float  # of all the evidence over what the map asks of a fine fix
    covariance: Floats  # (3, 3) of x, y and heading, if the place is right
    state: State | None = None  # once the rig has been fitted along with the pose
    fault_chance: float = 0.0  # that the rig was not as believed
    stale: tuple[int, ...] = ()  # cameras that show another place
    disputed: bool = False  # they are as many as the others
    rivals: tuple["Verdict", ...] = ()  # other places, the likeliest first

    @property
    def radius95_m(self) -> float:
        return radius95_m(self.covariance)

    @property
    def precise(self) -> bool:
        tight = self.radius95_m <= JUDGING.max_fine_radius_m
        return tight and self.evidence.anchors >= JUDGING.min_anchors

    @property
    def heading_known(self) -> bool:
        return bool(self.covariance[2, 2] <= JUDGING.max_heading_sigma_rad**2)

    @property
    def fine(self) -> bool:
        return self.margin >= 0 and self.precise

    @property
    def faulty(self) -> bool:
        """Whether the rig was more likely than not otherwise than believed."""
        return self.fault_chance > 0.5

    @property
    def merit(self) -> float:
        """For choosing between places. The networks always name one, so they prove nothing."""
        return self.margin + JUDGING.belief_weight * self.believed

    def reaching(self, other: "Verdict") -> "Verdict":
        """Widened, as the other pose is about as likely."""
        apart = _apart(self, other)
        return replace(self, covariance=self.covariance + np.outer(apart, apart) / 3)


def judge(
    landmark_map: LandmarkMap, registration: Registration, hints: Hints, stale: tuple[int, ...] = ()
) -> Verdict:
    """The verdict on one pose, were there no other. `stale` cameras have no say."""
    evidence = weigh(landmark_map, registration, stale)
    believed = _believed(landmark_map, registration, hints)
    by_radio = _by_radio(landmark_map, registration, hints.radio)
    margin = float(evidence.weight - landmark_map.constants.fine_weight + by_radio)
    covariance = covariance_of(landmark_map, registration)
    return Verdict(registration, evidence, believed, by_radio, margin, covariance)


def believing(landmark_map: LandmarkMap, verdict: Verdict, hints: Hints) -> Verdict:
    """With the networks' belief in its place taken from these hints."""
    return replace(verdict, believed=_believed(landmark_map, verdict.registration, hints))


def _believed(landmark_map: LandmarkMap, registration: Registration, hints: Hints) -> float:
    distance = norm(landmark_map.keyframes.position - registration.pose.position)
    share = np.exp(-hints.penalty / JUDGING.steering - 0.5 * (distance - distance.min()) ** 2).max()
    return float(np.log(share + JUDGING.least_belief))


def _by_radio(landmark_map: LandmarkMap, registration: Registration, radio: Estimate) -> float:
    """Wi-Fi's word. Its consent counts by how few of the surveyed places would have had it."""
    if not radio.xy or not radio.radius95_m:
        return 0.0
    places = np.vstack([registration.pose.position, landmark_map.keyframes.position])[:, :2]
    astray = norm(places - radio.xy) / radio.radius95_m - JUDGING.radio_slack
    objection = np.clip(JUDGING.radio_objection * astray, 0, JUDGING.max_radio_objection)
    consent = min(-np.log(np.exp(-objection).mean()), JUDGING.max_radio_consent)
    return float(consent - objection[0])


def choose(found: list[Verdict]) -> Verdict | None:
    """The best of them, with the doubt that the others cast on it."""
    if len(found) < 2:
        return replace(found[0], rivals=()) if found else None
    leader, *others = ranked = sorted(found, key=lambda verdict: -verdict.merit)
    # The evidence chooses the place; within it, the most matches mean the most exact pose.
    best = max(
        (verdict for verdict in ranked if are_alike(verdict, leader)),
        key=lambda verdict: verdict.registration.score,
    )
    # Of many tries at one place, the luckiest overstates the evidence.
    best, rivals = replace(best, margin=(best.margin + leader.margin) / 2), list[Verdict]()
    for other in others:
        share = other.registration.score_per_corner / max(best.registration.score_per_corner, 1e-9)
        if not are_rivals(other, best):
            best = best.reaching(other) if share > JUDGING.close_rival_share else best
        elif all(are_rivals(other, rival) for rival in rivals):
            rivals.append(other)
            twin = share > JUDGING.twin_share and other.fine
            if leader.merit - other.merit < (JUDGING.twin_gap if twin else JUDGING.tie_gap):
                best = replace(best, margin=min(best.margin, -0.1))
    return replace(best, rivals=tuple(rivals))


def are_rivals(a: Verdict, b: Verdict, apart_m: float = JUDGING.rival_apart_m) -> bool:
    return bool(norm(_apart(a, b)[:2]) > apart_m)


def are_alike(a: Verdict, b: Verdict) -> bool:
    return not are_rivals(a, b) and abs(_apart(a, b)[2]) < JUDGING.rival_turn_rad


def _apart(a: Verdict, b: Verdict) -> Floats:
    first, second = a.registration.pose, b.registration.pose
    return np.append((second.position - first.position)[:2], wrap(second.heading - first.heading))
