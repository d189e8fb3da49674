"""Fit pose and rig together, and let the cameras check each other."""

from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, Ints, wrap
from rigd.models.vision.calibrating.linearization import Linearization
from rigd.models.vision.calibrating.mounts import find_mount
from rigd.models.vision.calibrating.settings import CROSS_CHECK, UPDATE
from rigd.models.vision.calibrating.update import update
from rigd.models.vision.calibrating.wiring import Explanation, explanations
from rigd.models.vision.geometry.state import FOCAL, HEADING, POSE, State, by_camera
from rigd.models.vision.localizing.index import Matches
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.scoring import Hints, Verdict, are_rivals, judge
from rigd.models.vision.localizing.search import Registration, Searcher
from rigd.models.vision.localizing.settings import JUDGING, SEARCH


@dataclass(frozen=True)
class CrossCheck:
    """For one frame set."""

    searcher: Searcher
    hints: Hints
    hazard: float = 1.0  # how likely a new fault is, against a rig not yet seen

    def from_cold(self, verdict: Verdict) -> Verdict:
        """The verdict itself, if no camera is sure enough of it to check the others by."""
        if verdict.margin < JUDGING.plausible_margin and not len(supporters(verdict)):
            return verdict
        registration = verdict.registration
        prior = registration.query.made_from.state.anywhere_near(registration.pose)
        return self.examine(prior, self.fit(prior, registration))

    def fit(self, prior: State, registration: Registration) -> Verdict:
        """Where that moves the rays, they are matched again."""
        searcher, about = self.searcher, prior.at(registration.pose)
        about.mean[POSE.stop :] = registration.query.made_from.state.mean[POSE.stop :]
        for rematches in range(UPDATE.max_rematches + 1):
            linear = self._linearize(about, registration.query, registration.matches)
            found = update(prior, about, linear, UPDATE.scales, self.hazard)
            settled = found.rays_moved < UPDATE.rematch_sigmas
            if rematches == UPDATE.max_rematches or settled:
                break
            about, loose = found.state, searcher.unranged(registration)
            query, nearby = registration.query.under(about), registration.nearby
            window = SEARCH.near if found.fault_chance > 0.5 else SEARCH.exact
            registration = searcher.project(query, about.pose, nearby, window, loose)
        # Matches that were sought with a faulty rig lean towards it.
        doubt = 1 + UPDATE.fault_inflation * found.fault_chance
        fit = replace(found.fit, covariance=found.fit.covariance * doubt)
        verdict = judge(searcher.map, replace(registration, fit=fit), self.hints)
        return replace(verdict, state=found.state, fault_chance=found.fault_chance)

    def examine(self, prior: State, verdict: Verdict) -> Verdict:
        """Ask each camera that sees plenty, yet matches little, where it thinks it looks."""
        assert verdict.state is not None
        if not len(backing := supporters(verdict)):
            return verdict
        registration = verdict.registration
        found = {
            camera: mount
            for camera in dissenters(verdict).tolist()
            if (mount := find_mount(self.searcher.map.landmarks, registration, camera)) is not None
        }
        held = {camera: verdict.state.rig.rotation[camera] for camera in backing.tolist()}
        doubtful = verdict.fault_chance > CROSS_CHECK.suspicious_chance
        explained = None
        while found and not explained:
            trial = self._explain(prior, verdict, held | found, True)
            if failed := [k for k in found if not _convinces(prior, trial, k)]:
                found = {k: mount for k, mount in found.items() if k not in failed}
            elif trial.registration.score > registration.score:
                explained = trial
            else:
                break
        if not explained and (doubtful or verdict.state.swapped):
            explained = self._explain(prior, verdict, held, False)
        explained = explained or verdict
        unsure = [k for k in found if _is_remounted(prior, explained, k)]
        suspects = np.union1d(dissenters(explained, CROSS_CHECK.stale_support), unsure)
        suspects = suspects.astype(np.intp)
        return self._vote(prior, verdict, explained, suspects) if len(suspects) else explained

    def _explain(
        self, prior: State, verdict: Verdict, mounts: dict[int, Floats], remounted: bool
    ) -> Verdict:
        """By the wiring that fits best. Lenses and mounts differ enough to tell which."""
        choices = explanations(prior, verdict.registration.pose, mounts)
        if self.hazard < 1:  # cables are not changed on the move; but a wrong guess may be undone
            kept = (prior.wiring, tuple(range(len(prior.wiring))))
            choices = [
                replace(
                    each, cost=each.cost - np.log(self.hazard) * (each.prior.wiring not in kept)
                )
                for each in choices
            ]
            choices.sort(key=lambda each: each.cost)
        plain = verdict.registration
        if remounted:
            verdict = self._adopt(choices[0], prior, plain)
        if len(choices) == 1:
            return verdict
        merits = [self._likelihood(each, verdict.registration) - each.cost for each in choices]
        ranked = np.argsort(np.negative(merits), kind="stable")[:2].tolist()
        gap, held = merits[ranked[0]] - merits[ranked[1]], 0 if remounted else None
        if held is None and verdict.state:
            wirings = [each.prior.wiring for each in choices]
            held = wirings.index(verdict.state.wiring) if verdict.state.wiring in wirings else None
        decisive = CROSS_CHECK.retry_gap if verdict.faulty else CROSS_CHECK.wiring_gap
        if ranked[0] == held and gap > decisive:
            return verdict
        # Matches lean towards the wiring that they were sought with, so both seek their own.
        pair = [choices[at] for at in ranked]
        tried = [verdict if at == held else self._adopt(choices[at], prior, plain) for at in ranked]
        first, second = (
            np.mean([self._likelihood(each, one.registration) for one in tried]) - each.cost
            for each in pair
        )
        verdict = tried[int(second > first)]
        if abs(first - second) > CROSS_CHECK.wiring_gap:
            return verdict
        turn = wrap(pair[0].about.mean[HEADING] - pair[1].about.mean[HEADING])
        return replace(verdict, covariance=verdict.covariance + np.diag([0, 0, turn**2 / 2]))

    def _adopt(self, explanation: Explanation, before: State, plain: Registration) -> Verdict:
        """What seemed turned under another wiring says nothing of this one."""
        prior, about = explanation.prior, explanation.about
        if prior.wiring != before.wiring:
            found = self.searcher.approach(plain.query.under(prior), about.pose, self.hints.penalty)
        else:
            found = self.searcher.project(
                plain.query.under(about), about.pose, plain.nearby, SEARCH.near
            )
        return self.fit(prior, found)

    def _likelihood(self, explanation: Explanation, registration: Registration) -> float:
        linear = self._linearize(explanation.about, registration.query, registration.inliers)
        found = update(explanation.prior, explanation.about, linear, UPDATE.scales, 1.0)
        return found.log_likelihood

    def _vote(self, prior: State, plain: Verdict, explained: Verdict, suspects: Ints) -> Verdict:
        """If these cameras show another place, the one that more cameras show wins."""
        searcher, penalty = self.searcher, self.hints.penalty
        query = plain.registration.query
        own = query.only(suspects)
        matches = searcher.putative(own, np.where(np.isinf(penalty), penalty, 0))
        if not (found := searcher.quick(own, matches, penalty)):
            return explained
        whole = searcher.register(query, found[0].pose, penalty, SEARCH.exact, Matches.none())
        other = judge(searcher.map, whole, self.hints)
        theirs, ours = other.evidence.support, explained.evidence.support
        lead = CROSS_CHECK.vote_lead
        against = [k for k in supporters(other).tolist() if theirs[k] > lead * ours[k]]
        rare = other.evidence.recognised[against].sum()
        if rare < CROSS_CHECK.min_matches or not are_rivals(other, plain, CROSS_CHECK.stale_m):
            return explained
        backing = [k for k in supporters(plain).tolist() if ours[k] > lead * theirs[k]]
        # Without a past to go by, a camera that prefers neither place might be for the loser.
        seeing = np.flatnonzero(plain.evidence.textured >= CROSS_CHECK.min_cells / 2)
        silent = len(np.setdiff1d(seeing, against + backing)) * (self.hazard == 1)
        if len(against) > len(backing) + silent:
            return replace(self.fit(prior.anywhere_near(whole.pose), whole), stale=tuple(backing))
        if len(backing) > len(against) + silent:
            return replace(plain, stale=tuple(against))
        return replace(plain.reaching(other), stale=tuple(against), disputed=True)

    def _linearize(self, about: State, query: Query, matches: Matches) -> Linearization:
        features, offsets_s = query.features[matches.feature], query.made_from.pictures.offsets_s
        return Linearization(
            about, features, offsets_s, self.searcher.map.landmarks[matches.landmark]
        )


