"""In plain words: why a fix is fine or not, and what to do about it."""

import math
from collections.abc import Iterator, Sequence

from rigd.explain.cases import Case, contradict
from rigd.explain.facts import CameraFacts, Candidate, LandmarkFacts, Place, RadioFacts, Reason
from rigd.explain.settings import EXPLAINING
from rigd.models.vision.localizing.evidence import is_textured
from rigd.models.vision.localizing.scoring import Verdict
from rigd.models.vision.localizing.settings import JUDGING
from rigd.pipeline.model import Model

_RENEW = "record a walk there (`rigd collect --walk NAME`) and run `rigd train`"
_CHECK_RADIO = "If a transmitter has been moved, put it back, or survey and train again."
_BARE = Reason(
    code="bare",
    says="It is not fine: the pictures are too bare, dark, blurred or covered to be recognised.",
    advice="Clear the cameras' view, add light, or go slower. Put up posters on bare walls, and"
    " survey there again.",
)
_UNRECOGNISED = Reason(
    code="unrecognised",
    says="It is not fine: the pictures show plenty, but match no surveyed place.",
    advice=f"If the place was never surveyed or has changed, {_RENEW}. If the cameras were"
    " changed, run `rigd calibrate`.",
)


def reasons_for(model: Model, case: Case, landmarks: LandmarkFacts | None) -> Iterator[Reason]:
    """What decided the status comes first."""
    verdict = case.sighting.verdict
    if case.fix.status == "none":
        yield Reason(
            code="no-readings",
            says="There is no position, as no sensor that the model knows gave anything usable.",
            advice="The warnings say what each lacked. On the rig, run `rigd doctor`.",
        )
    elif verdict and landmarks and case.fix.status == "fine":
        yield from _fine(case, verdict, landmarks)
    else:
        yield from _doubts(verdict, landmarks) if verdict and landmarks else _no_pose(model, case)
        yield _source(case, verdict)
    if case.served and contradict(case.served, case.fix):
        yield Reason(
            code="served-differs",
            says="The fix that was served then lies elsewhere, and they can't both be right.",
            advice="Give the `--model` and `--rig` that `serve` had, and no `--base`. If they still"
            " differ, tell from the pictures which is right, and keep the recording.",
        )


def sensor_reasons(cameras: Sequence[CameraFacts], radio: RadioFacts) -> Iterator[Reason]:
    """What the fix had to do without."""
    if names := ", ".join(camera.name for camera in cameras if camera.state == "unusable"):
        advice = f"Check the cable and lens of {names}, and run `rigd doctor`."
        yield Reason(
            code="camera-unusable", says=f"No usable picture came from {names}.", advice=advice
        )
    if names := ", ".join(camera.name for camera in cameras if camera.state == "stale"):
        says = f"The other cameras outvote {names}, for showing another place."
        yield Reason(code="camera-stale", says=says, advice=f"See whether {names} froze or lagged.")
    if names := ", ".join(camera.name for camera in cameras if camera.state == "at-odds"):
        says = f"Other cameras match the map, but little does in the view of {names}."
        advice = f"Look at the picture of {names}: is something in the way, or has it changed?"
        yield Reason(code="camera-at-odds", says=says, advice=advice)
    if names := ", ".join(camera.name for camera in cameras if camera.attached):
        says = f"Parts of the view of {names} seem to move with the rig, and are left out."
        advice = "If that is whoever pushes the rig, or its load, try to keep them out of view."
        yield Reason(code="attached", says=says, advice=advice)
    if names := ", ".join(each.name for each in radio.transmitters if not each.packets):
        advice = f"If this is within range of {names}, check the power and the channel there."
        yield Reason(
            code="transmitter-silent", says=f"Nothing was heard from {names}.", advice=advice
        )


def near(place: Place) -> str:
    return f"near mark {place.point}" + (f" ({place.room})" if place.room else "")


def _fine(case: Case, verdict: Verdict, landmarks: LandmarkFacts) -> Iterator[Reason]:
    best = landmarks.best
    yield Reason(
        code="recognised",
        says=f"It is fine because {best.matched} landmarks agree on one pose {near(best)}, with"
        f" evidence {best.margin:.1f} above what a fine fix needs, and no rival is as likely.",
    )
    if sets := landmarks.carried:
        yield Reason(
            code="carried",
            says=f"They were matched to the map {sets} frame set{'s' * (sets > 1)} earlier, beyond"
            " doubt, and optical flow has carried the best of them into these pictures.",
        )
    elif landmarks.own_margin is not None and landmarks.own_margin < 0:
        says = "These pictures alone would not be enough: the track before them makes it fine."
        yield Reason(code="tracked", says=says)
    if case.fix.heading_deg is None:
        says = "It has no heading, as it is unclear which way the cameras face on the rig."
        yield Reason(code="no-heading", says=says, advice="Run `rigd calibrate`.")
    if verdict.evidence.changed and not verdict.stale:
        says = "More landmarks are missing than is usual: they are hidden from here, or gone."
        yield Reason(code="changed", says=says, advice=f"If the place has changed, {_RENEW}.")
    if best.by_radio < -EXPLAINING.telling_margin:
        says = "Wi-Fi points elsewhere, but the landmarks outweigh it."
        yield Reason(code="radio-objects", says=says, advice=_CHECK_RADIO)


