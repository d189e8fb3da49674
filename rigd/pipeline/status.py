"""What a site has surveyed, what is weak, and what is missing."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rigd.collect.verdict import frame_problems, radio_problems, usable_frames
from rigd.collect.walking.review import WalkStatus, review
from rigd.errors import EXPECTED_FAILURES, describe
from rigd.models.observation import Progress
from rigd.pipeline.misfits import misfits
from rigd.pipeline.model_shelf import kept_models
from rigd.pipeline.model_store import Manifest, read_model
from rigd.pipeline.survey import as_trained
from rigd.pipeline.survey_walks import too_long
from rigd.site.catalogue import kept_recordings
from rigd.site.duplicates import copies
from rigd.site.layout import layout_flaws
from rigd.site.misplaced import Misplaced, how_to_settle
from rigd.site.points import POINTS_FILE
from rigd.site.radio import Width, main_width, usual_width
from rigd.site.site import Site, SiteTake
from rigd.site.take import Take
from rigd.site.walk import Walk


@dataclass(frozen=True)
class TakeStatus:
    survey: str
    point: str
    role: str
    packets: int
    width_mhz: Width | None
    stray_packets: int  # of the other width
    frame_sets: int
    problems: list[str]


@dataclass(frozen=True)
class SiteStatus:
    name: str
    marks: int
    missing_marks: list[str]  # without a reference take, unless the survey is only walked
    missing_test_points: list[str]
    takes: list[TakeStatus]
    walks: list[WalkStatus]
    doubts: list[str]  # of the table and the takes together; some stop training
    model: str
    set_aside: list[str]  # what lies unused, and the room that it takes


def site_status(site: Site, model_folder: Path, progress: Progress) -> SiteStatus:
    """Reads every file, so that damage shows while the survey can still be repeated."""
    entries = site.takes()
    has_radio = any(Take(entry.path).log for entry in entries)
    takes = [_take_status(site, entry, has_radio) for entry in progress(entries, "checking")]
    usual = usual_width(take.width_mhz for take in takes if take.width_mhz)
    for take in takes:
        if take.width_mhz not in (None, usual):
            take.problems.append(f"{take.width_mhz} MHz wide, the other takes {usual} MHz")
    misplaced = site.misplaced()
    causes = {take.path: take.cause for take in misplaced}
    for entry, take in zip(entries, takes, strict=True):
        take.problems.extend([causes[entry.path]] if entry.path in causes else [])
    found = site.walks()
    walks = [_reviewed(site, walk) for walk in progress(found, "checking walks")] if found else []
    covered = {(take.point, take.role) for take in takes if take.packets or take.frame_sets}
    covered |= _marks_of_walks(site, walks, takes)
    missing = [point for point in site.points.values() if (point.id, point.role) not in covered]
    return SiteStatus(
        name=site.config.name,
        marks=sum(point.role == "reference" for point in site.points.values()),
        missing_marks=[point.id for point in missing if point.role == "reference"],
        missing_test_points=[point.id for point in missing if point.role == "test"],
        takes=takes,
        walks=walks,
        doubts=list(_doubts(site, misplaced, entries)),
        model=_model_status(site, model_folder, entries, walks),
        set_aside=list(filter(None, (kept_recordings(site), kept_models(model_folder)))),
    )


def _reviewed(site: Site, walk: Walk) -> WalkStatus:
    status = review(site, walk)
    if status.role == "reference" and status.frame_sets and (cause := too_long(walk)):
        status.problems.append(cause)
    return status


def _marks_of_walks(
    site: Site, walks: list[WalkStatus], takes: list[TakeStatus]
) -> set[tuple[str, str]]:
    """Those with a stop. Where the survey is only walked, no other mark is needed."""
    surveys = [walk for walk in walks if walk.role == "reference" and walk.frame_sets]
    is_only_walked = surveys and not any(take.role == "reference" for take in takes)
    marks = site.points if is_only_walked else [stop for walk in surveys for stop in walk.stops]
    return {(mark, "reference") for mark in marks}


def _doubts(site: Site, misplaced: list[Misplaced], entries: list[SiteTake]) -> Iterator[str]:
    for flaw in layout_flaws(list(site.points.values()), site.config):
        yield f"{POINTS_FILE}: {flaw.text}"
    yield from copies([*(entry.open() for entry in entries), *site.walks()])
    listed = {entry.path for entry in entries}  # these are among the weak takes
    yield from (str(take) for take in misplaced if take.path not in listed)
    if misplaced:
        yield f"takes and {POINTS_FILE} disagree: {how_to_settle(misplaced)}"


def _take_status(site: Site, entry: SiteTake, expects_radio: bool) -> TakeStatus:
    take = entry.open()
    packets = take.packets()
    frames = usable_frames(take)

    def judged_now() -> Iterator[str]:
        if expects_radio:
            yield from radio_problems(site.config.transmitters, packets, bool(take.info.logs))
        yield from frame_problems(site.config.cameras, take, frames)

    info = take.info
    # `collect` has judged its own takes, and knew what they were meant to hold.
    problems = [*take.warnings(), *(info.problems if info.started else judged_now())]
    width = main_width(packets) if len(packets) else None
    strays = int((packets.width_mhz != width).sum())
    return TakeStatus(
        entry.survey,
        entry.point.id,
        entry.role,
        len(packets),
        width,
        strays,
        len(frames),
        problems,
    )


def _model_status(
    site: Site, folder: Path, entries: list[SiteTake], walks: list[WalkStatus]
) -> str:
    if not folder.exists():
        is_surveyed = "reference" in (*(e.role for e in entries), *(walk.role for walk in walks))
        return f"none yet; run {'' if is_surveyed else '`rigd collect`, then '}`rigd train`"
    try:
        manifest = read_model(folder).manifest
    except EXPECTED_FAILURES as error:
        return describe(error)
    reference = [entry for entry in entries if entry.role == "reference"]
    changes = misfits(manifest, site)
    is_current = set(map(as_trained, reference)) == set(manifest.takes) and not changes
    is_current &= _has_the_walks(manifest, site, walks)
    state = "" if is_current else "; the survey has changed since, so run `rigd train`"
    summary = f"trained {manifest.created} on {manifest.trained_on}{state}"
    return "\n  ".join([summary, *changes, *manifest.notes])


def _has_the_walks(manifest: Manifest, site: Site, walks: list[WalkStatus]) -> bool:
    stops = {walk.name: set(walk.stops) for walk in walks if walk.role == "reference"}
    return stops.keys() == {walk.name for walk in manifest.walks} and all(
        Take(site.walk_path(walk.name)).fingerprint() == walk.fingerprint
        and stops[walk.name] >= {*walk.stops, *walk.rejected_stops}
        for walk in manifest.walks
    )