def _is_remounted(prior: State, verdict: Verdict, picture: int) -> bool:
    """Whether its camera has turned further than a knock would turn it."""
    assert verdict.state is not None
    before = prior.base.rotation[prior.wiring.index(verdict.state.wiring[picture])]
    return not np.array_equal(before, verdict.state.base.rotation[picture])


def _convinces(prior: State, after: Verdict, camera: int) -> bool:
    """Whether a new mount explains the view. A look-alike elsewhere seldom has the right size."""
    assert after.state is not None
    zoom = by_camera(after.state.mean)[camera, FOCAL] - by_camera(prior.mean)[camera, FOCAL]
    explains = after.evidence.support[camera] >= CROSS_CHECK.remount_support
    # A knock needs no more than the fit's word, and two swapped cameras bear each other out.
    rewired = np.flatnonzero(np.not_equal(prior.wiring, after.state.wiring))
    borne_out = (after.evidence.support[rewired] >= CROSS_CHECK.stale_support).all()
    explains |= borne_out and not _is_remounted(prior, after, camera)
    return bool(explains and abs(zoom) < CROSS_CHECK.max_zoom)


def dissenters(verdict: Verdict, support: float = CROSS_CHECK.min_support) -> Ints:
    evidence = verdict.evidence
    votes = evidence.textured >= CROSS_CHECK.min_cells
    return np.flatnonzero(votes & (evidence.support < support))


def supporters(verdict: Verdict) -> Ints:
    evidence = verdict.evidence
    enough = evidence.matches >= CROSS_CHECK.min_matches
    return np.flatnonzero(enough & (evidence.support >= CROSS_CHECK.min_support))
