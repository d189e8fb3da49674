"""One filter for the rig's whereabouts, fed with each timed observation.

Its belief is a mixture. A few tracks each hold a Gaussian over pose, twist and cameras, with the
log-odds that theirs is the right place. What is left over is spread over the marks.
"""

from dataclasses import replace

import numpy as np

from rigd.models.answers import Sighting
from rigd.models.arrays import Floats
from rigd.models.estimate import Estimate
from rigd.models.locator import Locator
from rigd.models.observation import Observation
from rigd.models.tracking.attachments import Attachments
from rigd.models.tracking.learning import RigLearner
from rigd.models.tracking.places import PlaceFilter
from rigd.models.tracking.settings import MOTION, TRACKS
from rigd.models.tracking.track import Track
from rigd.models.tracking.ways import find_ways
from rigd.models.vision.features.corners import HALF_SIZE
from rigd.models.vision.geometry.state import PLANAR_BLOCK, TWIST, State
from rigd.models.vision.localizing.evidence import is_textured
from rigd.models.vision.localizing.query import Pictures
from rigd.models.vision.localizing.scoring import Verdict, are_alike, are_rivals, choose
from rigd.models.vision.localizing.settings import JUDGING
from rigd.models.vision.localizing.uncertainty import radius95_m


class Tracker:
    """Every answer rests on the observation at hand: without one, there is no position."""

    def __init__(self, locator: Locator) -> None:
        self._locator, self._answers = locator, locator.answers
        known = locator.unseen_rig(moving=True)
        self._learner = RigLearner(known) if known else None
        marks_xy = self._answers.marks_xy
        landmark_map = locator.relocalizer.map if locator.relocalizer else None
        self._ways = find_ways(marks_xy, locator.mark_rooms, landmark_map)
        self._forget()

    @property
    def rig(self) -> State | None:
        """What has been learned of the cameras; None without a landmark map."""
        return self._learner.rig if self._learner else None

    @property
    def track(self) -> Track | None:
        """The one that the latest answer rests on, if any does."""
        verdict = self.sighting.verdict
        seen = verdict and verdict.registration
        return next((t for t in self._tracks if t.verdict.registration is seen), None)

    def _forget(self) -> None:
        self._tracks: list[Track] = []  # the likeliest first
        self._places = PlaceFilter(
            self._answers.marks_xy, self._ways, self._locator.coarse.level_map
        )
        self._attachments = Attachments()
        self._latest_s = self._searched_s = self._patient_s = self._heard_s = -np.inf
        self._radio = Estimate()
        self._place: Floats | None = None  # of a sure track, to which that was taken along
        self._rough = Estimate()  # the places' latest answer, unless a fine fix has come since
        self._lost_s = np.inf  # since when there has been none
        self._at_odds_since_s = np.inf  # with the survey
        self.sighting = Sighting(Estimate(), Estimate())  # what the latest answer rests on

    def update(self, time_s: float, observation: Observation) -> Estimate:
        if time_s < self._latest_s - MOTION.memory_s:
            self._forget()
        time_s = self._latest_s = max(time_s, self._latest_s)
        self._tracks = [t for t in self._tracks if time_s - t.time_s <= MOTION.memory_s]
        self.sighting = sighting = self._sense(time_s, observation)
        verdict = sighting.verdict
        since_s = min(self._at_odds_since_s, time_s) if self._at_odds(sighting) else np.inf
        self._at_odds_since_s, lasting = since_s, time_s - since_s >= TRACKS.blame_after_s
        if verdict and verdict.fine and self._learner:
            if not self._tracks[0].carried:
                self._learner.observe(time_s, verdict)
            estimate = self._answers.estimate(sighting, lasting, self.rig)
            assert estimate.belief is not None
            self._places.place(time_s, estimate.belief)
            self._rough, self._lost_s = Estimate(), np.inf
            return estimate
        self._rough = self._places.update(time_s, sighting.coarse, observation.radio)
        self._lost_s = min(self._lost_s, time_s)
        coarse = self._coasting(time_s, self._rough)
        return self._answers.estimate(replace(sighting, coarse=coarse), lasting, self.rig)

    def _at_odds(self, sighting: Sighting) -> bool:
        """With the survey. A plain corridor leaves a pose doubtful through no fault of it."""
        verdict = sighting.verdict
        if verdict and verdict.fine:
            return verdict.evidence.changed
        followed = verdict and verdict.precise and verdict.margin >= JUDGING.plausible_margin
        return sighting.textured and not followed

    def _sense(self, time_s: float, observation: Observation) -> Sighting:
        """Follow the tracks, and search the map if they leave doubt."""
        locator, rig = self._locator, self.rig
        pictures, misfits = locator.pictures(observation, self._attachments.cells)
        if not pictures or not locator.relocalizer or not rig:
            return locator.search(observation, None, None, False, misfits)
        before = self._tracks[0] if self._tracks else None
        check = locator.check(rig, self._rough, self._listen(time_s, observation), tracking=True)
        seen = [t for track in self._tracks if (t := track.followed(time_s, rig, pictures, check))]
        if self._wants_search(time_s, seen):
            found = self._search(time_s, pictures, seen)
            seen, self._searched_s = _joined(seen, before, time_s, found), time_s
        verdict, leader = self._weigh(seen), self._tracks[0] if self._tracks else None
        # A doubtful track may jump about, and then the room itself seems to come along.
        if leader and leader.time_s == time_s and not leader.carried and leader.overall.fine:
            self._attachments.observe(time_s, locator.relocalizer.map.landmarks, leader.verdict)
        if verdict and verdict.fine:
            return Sighting(Estimate(), self._radio, pictures, verdict, warnings=misfits)
        query = verdict.registration.query if verdict else pictures.query((HALF_SIZE,), rig)
        coarse = locator.coarse.locate(observation)
        return Sighting(coarse, self._radio, pictures, verdict, is_textured(query), misfits)

    def _listen(self, time_s: float, observation: Observation) -> Estimate:
        """Wi-Fi's fix. Between two of them, a sure track takes it along."""
        track = self._tracks[0] if self._tracks and self._tracks[0].sure else None
        due = time_s - self._heard_s >= (
            TRACKS.sure_radio_every_s if track else TRACKS.radio_every_s
        )
        place = track.state.pose.position[:2] if track else None
        if due or self._radio.used_radio != (observation.radio is not None):
            self._radio, self._heard_s = self._locator.coarse.locate_radio(observation), time_s
        elif self._radio.xy and place is not None and self._place is not None:
            x, y = (self._radio.xy + place - self._place).tolist()
            self._radio = replace(self._radio, xy=(x, y))
        self._place = place
        return self._radio

    def _wants_search(self, time_s: float, seen: list[Track]) -> bool:
        leader = max(seen, key=lambda track: track.margin, default=None)
        if leader and leader.sure:
            return False
        since_s = time_s - self._searched_s
        if leader is None or leader.in_doubt:
            return not (leader and leader.overall.fine) or since_s >= TRACKS.doubt_every_s
        return not leader.carried and since_s >= TRACKS.search_every_s

    def _search(self, time_s: float, pictures: Pictures, seen: list[Track]) -> Verdict | None:
        """As from cold while there is nothing to go by; else only for a better place."""
        locator, rig = self._locator, self._moving_rig()
        assert locator.relocalizer is not None
        leader = max(seen, key=lambda track: track.margin, default=None)
        known = any(track.overall.fine for track in self._tracks)  # a moment ago
        lost = not known and (leader is None or leader.margin < TRACKS.even_margin)
        belief = self._rough if self._rough.xy else self._radio
        check = locator.check(rig, belief, self._radio, tracking=known)

        def check_if_news(found: Verdict) -> Verdict:
            beaten = leader and found.margin < leader.margin - TRACKS.carried_off_cost
            old = any(not _is_news(found, track) for track in seen)
            return found if beaten or old else check.from_cold(found)

        details = leader.verdict.registration.query.made_from.details if leader else (HALF_SIZE,)
        query = pictures.query(details, rig)
        found = locator.relocalizer.glance(query, check.hints, check_if_news)
        due_s = max(self._lost_s + TRACKS.patient_after_s, self._patient_s + TRACKS.patient_every_s)
        if not lost or time_s < due_s:
            return choose(found)
        self._patient_s = time_s
        return locator.relocalizer.persist(query, check.hints, found, check.from_cold)

    def _weigh(self, seen: list[Track]) -> Verdict | None:
        """Keep the likeliest of the tracks just seen. If there are none, the old ones coast."""
        if not seen:
            return None
        # History is capped for all alike, so that a lead over a rival stays a lead.
        leader = max(seen, key=lambda track: track.margin)
        excess = max(leader.margin - max(leader.verdict.margin, TRACKS.max_history), 0)
        seen = [replace(t, margin=max(t.margin - excess, t.verdict.margin)) for t in seen]
        kept: list[Track] = []
        for track in sorted(seen, key=lambda track: -track.overall.merit):
            in_the_running = not kept or track.margin > kept[0].margin - JUDGING.twin_gap
            if in_the_running and all(are_rivals(track.verdict, other.verdict) for other in kept):
                kept.append(track)
        # Each costs a matching in every set, and a search finds a weak one again anyway.
        rivals = [track for track in kept[1:] if track.margin >= JUDGING.promising_margin]
        if kept[0].margin >= JUDGING.plausible_margin:
            self._tracks = [kept[0], *rivals][: TRACKS.max_tracks]
        return choose([track.overall for track in kept])

    def _moving_rig(self) -> State:
        """For a search: the cameras as last known, and a likely track's speed as a loose guess."""
        assert self.rig is not None
        if not self._tracks or self._tracks[0].margin < TRACKS.even_margin:
            return self.rig
        mean = self.rig.mean.copy()
        mean[TWIST] = self._tracks[0].state.twist
        return replace(self.rig, mean=mean)

    def _coasting(self, time_s: float, coarse: Estimate) -> Estimate:
        """Through a moment's blur, the rig is where it was heading, if the networks allow that."""
        track = self._tracks[0] if self._tracks else None
        if not track or not track.overall.fine or not coarse.xy or not coarse.used_cameras:
            return coarse
        predicted = track.predicted(time_s, track.state)
        x, y, _ = predicted.pose.position.tolist()
        radius_m = radius95_m(predicted.covariance[PLANAR_BLOCK] + track.verdict.covariance)
        if max(radius_m, np.hypot(x - coarse.xy[0], y - coarse.xy[1])) > (coarse.radius95_m or 0):
            return coarse
        return replace(coarse, xy=(x, y), radius95_m=radius_m)


