"""From a model and recordings of a rig to its rig file, and to words on what was found."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import structlog

from rigd.capture.devices import NO_RADIO
from rigd.capture.sample import Sample
from rigd.capture.source import open_live, replay_take
from rigd.errors import InputError
from rigd.models.arrays import norm, wrap
from rigd.models.observation import Progress
from rigd.models.rig_fitting.adjustment import departures
from rigd.models.rig_fitting.calibrator import Calibration, calibrate
from rigd.models.rig_fitting.guesses import resized, zoomed, zooms_to
from rigd.models.rig_fitting.layout import places_of, spun
from rigd.models.rig_fitting.stretches import FrameSet, Recording, choose_stretches
from rigd.models.vision.geometry.rig import NO_SIZE, Rig
from rigd.models.vision.geometry.state import FOCAL, MOUNT_TURN, by_camera
from rigd.pipeline.fixer import observe_sample
from rigd.pipeline.model import Model
from rigd.pipeline.model_store import cameras_in_use
from rigd.pipeline.playback import samples_of
from rigd.pipeline.rig_file import RigFile, cameras_of
from rigd.site.config import CameraConfig, SiteConfig
from rigd.site.take import Take
from rigd.site.walk import is_walk
from rigd.system.terminal import aligned

log = structlog.get_logger()


@dataclass(frozen=True)
class Calibrated:
    file: RigFile
    report: str


def calibrate_rig(
    model: Model,
    name: str,
    recordings: Iterable[Recording],
    typed: Sequence[CameraConfig],
    progress: Progress,
) -> Calibrated:
    """`typed` are the cameras of site.toml; what has changed there is a first guess."""
    manifest = model.manifest
    if model.locator.relocalizer is None:
        raise InputError("the model has no landmark map, so there is nothing to calibrate against")
    surveyed = model.locator.relocalizer.map.rig
    nominal = _as_typed(surveyed, model, typed)
    found = calibrate(model.locator, nominal, choose_stretches(recordings), progress)
    file = RigFile(
        name=name,
        site=manifest.site.name,
        model=model.id,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        doubt_m=round(found.error_m, 4),
        cameras=cameras_of(found.rig, manifest.cameras),
    )
    return Calibrated(file, _report(found, surveyed, manifest.cameras))


def recording_of(model: Model, samples: Iterable[Sample], moving: bool) -> Recording:
    def frame_set(sample: Sample) -> FrameSet:
        return FrameSet(sample.header.time_s, lambda: observe_sample(model, sample).observation)

    return Recording((frame_set(sample) for sample in samples if sample.jpegs), moving)


def played(model: Model, takes: Iterable[Take]) -> Iterator[Recording]:
    """One after the other. What was wrong with each is logged once it has been played."""
    for take in takes:
        yield recording_of(model, samples_of(model, replay_take(take, speed=0)), is_walk(take))
        strangers = [name for name in take.cameras if name not in model.manifest.cameras]
        for warning in (*take.warnings(), *(f"{n} is no camera of the model" for n in strangers)):
            log.warning(f"{take.path}: {warning}")


def watched(
    model: Model, config: SiteConfig, site: Path, csi: str | None, seconds: float
) -> Iterator[Recording]:
    """The live rig, for so long. Nothing is written to disk."""
    radio = csi if model.manifest.radio else NO_RADIO
    source = open_live(cameras_in_use(config, model.manifest), site, radio)
    with closing(samples_of(model, source)) as samples:
        log.info(f"watching for {seconds:g} s: push the rig some metres, and turn it round")
        yield recording_of(model, _for_a_while(samples, seconds), moving=True)


def _for_a_while(samples: Iterable[Sample], seconds: float) -> Iterator[Sample]:
    """Says what ails a sensor as it happens, so that nobody walks in vain."""
    end_s, told = time.monotonic() + seconds, set[tuple[str, str]]()
    for sample in samples:
        for sensor, trouble in sorted(sample.header.troubles.items() - told):
            log.warning(f"{sensor}: {trouble}")
        told.update(sample.header.troubles.items())
        if time.monotonic() > end_s:
            return
        yield sample


def _as_typed(rig: Rig, model: Model, typed: Sequence[CameraConfig]) -> Rig:
    then = {camera.name: camera for camera in model.manifest.site.cameras}
    now = then | {camera.name: camera for camera in typed}
    old, new = (
        np.array([(each[name].yaw_deg, each[name].fov_deg) for name in model.manifest.cameras]).T
        for each in (then, now)
    )
    rig = spun(rig, wrap(np.radians(new[0]) - rig.yaw) * (old[0] != new[0]))
    return zoomed(rig, np.where(old[1] != new[1], zooms_to(rig, new[1]), 1))


def _report(found: Calibration, surveyed: Rig, names: Sequence[str]) -> str:
    """Each camera against the survey's in its place."""
    rig, followed, places = found.rig, found.followed, places_of(found.rig, surveyed)
    known = resized(surveyed[places], rig.size)
    changes = by_camera(departures(rig, known))
    rows = [["camera", "pictures", "views", "turned", "focal", "higher", "shutter", "delay"]]
    notes = []
    for camera in np.flatnonzero((rig.size != NO_SIZE).any(1)).tolist():
        rows.append([
            names[camera],
            "x".join(map(str, rig.size[camera])),
            str(found.matching[camera]),
            f"{np.degrees(norm(changes[camera, MOUNT_TURN])):.1f} deg",
            f"{100 * changes[camera, FOCAL]:+z.1f} %",
            f"{100 * (rig.offset - known.offset)[camera, 2]:+z.0f} cm",
            f"{1000 * rig.readout_s[camera]:z.0f} ms" if found.timed else "-",
            f"{1000 * rig.delay_s[camera]:+z.0f} ms" if found.timed else "-",
        ])  # fmt: skip
        if places[camera] != camera:
            notes.append(f"{names[camera]} is swapped: it looks where {names[places[camera]]} did.")
        if rig.upside_down[camera] != known.upside_down[camera]:
            notes.append(f"{names[camera]} is upside down, against the survey.")
    if not found.timed:
        notes.append("Shutter and delays stay the survey's: only a walk shows them.")
    summary = (
        f"{followed.fine} of {followed.tried} frame sets are fine with it, and it leaves fixes in"
        f" doubt by {1000 * found.error_m:.0f} mm."
    )
    return "\n".join([aligned(rows, text_columns=2), *notes, summary])
