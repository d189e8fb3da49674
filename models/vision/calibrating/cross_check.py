"""Fit pose and rig together, and let the cameras check each other."""

from dataclasses import dataclass, field, replace

import numpy as np

from rigd.models.arrays import Floats, Ints, wrap
from rigd.models.vision.calibrating.linearization import Linearization
from rigd.models.vision.calibrating.mounts import find_mount, set_free
from rigd.models.vision.calibrating.settings import CROSS_CHECK, UPDATE
from rigd.models.vision.calibrating.update import Update, update
from rigd.models.vision.calibrating.voting import (
    differ,
    dissenters,
    lost,
    matching,
    own_place,
    poll,
    silent,
    supporters,
)
from rigd.models.vision.calibrating.wiring import explanations, remounted, rigged_as, swivelled
from rigd.models.vision.geometry.state import FOCAL, HEADING, PLANAR_BLOCK, POSE, State, by_camera
from rigd.models.vision.localizing.index import Matches
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.scoring import Hints, Verdict, are_rivals, judge
from rigd.models.vision.localizing.search import Registration, Searcher
from rigd.models.vision.localizing.settings import JUDGING, SEARCH, Window

_UNNOTICED = np.diag([1, 1, 0]) * CROSS_CHECK.unnoticed_m**2 / 2