def _no_pose(model: Model, case: Case) -> Iterator[Reason]:
    if not model.manifest.cameras:
        says = "It can't be fine: the survey had no pictures, so the model has no landmarks."
        yield Reason(code="no-map", says=says, advice="Survey with cameras, and train again.")
    elif not model.locator.relocalizer:
        notes = "".join(f" Training said: {note}." for note in model.manifest.notes)
        says = f"It can't be fine: the model has no landmark map.{notes}"
        advice = "Record a survey walk (`rigd collect --walk NAME`) and run `rigd train`."
        yield Reason(code="no-map", says=says, advice=advice)
    elif not case.sighting.pictures:
        says = "It is not fine: there is no picture in which landmarks could be looked for."
        misfit = "Give the cameras the survey's picture size, or run `rigd calibrate`."
        seen = any(case.observation.views)
        yield Reason(code="no-pictures", says=says, advice=misfit if seen else None)
    else:
        yield _UNRECOGNISED if case.sighting.textured else _BARE


def _doubts(verdict: Verdict, landmarks: LandmarkFacts) -> Iterator[Reason]:
    best = landmarks.best
    if verdict.disputed:
        says = "It is not fine: the cameras show two places, and as many are for each."
        yield Reason(code="disputed", says=says, advice="Look for frozen or lagging cameras.")
        return
    if verdict.margin < 0:
        yield _too_little(verdict, landmarks)
    if verdict.evidence.anchors < JUDGING.min_anchors:
        yield Reason(
            code="few-ranged",
            says=f"A fine fix needs {JUDGING.min_anchors} matched landmarks of known distance, or"
            f" many other matches, and the likeliest pose has {best.ranged}.",
            advice=f"If the survey is thin here, {_RENEW}." if verdict.margin >= 0 else None,
        )
    elif not verdict.precise:
        yield Reason(
            code="imprecise",
            says=f"The landmarks hold the pose only to within {verdict.radius95_m:.2f} m, and a"
            f" fine fix needs {JUDGING.max_fine_radius_m} m.",
            advice=f"If the landmarks here are far off or all on one side, {_RENEW}.",
        )


def _too_little(verdict: Verdict, landmarks: LandmarkFacts) -> Reason:
    best = landmarks.best
    if rival := _twin(landmarks):
        return Reason(
            code="rival",
            says=f"It is not fine: the pictures fit a place {near(best)}, but also one"
            f" {math.dist((best.x, best.y), (rival.x, rival.y)):.1f} m away, {near(rival)}.",
            advice="Move on until something tells them apart. For good, put up something unique"
            f" in one of them, then {_RENEW}.",
        )
    if best.margin - best.by_radio >= 0:
        says = f"It is not fine: the pictures fit a place {near(best)}, but Wi-Fi points elsewhere."
        advice = f"The place may only look like a surveyed one. {_CHECK_RADIO}"
        return Reason(code="radio-objects", says=says, advice=advice)
    if not is_textured(verdict.registration.query):
        return _BARE
    if best.margin < JUDGING.plausible_margin:
        return _UNRECOGNISED
    return Reason(
        code="weak",
        says=f"It is not fine: at the likeliest place, {near(best)}, {best.matched} landmarks"
        f" match, and the evidence is {-best.margin:.2f} short of what a fine fix needs.",
        advice=_UNRECOGNISED.advice,
    )


def _twin(landmarks: LandmarkFacts) -> Candidate | None:
    """A rival that would be fine by itself, or that all but ties with a place that would."""
    least = min(landmarks.best.margin - JUDGING.tie_gap, 0)
    close = (rival for rival in landmarks.rivals if rival.margin >= least)
    return next(close, None) if landmarks.best.margin > -JUDGING.tie_gap else None


def _source(case: Case, verdict: Verdict | None) -> Reason:
    """Of a coarse position."""
    states = [verdict.registration, verdict.state] if verdict else []
    if any(state and tuple(state.pose.position[:2]) == case.estimate.xy for state in states):
        says = "The position is the landmarks' best guess, with a radius that allows for the doubt."
        return Reason(code="from-landmarks", says=says)
    sensors = ["Wi-Fi"] * case.estimate.used_radio
    sensors += ["the pictures' overall look"] * bool(case.estimate.used_cameras)
    past = ", and from where the rig was before" * (case.time_s is not None)
    says = f"The position is the networks' estimate, from {' and '.join(sensors)}{past}."
    return Reason(code="from-networks", says=says)