def _joined(
    tracks: list[Track], before: Track | None, time_s: float, found: Verdict | None
) -> list[Track]:
    """With a search's places. At a track's own place, a pose that differs needs more evidence."""
    for verdict in (found, *found.rivals) if found else ():
        if before and before.overall.fine:
            if not before.may_reach(time_s, verdict):
                verdict = replace(verdict, margin=verdict.margin - TRACKS.carried_off_cost)
            elif not verdict.precise:
                continue  # so few matches would only knock the track off its course
        new = Track.start(time_s, verdict, before)
        same = next((t for t in tracks if not are_rivals(t.verdict, verdict)), None)
        if same is None:
            tracks = [*tracks, new]
        elif _corrects(verdict, same):
            tracks = [new if track is same else track for track in tracks]
        elif not _differ(verdict, same.verdict):
            better = replace(same, margin=max(same.margin, verdict.margin))
            tracks = [better if track is same else track for track in tracks]
    return tracks


def _is_news(found: Verdict, track: Track) -> bool:
    return are_rivals(found, track.verdict) or _corrects(found, track)


def _corrects(found: Verdict, track: Track) -> bool:
    lead = TRACKS.carried_off_cost if track.overall.fine else 0
    return _differ(found, track.verdict) and found.margin > track.verdict.margin + lead


def _differ(a: Verdict, b: Verdict) -> bool:
    """Then what speaks for the one is no evidence for the other."""
    return are_rivals(a, b, a.radius95_m + b.radius95_m) or not are_alike(a, b)
