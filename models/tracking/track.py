"""One place that the rig may be at, followed from frame set to frame set."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from rigd.models.arrays import Ints, Mask
from rigd.models.tracking.association import associate
from rigd.models.tracking.flow import Carried
from rigd.models.tracking.motion import (
    corrected,
    is_expected,
    new_views,
    predict,
    prior_for,
    unsure_of_speed,
    within_reach,
)
from rigd.models.tracking.settings import FLOW, TRACKS
from rigd.models.vision.calibrating.cross_check import CrossCheck
from rigd.models.vision.calibrating.update import loneness
from rigd.models.vision.calibrating.voting import dissenters, matching, supporters
from rigd.models.vision.features.corners import FINER, HALF_SIZE, TRACKING
from rigd.models.vision.geometry.rig import Motion
from rigd.models.vision.geometry.state import PLANAR, PLANAR_BLOCK, State
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.query import Pictures
from rigd.models.vision.localizing.refinement import refine
from rigd.models.vision.localizing.scoring import Verdict
from rigd.models.vision.localizing.search import Registration
from rigd.models.vision.localizing.settings import JUDGING, SEARCH
from rigd.models.vision.localizing.uncertainty import radius95_m

_SLIDE = np.diag([1, 1, 0]) * TRACKS.lone_slide_m**2


@dataclass(frozen=True)
class Track:
    time_s: float  # when it was last seen
    verdict: Verdict  # on that view alone
    margin: float  # of all its views
    state: State
    examined_s: float
    suspected_s: float  # when its cameras were first found otherwise than learned, lately
    dissent: Ints  # by camera: the views in which it has dissented since it last agreed
    unbroken: bool = False  # optical flow held since the set before, so it was not carried off
    carried: Carried | None = None  # unless it was just matched to the map

    @classmethod
    def start(cls, time_s: float, verdict: Verdict, before: "Track | None") -> Self:
        """From a search. If the rig could have come from `before`, it goes on from there."""
        registration = verdict.registration
        state = verdict.state or registration.query.made_from.state.anywhere_near(registration.pose)
        margin = verdict.margin
        if before and time_s > before.time_s and before.may_reach(time_s, verdict):
            predicted = predict(before.state, step_s := time_s - before.time_s)
            if verdict.state and is_expected(predicted, state):
                margin = max(margin, before.margin - TRACKS.gap_cost)
            if before.overall.fine:  # or the step between them may be a slip, and no speed
                prior = prior_for(predicted, step_s, state.pose)
                state = corrected(prior, state.pose, registration.fit.covariance).with_rig_of(state)
        suspected_s = time_s if _found_fault(verdict) else -np.inf
        verdict = replace(verdict, state=verdict.state or state)
        dissent = np.zeros(len(state.wiring), int)
        return cls(time_s, verdict, margin, state, time_s, suspected_s, dissent)

    @cached_property
    def overall(self) -> Verdict:
        """One camera finds its matches near the prediction, so it bears a wrong speed out."""
        verdict = self.verdict
        slide = 0 if self.sure else loneness(verdict.evidence.matches) * _SLIDE
        return replace(verdict, margin=self.margin, covariance=verdict.covariance + slide)

    @property
    def sure(self) -> bool:
        """Whether a search for another place would be in vain."""
        return self.verdict.precise and self.margin >= TRACKS.sure_margin and not self.in_doubt

    @property
    def in_doubt(self) -> bool:
        """Whether the rig may have been carried off since the set before."""
        return not self.unbroken and self.verdict.margin < TRACKS.even_margin

    def may_reach(self, time_s: float, verdict: Verdict) -> bool:
        return within_reach(self.state.pose, time_s - self.time_s, verdict.registration.pose)

    def predicted(self, time_s: float, rig: State) -> State:
        """With the cameras as learned, unless this track has just found them otherwise."""
        own = self._suspects(time_s) or rig.wiring != self.state.wiring
        state = self.state if own else self.state.with_rig_of(rig)
        if self.margin < TRACKS.sure_margin:
            state = unsure_of_speed(state)
        return predict(state, time_s - self.time_s)

    def _suspects(self, time_s: float) -> bool:
        return time_s - self.suspected_s < TRACKS.suspect_for_s

    def followed(
        self, time_s: float, rig: State, pictures: Pictures, check: CrossCheck
    ) -> Self | None:
        """By optical flow, and from time to time by the map. None if neither finds it."""
        predicted = self.predicted(time_s, rig)
        flowed = self._flowed(time_s, predicted, pictures, check.searcher.map.landmarks)
        if flowed and not flowed._is_due:
            return flowed
        return self._matched(time_s, predicted, flowed, pictures, check) or flowed

    def _flowed(
        self, time_s: float, predicted: State, pictures: Pictures, landmarks: Landmarks
    ) -> Self | None:
        verdict, step_s = self.verdict, time_s - self.time_s
        carried = self.carried or Carried.of(landmarks, verdict.registration)
        if (moved := carried.into(pictures.views, self.state.pose, predicted)) is None:
            return None
        rays = predicted.rig.rays(moved.features, Motion(predicted.twist, pictures.offsets_s))
        alone = refine(predicted.pose, rays, moved.landmarks, FLOW.scales)
        prior, kept = prior_for(predicted, step_s, alone.pose), moved.keeping(alone.inliers)
        state = corrected(prior, alone.pose, alone.covariance)
        if kept is None or not within_reach(self.state.pose, step_s, state.pose):
            return None
        # Corners slide as their looks change, and the more so the pose, the looser they hold it.
        drift_m = kept.drift_m + radius95_m(alone.covariance[PLANAR_BLOCK]) * new_views(
            self.state.pose, state.pose
        )
        kept = replace(kept, drift_m=drift_m)
        growth = np.maximum((state.covariance - self.state.covariance).diagonal()[PLANAR], 0)
        covariance = verdict.covariance + np.diag(growth)
        verdict = replace(verdict, state=state, covariance=covariance)
        return replace(
            self, time_s=time_s, verdict=verdict, state=state, unbroken=True, carried=kept
        )

    @property
    def _rich(self) -> bool:
        """Whether its last view was sure by itself."""
        return self.verdict.margin >= TRACKS.sure_margin

    @property
    def _is_due(self) -> bool:
        """To be matched to the map again."""
        assert self.carried is not None
        limit_m = FLOW.sure_drift_m if self._rich else FLOW.max_drift_m
        drifted = self.carried.drift_m > limit_m or self.carried.steps > FLOW.max_steps
        drifted |= new_views(self.verdict.registration.pose, self.state.pose) > FLOW.max_views
        unsettled = self._at_odds or self._suspects(self.time_s) or self.verdict.evidence.changed
        return drifted or unsettled

    def _matched(
        self,
        time_s: float,
        predicted: State,
        flowed: "Track | None",
        pictures: Pictures,
        check: CrossCheck,
    ) -> Self | None:
        prior, registration = self._registered(time_s, predicted, flowed, pictures, check)
        verdict = check.fit(prior, registration)
        examined_s, lasting = self.examined_s, self._dissent(verdict) >= TRACKS.lasting_dissent
        suspects = dissenters(verdict)
        if not (alarmed := self._at_odds or verdict.faulty):
            suspects = suspects[lasting[suspects] & (time_s - examined_s >= TRACKS.examine_every_s)]
        if alarmed or len(suspects):
            verdict, examined_s = check.examine(prior, verdict, suspects), time_s
        if verdict.evidence.anchors < JUDGING.min_anchors:
            return None
        assert verdict.state is not None
        margin = self.margin + self._worth(verdict, unbroken := flowed is not None)
        return type(self)(
            time_s,
            verdict,
            margin if unbroken or not self._slipped(verdict) else verdict.margin,
            verdict.state,
            examined_s,
            self._suspicion(time_s, verdict),
            self._dissent(verdict),
            unbroken,
        )

    def _registered(
        self,
        time_s: float,
        predicted: State,
        flowed: "Track | None",
        pictures: Pictures,
        check: CrossCheck,
    ) -> tuple[State, Registration]:
        """The prior for this set, and its matches with the map."""
        searcher, step_s = check.searcher, time_s - self.time_s
        scant = self.verdict.evidence.matches.sum() < TRACKS.scant_matches
        details = (HALF_SIZE, FINER) if scant or self.margin < 0 else (TRACKING,)
        query = pictures.query(details, flowed.state if flowed else predicted)
        nearby = searcher.guide.nearby(predicted.pose.position, query, check.hints.penalty)
        if flowed:
            guess, prior = flowed.state, prior_for(predicted, step_s, flowed.state.pose)
        else:
            guess, prior = associate(searcher, query, nearby, predicted), predicted
            if self._rich:  # such a view needs no prediction
                seen = searcher.approach(query, guess.pose, check.hints.penalty)
                if seen.fit.inliers.sum() >= TRACKS.scant_matches:
                    guess, prior = guess.at(seen.pose), prior_for(predicted, step_s, seen.pose)
            query = query.under(guess)
        window = replace(SEARCH.near, scales=())
        return prior, searcher.project(query, guess.pose, nearby, window)

    def _worth(self, view: Verdict, unbroken: bool) -> float:
        """What it adds to the margin. The same view again adds nothing."""
        refuted = max(view.evidence.cues.refuted - TRACKS.usually_refuted, 0)
        against = min(view.by_radio, 0) - TRACKS.refuted_cost * refuted
        worth = max(view.margin - TRACKS.even_margin, against)
        novelty = min(new_views(self.verdict.registration.pose, view.registration.pose), 1)
        return worth * (novelty if unbroken or worth > 0 else 1)

    def _slipped(self, view: Verdict) -> bool:
        """One camera may be knocked, but not several. The last may hold on to a look-alike."""
        seeing = np.intersect1d(matching(self.verdict), dissenters(view))
        return view.margin < TRACKS.even_margin and self._knocked(view)[seeing].sum() > 1

    @property
    def _at_odds(self) -> bool:
        """Whether its cameras were not as believed."""
        verdict = self.verdict
        return bool(verdict.stale) or not verdict.heading_known or verdict.faulty

    def _suspicion(self, time_s: float, view: Verdict) -> float:
        """A true fault explains the next views too. What only a moved thing suggested does not."""
        if not self._suspects(time_s):
            return time_s if _found_fault(view) else -np.inf
        refuted = view.faulty or self._knocked(view)[supporters(self.verdict)].any()
        return -np.inf if refuted else self.suspected_s

    def _knocked(self, view: Verdict) -> Mask:
        """By camera: whether it has lost nearly all its matches since the view before."""
        return view.evidence.matches < TRACKS.knocked_share * self.verdict.evidence.matches

    def _dissent(self, verdict: Verdict) -> Ints:
        """Moved furniture goes out of view, but a camera's fault stays."""
        dissent = self.dissent.copy()
        dissent[dissenters(verdict)] += 1
        dissent[self._knocked(verdict)] += TRACKS.lasting_dissent
        dissent[supporters(verdict)] = 0
        return dissent


def _found_fault(verdict: Verdict) -> bool:
    """With a second camera to tell it from a wrong pose."""
    return verdict.faulty and len(matching(verdict)) > 1