@dataclass(frozen=True)
class CrossCheck:
    """For one frame set."""

    searcher: Searcher
    hints: Hints
    belief: State  # in the rig, before this frame set
    tracking: bool = False  # the rig was sound a moment ago
    _voted_on: list[Verdict] = field(default_factory=list)  # so that no closer look forgets one

    @property
    def _hazard(self) -> float:
        return CROSS_CHECK.hazard if self.tracking else 1.0

    def from_cold(self, verdict: Verdict) -> Verdict:
        """The verdict itself, if no camera is sure enough of it to check the others by."""
        if verdict.margin < JUDGING.plausible_margin and not len(supporters(verdict)):
            return verdict
        registration = verdict.registration
        prior = rigged_as(self.belief, registration.query.made_from.state)
        prior = prior.anywhere_near(registration.pose)
        verdict = self.fit(prior, registration)
        verdict = self.examine(prior, verdict, dissenters(verdict))
        support, matched = len(supporters(verdict)), len(matching(verdict))
        scant = not matched or verdict.evidence.anchors < CROSS_CHECK.min_anchors
        if scant or (verdict.faulty and support < CROSS_CHECK.witnesses):
            verdict = _unwitnessed(verdict)
        # Fewer cameras let a small fault in one of them pass, and there is no past to show it.
        lacking = max(CROSS_CHECK.full_jury - (matched + support) / 2, 0)
        fitted = verdict.registration.fit.covariance[PLANAR_BLOCK] + _UNNOTICED
        doubt = CROSS_CHECK.unchecked_inflation * lacking * fitted
        margin = verdict.margin - CROSS_CHECK.silence_cost * (len(silent(verdict)) > 1)
        return replace(verdict, margin=margin, covariance=verdict.covariance + doubt)

    def fit(self, prior: State, registration: Registration) -> Verdict:
        """Where that moves the rays, they are matched again."""
        about = prior.at(registration.pose)
        about.mean[POSE.stop :] = registration.query.made_from.state.mean[POSE.stop :]
        found = self._update(prior, about, registration.query, registration.matches)
        for _ in range(UPDATE.max_rematches):
            if found.rays_moved < UPDATE.rematch_sigmas:
                break
            window = SEARCH.near if found.fault_chance > 0.5 else SEARCH.exact
            registration = self._rematch(registration, found.state, window)
            found = self._update(prior, found.state, registration.query, registration.matches)
        # Matches that were sought with a faulty rig lean towards it.
        doubt = 1 + UPDATE.fault_inflation * found.fault_chance
        fit = replace(found.fit, covariance=found.fit.covariance * doubt)
        verdict = judge(self.searcher.map, replace(registration, fit=fit), self.hints)
        return replace(verdict, state=found.state, fault_chance=found.fault_chance)

    def examine(self, prior: State, verdict: Verdict, suspects: Ints) -> Verdict:
        """Ask cameras that see plenty, yet match little, where they think they look."""
        assert verdict.state is not None
        if not len(supporters(verdict)):
            return verdict
        landmarks, registration = self.searcher.map.landmarks, verdict.registration
        suspects = suspects[verdict.evidence.matches[suspects] < CROSS_CHECK.ample_matches]
        found = {k: find_mount(landmarks, registration, k) for k in suspects.tolist()}
        mounts = {camera: mount for camera, mount in found.items() if mount is not None}
        odd = verdict.fault_chance > CROSS_CHECK.suspicious_chance or bool(verdict.state.swapped)
        doubtful = odd and len(matching(verdict)) > 1
        explained, any_mount = verdict, bool(mounts)
        while mounts or doubtful:
            free = self._freed(verdict, mounts)
            if failed := [camera for camera in mounts if not _convinces(verdict, free, camera)]:
                mounts = {k: mount for k, mount in mounts.items() if k not in failed}
            else:
                explained = self._explain(prior, free)
                if self._follows_a_thing(verdict, explained) or self._strains(explained):
                    explained = verdict
                break
        if any_mount and explained is verdict and len(supporters(verdict)) == 1:
            # One camera's word against another's.
            verdict = explained = _unwitnessed(verdict)
        astray = np.intersect1d(suspects, lost(explained))
        assert explained.state is not None
        moved = remounted(prior if self.tracking else self.belief, explained.state)
        return self._vote(prior, verdict, explained, np.union1d(astray, moved))

    def _follows_a_thing(self, before: Verdict, after: Verdict) -> bool:
        """One that was moved. A fault leaves sound cameras as they were, and moves no track."""
        assert before.state is not None and after.state is not None
        sound = supporters(before)
        kept = after.evidence.matches >= CROSS_CHECK.kept_share * before.evidence.matches
        zoom = after.state.rig.lens[sound, 0] / before.state.rig.lens[sound, 0] - 1
        bent = after.state.wiring == before.state.wiring and max(abs(zoom)) > CROSS_CHECK.held_zoom
        moved = len(sound) > 1 and are_rivals(
            before, after, CROSS_CHECK.held_radii * before.radius95_m
        )
        return not kept[sound].all() or (self.tracking and (bent or moved))

    def _strains(self, explained: Verdict) -> bool:
        """A stale picture looks like a turned camera's. From cold, all others must bear it out."""
        assert explained.state is not None
        turned = swivelled(self.belief, explained.state)
        unconfirmed = len(turned) > 1 or len(np.setdiff1d(dissenters(explained), turned)) > 0
        return not self.tracking and len(turned) > 0 and unconfirmed

    def _freed(self, verdict: Verdict, mounts: dict[int, Floats]) -> Verdict:
        """With each camera turned and zoomed as it likes, so that its matches favour no fault."""
        assert verdict.state is not None
        registration, state = verdict.registration, set_free(verdict.state, mounts)
        prior, landmarks = state, self.searcher.map.landmarks
        for window in (SEARCH.near, SEARCH.near, SEARCH.exact):
            registration = self._rematch(registration, state, window)
            linear = Linearization.of(state, registration.query, registration.matches, landmarks)
            found = update(prior, state, linear, UPDATE.free_scales, hazard=0)
            state = found.state
        free = judge(self.searcher.map, replace(registration, fit=found.fit), self.hints)
        return replace(free, state=state)

    def _explain(self, prior: State, free: Verdict) -> Verdict:
        """By the wiring that fits its matches best. Lenses and mounts differ enough to tell."""
        assert free.state is not None
        registration, rotation = free.registration, free.state.rig.rotation
        mounts = {camera: rotation[camera] for camera in matching(free).tolist()}
        choices = explanations(prior, registration.pose, mounts, self._hazard)
        tried = [
            self._update(
                each.prior, each.about, registration.query, registration.inliers, UPDATE.free_scales
            )
            for each in choices
        ]
        fits = np.array([found.log_likelihood for found in tried])
        sound = tried[fits.argmax()].fault_chance < 0.5
        trust = CROSS_CHECK.lens_trust if sound else CROSS_CHECK.changed_lens_trust
        merits = trust * fits - [choice.cost for choice in choices]
        best = int(merits.argmax())
        state = tried[best].state
        verdict = self.fit(choices[best].prior, self._rematch(registration, state, SEARCH.exact))
        close = merits > merits[best] - CROSS_CHECK.wiring_gap
        # Two lenses are too few to overrule the wiring that their directions allow.
        close[0] |= len(mounts) < CROSS_CHECK.witnesses and not choices[0].cost
        headings = np.array([found.state.mean[HEADING] for found in tried])
        turn = np.abs(wrap(headings[close] - headings[best])).max()
        return replace(verdict, covariance=verdict.covariance + np.diag([0, 0, turn**2 / 2]))

    def _vote(self, prior: State, plain: Verdict, explained: Verdict, suspects: Ints) -> Verdict:
        """If these cameras show another place, the one that more cameras show wins."""
        query, searcher = plain.registration.query, self.searcher
        pose = next((v.registration.pose for v in self._voted_on if differ(v, plain)), None)
        if pose is None and len(suspects):
            pose = own_place(searcher, self.hints, query, suspects)
        if pose is None:
            return explained
        there = searcher.register(query, pose, self.hints.penalty, SEARCH.exact)
        other = judge(searcher.map, there, self.hints)
        if (vote := poll(plain, explained, other)) is None:
            return explained
        self._voted_on[:] = plain, other
        # Without a past to go by, a camera that prefers neither place might be for the loser.
        undecided = 0 if self.tracking else vote.undecided
        lead = len(vote.backing) - len(vote.against)
        if lead < -undecided:
            won = self.fit(prior.anywhere_near(other.registration.pose), other.registration)
            return self._without(won, vote.backing)
        if lead > undecided or (self.tracking and len(vote.against) == 1):
            return self._without(plain, vote.against)
        return replace(plain.reaching(other), stale=vote.against, disputed=True)

    def _without(self, verdict: Verdict, stale: tuple[int, ...]) -> Verdict:
        again = judge(self.searcher.map, verdict.registration, self.hints, stale)
        return replace(verdict, evidence=again.evidence, margin=again.margin, stale=stale)

    def _rematch(self, registration: Registration, state: State, window: Window) -> Registration:
        query, loose = registration.query.under(state), self.searcher.unranged(registration)
        window = replace(window, scales=())
        return self.searcher.project(query, state.pose, registration.nearby, window, loose)

    def _update(
        self,
        prior: State,
        about: State,
        query: Query,
        matches: Matches,
        scales: tuple[float, ...] = UPDATE.scales,
    ) -> Update:
        linear = Linearization.of(about, query, matches, self.searcher.map.landmarks)
        return update(prior, about, linear, scales, self._hazard)


def _unwitnessed(verdict: Verdict) -> Verdict:
    """Less surely fine, but no worse a guess."""
    least = min(verdict.margin, CROSS_CHECK.unwitnessed_margin)
    return replace(verdict, margin=max(verdict.margin - CROSS_CHECK.unwitnessed_cost, least))


def _convinces(before: Verdict, free: Verdict, camera: int) -> bool:
    """Whether a new mount explains the view. One moved thing does not, nor a look-alike."""
    assert free.state is not None
    zoom = by_camera(free.state.mean)[camera, FOCAL]
    gain = free.evidence.matches[camera] - before.evidence.matches[camera]
    explains = free.evidence.support[camera] >= CROSS_CHECK.remount_support
    return bool(explains and gain >= CROSS_CHECK.min_matches and abs(zoom) < CROSS_CHECK.max_zoom)
