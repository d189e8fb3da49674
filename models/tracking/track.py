"""One place that the rig may be at, followed from frame set to frame set."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rigd.models.tracking.flow import Carried
from rigd.models.tracking.motion import arriving_from, new_views, predict, prior_for, within_reach
from rigd.models.tracking.settings import FLOW, TRACKS
from rigd.models.vision.calibrating.cross_check import CrossCheck, dissenters, supporters
from rigd.models.vision.calibrating.linearization import Linearization
from rigd.models.vision.calibrating.settings import CROSS_CHECK
from rigd.models.vision.calibrating.update import update
from rigd.models.vision.features.corners import FINER, TRACKING
from rigd.models.vision.geometry.rig import Motion
from rigd.models.vision.geometry.state import PLANAR, State
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.query import Pictures
from rigd.models.vision.localizing.refinement import refine
from rigd.models.vision.localizing.scoring import Verdict
from rigd.models.vision.localizing.settings import JUDGING


@dataclass(frozen=True)
class Track:
    time_s: float  # when it was last seen
    verdict: Verdict  # on that view alone
    margin: float  # of all its views
    state: State
    examined_s: float
    suspected_s: float  # when its cameras were first found otherwise than learned, lately
    carried: Carried | None = None

    @classmethod
    def start(cls, time_s: float, verdict: Verdict, before: "Track | None") -> Self:
        """From a search. If the rig could have come from `before`, that gives its speed."""
        registration = verdict.registration
        state = verdict.state or registration.query.made_from.state.anywhere_near(registration.pose)
        if before and time_s > before.time_s and before.may_reach(time_s, verdict):
            state = arriving_from(before.state.pose, time_s - before.time_s, state)
        return cls(
            time_s,
            verdict,
            verdict.margin,
            state,
            time_s,
            time_s if _found_fault(verdict) else -np.inf,
        )

    @property
    def overall(self) -> Verdict:
        return replace(self.verdict, margin=self.margin)

    @property
    def sure(self) -> bool:
        """Whether its latest view is beyond doubt by itself."""
        return self.verdict.precise and self.verdict.margin >= TRACKS.sure_margin

    def may_reach(self, time_s: float, verdict: Verdict) -> bool:
        return within_reach(self.state.pose, time_s - self.time_s, verdict.registration.pose)

    def predicted(self, time_s: float, rig: State) -> State:
        """With the cameras as learned, unless this track has just found them otherwise."""
        own = self._suspects(time_s) or rig.wiring != self.state.wiring
        return predict(self.state if own else self.state.with_rig_of(rig), time_s - self.time_s)

    def _suspects(self, time_s: float) -> bool:
        return time_s - self.suspected_s < TRACKS.suspect_for_s

    def followed(
        self, time_s: float, rig: State, pictures: Pictures, check: CrossCheck
    ) -> Self | None:
        """Matched to the map near its prediction, if anything passable lies there."""
        step_s, predicted = time_s - self.time_s, self.predicted(time_s, rig)
        details = (TRACKING,) if self.verdict.margin >= 0 else (TRACKING, FINER)
        query = pictures.query(details, predicted)
        registration = check.searcher.approach(query, predicted.pose, check.hints.penalty)
        if not within_reach(self.state.pose, step_s, registration.pose):
            return None
        prior = prior_for(predicted, step_s, registration.pose)
        verdict, examined_s = check.fit(prior, registration), self.examined_s
        if self._needs_examining(time_s, verdict):
            verdict, examined_s = check.examine(prior, verdict), time_s
        if verdict.evidence.ranged < JUDGING.min_ranged:
            return None
        assert verdict.state is not None
        novelty = min(new_views(self.state.pose, verdict.state.pose), 1)
        margin = self.margin + novelty * (verdict.margin - TRACKS.even_margin)
        newly = _found_fault(verdict) and not self._suspects(time_s)
        suspected_s = time_s if newly else self.suspected_s
        return type(self)(time_s, verdict, margin, verdict.state, examined_s, suspected_s)

    def flowed(
        self, time_s: float, rig: State, pictures: Pictures, landmarks: Landmarks
    ) -> Self | None:
        """A cheap step from a fine fix. Flow that holds shows that the rig was not carried off."""
        verdict, step_s = self.verdict, time_s - self.time_s
        if not self.overall.fine or verdict.evidence.changed or self._at_odds:
            return None
        carried = self.carried or Carried.of(landmarks, verdict.registration)
        predicted = self.predicted(time_s, rig)
        far = new_views(verdict.registration.pose, predicted.pose) > FLOW.max_new_view
        if far or carried.steps >= FLOW.max_steps:
            return None
        if (moved := carried.into(pictures.views, self.state, predicted)) is None:
            return None
        rays = predicted.rig.rays(moved.features, Motion(predicted.twist, pictures.offsets_s))
        seen = refine(predicted.pose, rays, moved.landmarks, FLOW.first_scales).pose
        prior, about = prior_for(predicted, step_s, seen), predicted.at(seen)
        linear = Linearization(about, moved.features, pictures.offsets_s, moved.landmarks)
        found = update(prior, about, linear, FLOW.scales, hazard=0)
        kept = moved.keeping(found.fit.inliers)
        if kept is None or not within_reach(self.state.pose, step_s, found.state.pose):
            return None
        planar = np.ix_(PLANAR, PLANAR)
        covariance = verdict.covariance + (found.state.covariance - self.state.covariance)[planar]
        verdict = replace(verdict, state=found.state, covariance=covariance)
        return replace(self, time_s=time_s, verdict=verdict, state=found.state, carried=kept)

    @property
    def _at_odds(self) -> bool:
        """Whether its cameras were not as believed."""
        verdict = self.verdict
        return bool(verdict.stale) or not verdict.heading_known or verdict.faulty

    def _needs_examining(self, time_s: float, verdict: Verdict) -> bool:
        """While cameras are at odds: at once if that is new or was serious, else now and then."""
        before, dissenting = self.verdict, dissenters(verdict)
        fell_silent = (before.evidence.support[dissenting] >= CROSS_CHECK.remount_support).any()
        if self._at_odds or verdict.faulty or fell_silent:
            return True
        due = time_s - self.examined_s >= TRACKS.examine_every_s
        return bool(len(dissenting)) and (due or len(dissenting) > len(dissenters(before)) + 1)


def _found_fault(verdict: Verdict) -> bool:
    """With a second camera to tell it from a wrong pose."""
    return verdict.faulty and len(supporters(verdict)) > 1
