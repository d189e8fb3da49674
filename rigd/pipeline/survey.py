"""A site's reference takes and walks, as training sees them. No test recording gets past here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import structlog

from rigd.errors import InputError
from rigd.models.observation import Camera, Radio, Survey, Views, Visit
from rigd.models.vision.mapping.walks.places import with_places
from rigd.pipeline.digests import digest_of
from rigd.pipeline.model_store import Manifest, TrainedTake
from rigd.pipeline.survey_walks import as_walked, check_size, in_mapping_order, paths_of
from rigd.site.config import CameraConfig
from rigd.site.duplicates import copies, refuse_copies
from rigd.site.layout import check_layout
from rigd.site.points import POINTS_FILE, Point
from rigd.site.radio import RadioSetup, find_setup
from rigd.site.site import Site, SiteTake, oldest_first
from rigd.site.take import Take
from rigd.site.timing import started_s
from rigd.site.walk import Walk

log = structlog.get_logger()


@dataclass(frozen=True)
class Reference:
    """The survey that the models are given, with what ties it back to the site."""

    survey: Survey
    marks: tuple[Point, ...]
    radio: RadioSetup | None
    cameras: tuple[CameraConfig, ...]
    takes: Mapping[SiteTake, Take]
    walks: Sequence[Walk] = ()

    def warnings(self) -> list[str]:
        """The files that were left out of whatever has read the survey so far, and copied takes."""
        recordings = (*self.takes.values(), *self.walks)
        left_out = [f"{t.path}: {warning}" for t in recordings for warning in t.warnings()]
        return [*left_out, *copies(recordings)]

    def walked_as_in(self, manifest: Manifest) -> "Reference":
        """With the marks and visits that the model's training made along its walks."""
        if not manifest.walks:
            return self
        survey = with_places(self.survey, paths_of(manifest.walks))
        return replace(self, survey=survey, marks=manifest.marks)


def as_trained(entry: SiteTake) -> TrainedTake:
    """How a model's manifest records this take."""
    fingerprint = Take(entry.path).fingerprint()
    return TrainedTake(survey=entry.survey, point=entry.point.id, fingerprint=fingerprint)


def load_survey(site: Site) -> Survey:
    """Every reference take of the site."""
    return load_reference(site, site.takes("reference")).survey


def load_reference(site: Site, chosen: Sequence[SiteTake], walks: Sequence[Walk] = ()) -> Reference:
    """The chosen takes and walks, less any that is for testing or holds nothing usable."""
    takes = {entry: entry.open() for entry in oldest_first(chosen) if entry.role == "reference"}
    walks = in_mapping_order([walk for walk in walks if walk.role == "reference"], site.points)
    check_size(walks)
    logs = chain(
        ((take.path, take.packets()) for take in takes.values()),
        ((walk.path, packets) for walk in walks for packets in walk.stream_packets()),
    )
    radio = find_setup(site.config.transmitters, logs)
    recorded = {camera for take in (*takes.values(), *walks) for camera in take.cameras}
    cameras = tuple(camera for camera in site.config.cameras if camera.name in recorded)
    names = [camera.name for camera in cameras]

    with_radio = {entry for entry, take in takes.items() if _has_radio(take, radio)}
    usable = {}
    for take in (*takes.values(), *walks):
        if unlisted := set(take.cameras) - {camera.name for camera in site.config.cameras}:
            take.problems[", ".join(sorted(unlisted))] = "not among the [[cameras]] of site.toml"
    for entry, take in takes.items():
        if entry in with_radio or any(take.pictures(n).keys() & names for n in take.frame_sets):
            usable[entry] = take
        else:
            take.problems["the take"] = "left out, as it holds nothing usable"
    refuse_copies(usable)
    surveyed = {entry.point.id for entry in usable}
    marks = tuple(point for point in site.points.values() if point.id in surveyed)
    if len(marks) < 2 and not walks:
        cause = next((f" ({t.path}: {t.warnings()[0]})" for t in takes.values() if t.problems), "")
        raise InputError(
            f"{site.path}: training needs a reference walk, or usable reference takes at 2 marks or"
            f" more, and there are {len(marks)}{cause}; record them with `rigd collect`, or see"
            " `rigd status`"
        )

    table = site.path / POINTS_FILE
    for doubt in check_layout(list(site.points.values()), site.config, surveyed, table):
        log.warning(doubt)

    radio = radio if with_radio or any(_is_heard(walk, radio) for walk in walks) else None
    dates_s = [entry.date_s or 0 for entry in usable]
    index = {mark.id: number for number, mark in enumerate(marks)}
    survey = Survey(
        mark_names=list(index),
        marks_xy=np.reshape([(mark.x, mark.y) for mark in marks], (-1, 2)),
        transmitters=len(radio.transmitters) if radio else 0,
        cameras=[Camera(camera.name, camera.yaw_deg, camera.fov_deg) for camera in cameras],
        visits=[_visit(index[e.point.id], e, take, radio, names) for e, take in usable.items()],
        rooms=[np.array(room.outline) for room in site.config.rooms],
        transmitter_names=[one.name for one in radio.transmitters] if radio else (),
        walks=[as_walked(walk, site.points, radio, names) for walk in walks],
        walked_first=any((started_s(walk) or 0) < min(dates_s, default=0) for walk in walks),
    )
    return Reference(survey, marks, radio, cameras, takes, walks)


def _is_heard(walk: Walk, setup: RadioSetup | None) -> bool:
    batches = walk.stream_packets()
    return setup is not None and any((setup.transmitter_of(p) >= 0).any() for p in batches)


def _has_radio(take: Take, setup: RadioSetup | None) -> bool:
    if setup is None or not len(packets := take.packets()):
        return False
    if warnings := setup.warnings(packets):
        take.problems["Wi-Fi"] = ", ".join(warnings)
    return bool((setup.transmitter_of(packets) >= 0).any())


def _visit(
    mark: int, entry: SiteTake, take: Take, setup: RadioSetup | None, cameras: Sequence[str]
) -> Visit:
    numbers = list(take.frame_sets) if cameras else []

    def radio() -> Radio | None:
        return setup.radio(take.packets()) if setup else None

    def views(index: int) -> Views:
        pictures = take.pictures(numbers[index])
        return [pictures.get(camera) for camera in cameras]

    digest = partial(digest_of, take)
    return Visit(mark, entry.point.heading_deg, entry.survey, radio, len(numbers), views, digest)
