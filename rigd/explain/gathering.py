"""From what a fix rests on to the facts about it, in the site's own words."""

import math

import numpy as np

from rigd.explain.cameras import camera_facts
from rigd.explain.cases import Case, apart_m
from rigd.explain.facts import (
    Candidate,
    Explanation,
    LandmarkFacts,
    Place,
    RadioFacts,
    ServedFacts,
    TransmitterFacts,
)
from rigd.explain.reasons import near, reasons_for, sensor_reasons
from rigd.explain.settings import EXPLAINING
from rigd.fix import Fix
from rigd.models.estimate import Estimate
from rigd.models.observation import Radio
from rigd.models.vision.localizing.scoring import Verdict
from rigd.pipeline.model import Model


def explain(model: Model, take: str, case: Case) -> Explanation:
    sighting = case.sighting
    landmarks, cameras = _landmarks(model, case), camera_facts(model, case)
    radio = _radio(model, case)
    belief = model.belief(sighting.coarse if sighting.coarse.xy else sighting.radio, case.fix.time)
    return Explanation(
        take=take,
        site=model.manifest.site.name,
        time_s=case.time_s,
        chosen=case.chosen,
        fix=case.fix,
        reasons=[*reasons_for(model, case, landmarks), *sensor_reasons(cameras, radio)],
        served=_served(case.served, case.fix) if case.served else None,
        landmarks=landmarks,
        networks=_answer(model, sighting.coarse),
        belief=belief.marks if belief else {},
        radio=radio,
        cameras=cameras,
    )


def _place(model: Model, x: float, y: float, radius95_m: float | None) -> Place:
    return Place(
        x=round(x, 4),
        y=round(y, 4),
        radius95_m=radius95_m and round(radius95_m, 4),
        room=model.manifest.site.room_at(x, y),
        point=model.nearest_mark(x, y),
    )


def _answer(model: Model, estimate: Estimate) -> Place | None:
    return _place(model, *estimate.xy, estimate.radius95_m) if estimate.xy else None


def _landmarks(model: Model, case: Case) -> LandmarkFacts | None:
    if (verdict := case.sighting.verdict) is None:
        return None
    track = case.track
    return LandmarkFacts(
        best=_candidate(model, verdict),
        rivals=[_candidate(model, rival) for rival in verdict.rivals],
        own_margin=round(track.verdict.margin, 2) if track else None,
        carried=track.carried.steps if track and track.carried else 0,
    )


def _candidate(model: Model, verdict: Verdict) -> Candidate:
    pose = verdict.state.pose if verdict.state else verdict.registration.pose
    x, y, _ = pose.position.tolist()
    return Candidate(
        **dict(_place(model, x, y, verdict.radius95_m)),
        heading_deg=round(math.degrees(pose.heading), 2),
        margin=round(verdict.margin, 2),
        by_radio=round(verdict.by_radio, 2),
        matched=len(verdict.registration.inliers),
        ranged=verdict.evidence.ranged,
    )


def _radio(model: Model, case: Case) -> RadioFacts:
    setup, place = model.manifest.radio, _answer(model, case.sighting.radio)
    if setup is None:
        return RadioFacts(says="The survey had no Wi-Fi.", place=None, transmitters=[])
    heard = [_heard(t.name, n, case.observation.radio) for n, t in enumerate(setup.transmitters)]
    if place is None:
        return RadioFacts(says="Wi-Fi gave nothing usable.", place=None, transmitters=heard)
    says = f"Wi-Fi alone puts the rig {near(place)}, to within {place.radius95_m or 0:.1f} m."
    if verdict := case.sighting.verdict:
        away_m = math.dist((place.x, place.y), verdict.registration.pose.position[:2])
        word = "speaks for" if verdict.by_radio > 0 else "speaks against"
        word = word if abs(verdict.by_radio) >= EXPLAINING.telling_margin else "says little about"
        says += f" The landmarks' best pose is {away_m:.1f} m from there, and Wi-Fi {word} it."
    return RadioFacts(says=says, place=place, transmitters=heard)


def _heard(name: str, index: int, radio: Radio | None) -> TransmitterFacts:
    rows = radio.rss_dbm[radio.transmitter == index] if radio else np.empty((0, 1))
    strongest = np.fmax.reduce(rows, axis=1)
    known = strongest[np.isfinite(strongest)]
    rss_dbm = round(float(np.median(known)), 1) if len(known) else None
    return TransmitterFacts(name=name, packets=len(rows), rss_dbm=rss_dbm)


def _served(then: Fix, now: Fix) -> ServedFacts:
    away_m = apart_m(then, now)
    says = f"At the time, the fix was {then.status}"
    says += "." if away_m is None else f", {away_m:.2f} m from this one."
    if then.model != now.model:
        says += " It came from another model."
    if then.status != now.status:
        says += " A replay starts from cold, and has only the frame sets that were kept."
    return ServedFacts(fix=then, says=says)
