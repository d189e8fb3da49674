"""Follow the rig from one observation to the next."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, norm, wrap
from rigd.models.estimate import Estimate
from rigd.models.locator import Attempt, Locator
from rigd.models.observation import Observation, Views
from rigd.models.tracking.kalman import Motion
from rigd.models.vision.localizing.flow import Carried
from rigd.models.vision.localizing.pose import Pose
from rigd.models.vision.localizing.scoring import Verdict

_MEMORY_S = 1.0
_TOP_SPEED_M_S, _LEAST_REACH_M = 2.0, 0.2
# Margins of evidence. Above the first, a followed pose needs no second opinion; down to the
# second, having been there a moment ago makes up for what is missing.
_SURE_MARGIN, _LEAST_MARGIN = 2.0, -3.5
_SUDDEN_DROP = 3.0
_SECOND_OPINION_EVERY_S = 0.5
_PATIENT_SEARCH_EVERY_S = 2.0
_CHANGED_FOR_S = 1.5
_MOST_STEPS_CARRIED = 5


@dataclass(frozen=True)
class _Track:
    motion: Motion
    verdict: Verdict

    def guess(self, time_s: float) -> Pose:
        x, y, heading = self.motion.predict(time_s)
        pose = self.verdict.registration.pose
        shift = [x - pose.position[0], y - pose.position[1], 0]
        return pose.moved(np.array([0, 0, heading - pose.heading, *shift]))

    def reach_m(self, time_s: float) -> float:
        return _LEAST_REACH_M + _TOP_SPEED_M_S * (time_s - self.motion.time_s)

    def leads_to(self, time_s: float, xy: Floats) -> bool:
        return bool(norm(xy - self.motion.value[:2]) <= self.reach_m(time_s))


class Tracker:
    """Every answer rests on the observation at hand; the past only says where to look first."""

    def __init__(self, locator: Locator) -> None:
        self._locator = locator
        self._forget()

    def _forget(self) -> None:
        self._track: _Track | None = None
        self._carried: Carried | Views | None = None  # what the track's pose was seen in
        self._latest_s = self._searched_s = self._patient_s = -np.inf
        self._changed_since_s: float | None = None
        self._missed = False  # by the last search; a patient one is too slow to be the first resort

    def update(self, time_s: float, observation: Observation) -> Estimate:
        if time_s < self._latest_s:
            self._forget()
        self._latest_s = time_s
        if self._track and time_s - self._track.motion.time_s > _MEMORY_S:
            self._track = self._changed_since_s = None
        if estimate := self._carry(time_s, observation):
            return estimate
        estimate = self._match(time_s, observation)
        matched = self._track and self._track.motion.time_s == time_s
        self._carried = observation.views if matched else None
        return estimate

    def _carry(self, time_s: float, observation: Observation) -> Estimate | None:
        """A few cheap steps from a pose that was beyond doubt."""
        track, carried = self._track, self._carried
        if not track or carried is None or not _is_sure(track.verdict):
            return None
        if isinstance(carried, Carried) and carried.steps >= _MOST_STEPS_CARRIED:
            return None
        found = self._locator.carry(observation, track.guess(time_s), track.verdict, carried)
        if not found or not (verdict := found[0].verdict) or not _is_sure(verdict):
            return None
        if not track.leads_to(time_s, verdict.registration.pose.position[:2]):
            return None
        self._carried = found[1]
        return self._accept(time_s, found[0].estimate, verdict)

    def _match(self, time_s: float, observation: Observation) -> Estimate:
        """Against the map: near the predicted pose, and from cold where that leaves doubt."""
        followed = self._follow(time_s, observation)
        if followed and followed.verdict and not self._wants_search(time_s, followed.verdict):
            return self._accept(time_s, followed.estimate, followed.verdict)
        searched = self._search(time_s, observation, lost=self._missed)
        self._missed = followed is None and not (searched.verdict and searched.verdict.fine)
        if followed and followed.verdict and self._holds(followed.verdict, searched.verdict):
            return self._accept(time_s, followed.estimate, followed.verdict)
        if searched.verdict and searched.verdict.fine:
            return self._accept(time_s, searched.estimate, searched.verdict)
        return self._coast(time_s, searched)

    def _follow(self, time_s: float, observation: Observation) -> Attempt | None:
        """The pose near the predicted one, if there is a passable one."""
        if self._track is None:
            return None
        attempt = self._locator.follow(observation, self._track.guess(time_s), self._track.verdict)
        verdict = attempt.verdict if attempt else None
        if not verdict or not verdict.precise or verdict.margin < _LEAST_MARGIN:
            return None
        return (
            attempt
            if self._track.leads_to(time_s, verdict.registration.pose.position[:2])
            else None
        )

    def _dropped(self, verdict: Verdict) -> bool:
        before = self._track.verdict.margin if self._track else np.inf
        return verdict.margin < min(before - _SUDDEN_DROP, _SURE_MARGIN)

    def _wants_search(self, time_s: float, followed: Verdict) -> bool:
        due = time_s - self._searched_s >= _SECOND_OPINION_EVERY_S
        return self._dropped(followed) or (due and followed.margin < _SURE_MARGIN)

    def _search(self, time_s: float, observation: Observation, lost: bool) -> Attempt:
        patient = lost and time_s - self._patient_s >= _PATIENT_SEARCH_EVERY_S
        attempt = self._locator.search(observation, patient)
        self._searched_s = time_s
        if patient and attempt.verdict and not attempt.verdict.fine:
            self._patient_s = time_s
        return attempt

    def _holds(self, followed: Verdict, searched: Verdict | None) -> bool:
        """Whether the followed pose stands. Set down two tiles away, the floor still fits."""
        if searched and searched.fine:
            return False
        if self._dropped(followed) and followed.evidence.changed:
            return False
        return searched is None or searched.margin < followed.margin or _agree(followed, searched)

    def _accept(self, time_s: float, estimate: Estimate, verdict: Verdict) -> Estimate:
        pose = verdict.registration.pose
        measured = np.array([*pose.position[:2], pose.heading])
        if self._track and self._track.leads_to(time_s, measured[:2]):
            motion = self._track.motion.update(time_s, measured)
        else:
            motion, self._changed_since_s = Motion.start(time_s, measured), None
        self._track, self._missed = _Track(motion, verdict), False
        x, y, heading = motion.value.tolist()
        return replace(
            estimate,
            xy=(x, y),
            heading_deg=float(np.degrees(wrap(heading))) if verdict.heading_known else None,
            radius95_m=float(np.hypot(verdict.radius95_m, norm(motion.value[:2] - measured[:2]))),
            warnings=estimate.warnings + self._changes(time_s, verdict, (x, y)),
        )

    def _changes(self, time_s: float, verdict: Verdict, xy: tuple[float, float]) -> tuple[str, ...]:
        """A warning once landmarks have stayed away for longer than someone takes to walk past."""
        if not verdict.evidence.changed:
            self._changed_since_s = None
            return ()
        if self._changed_since_s is None:
            self._changed_since_s = time_s
        if time_s - self._changed_since_s < _CHANGED_FOR_S:
            return ()
        mark = self._locator.nearest_mark(xy)
        return (f"the place near mark {mark} no longer matches its survey: record that mark again",)

    def _coast(self, time_s: float, searched: Attempt) -> Estimate:
        """Through a moment's blur, the rig is where it was heading, if the networks allow that."""
        estimate, track = searched.estimate, self._track
        if not track or estimate.xy is None or not estimate.used_cameras or searched.unrecognised:
            return estimate
        xy, reach_m = track.motion.predict(time_s)[:2], track.reach_m(time_s)
        radius_m = estimate.radius95_m or 0.0
        if reach_m >= radius_m or norm(xy - estimate.xy) > radius_m:
            return estimate
        return replace(estimate, xy=(float(xy[0]), float(xy[1])), radius95_m=reach_m)


def _is_sure(verdict: Verdict) -> bool:
    return verdict.precise and verdict.margin >= _SURE_MARGIN and not verdict.evidence.changed


def _agree(a: Verdict, b: Verdict) -> bool:
    return bool(norm(a.registration.pose.position - b.registration.pose.position) < _LEAST_REACH_M)
