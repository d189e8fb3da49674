"""What a site has surveyed, what is weak, and what is missing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rigd.collect.verdict import picture_problems, radio_problems, spread_over
from rigd.errors import EXPECTED_FAILURES, describe
from rigd.model_store import MANIFEST_FILE, read_model
from rigd.models.observation import Progress
from rigd.radio import main_width
from rigd.site.site import Site, SiteTake
from rigd.site.take import Take


@dataclass(frozen=True)
class TakeStatus:
    survey: str
    point: str
    role: str
    packets: int
    width_mhz: Literal[20, 40] | None
    stray_packets: int  # of the other width
    frame_sets: int
    problems: list[str]


@dataclass(frozen=True)
class SiteStatus:
    name: str
    marks: int
    missing_marks: list[str]  # without a reference take
    missing_test_points: list[str]
    takes: list[TakeStatus]
    model: str


def site_status(site: Site, model_folder: Path, progress: Progress) -> SiteStatus:
    """Reads every file, so that damage shows while the survey can still be repeated."""
    entries = site.takes()
    has_radio = any(Take(entry.path).log for entry in entries)
    takes = [_take_status(site, entry, has_radio) for entry in progress(entries, "checking")]
    if widths := Counter(take.width_mhz for take in takes if take.width_mhz).most_common(1):
        for take in takes:
            if take.width_mhz not in (None, usual := widths[0][0]):
                take.problems.append(f"{take.width_mhz} MHz wide, the other takes {usual} MHz")
    covered = {(take.point, take.role) for take in takes if take.packets or take.frame_sets}
    missing = [point for point in site.points.values() if (point.id, point.role) not in covered]
    return SiteStatus(
        name=site.config.name,
        marks=sum(point.role == "reference" for point in site.points.values()),
        missing_marks=[point.id for point in missing if point.role == "reference"],
        missing_test_points=[point.id for point in missing if point.role == "test"],
        takes=takes,
        model=_model_status(model_folder, entries),
    )


def _take_status(site: Site, entry: SiteTake, expects_radio: bool) -> TakeStatus:
    take = Take(entry.path)
    packets = take.packets()
    usable = {number: set(take.pictures(number)) for number in take.frame_sets}
    numbers = [number for number, cameras in usable.items() if cameras]

    def judged_now() -> Iterator[str]:
        if expects_radio:
            yield from radio_problems(site.config.transmitters, packets)
        for camera in site.config.cameras:
            if not any(camera.name in cameras for cameras in usable.values()):
                yield f"{camera.name} missing"
        yield from picture_problems([take.pictures(numbers[n]) for n in spread_over(len(numbers))])

    info = take.info
    # `collect` has judged its own takes, and knew what they were meant to hold.
    problems = [*take.warnings(), *(info.problems if info.started else judged_now())]
    if info.point not in (None, entry.point.id):
        problems.append(f"it was recorded as point {info.point!r}")
    width = main_width(packets) if len(packets) else None
    strays = int((packets.width_mhz != width).sum())
    return TakeStatus(
        entry.survey,
        entry.point.id,
        entry.role,
        len(packets),
        width,
        strays,
        len(numbers),
        problems,
    )


def _model_status(folder: Path, entries: list[SiteTake]) -> str:
    if not folder.exists():
        return "none yet; run `rigd train`"
    try:
        manifest = read_model(folder).manifest
    except EXPECTED_FAILURES as error:
        return describe(error)
    reference = [entry for entry in entries if entry.role == "reference"]
    trained_at = (folder / MANIFEST_FILE).stat().st_mtime
    is_current = (
        {(entry.survey, entry.point.id) for entry in reference} == set(manifest.takes)
        and {entry.point for entry in reference} == set(manifest.marks)
        and all(entry.path.stat().st_mtime <= trained_at for entry in reference)
    )
    state = "" if is_current else "; the survey has changed since, so run `rigd train`"
    summary = f"trained {manifest.created} on {len(manifest.marks)} marks{state}"
    return "\n  ".join([summary, *manifest.notes])
