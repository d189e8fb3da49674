"""A trained model at work: readings in, fixes out."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from rigd.drivers.csi.packets import Packets
from rigd.drivers.jpeg import Picture
from rigd.errors import InputError, describe
from rigd.fix import Belief, Fix
from rigd.models.coarse.locator import CoarseLocator
from rigd.models.errors import ModelError
from rigd.models.estimate import Estimate
from rigd.models.locator import Locator
from rigd.models.observation import Observation
from rigd.pipeline.methods import SERVED
from rigd.pipeline.model_store import StoredModel, read_model
from rigd.pipeline.trolley import Trolley, about_base, with_doubt_of, with_rig_file
from rigd.site.config import RADIO_SENSOR
from rigd.site.take import Take
from rigd.site.timing import TIMES_FILE, frame_times_s, set_time_s, started_s

_LEAST_BELIEF = 0.001


@dataclass(frozen=True)
class TakeReading:
    """A take as the models see it."""

    observation: Observation
    frame: int | None
    warnings: Sequence[str]
    wall_s: float  # when it was sensed, in seconds since 1970; now, if the take has no date


class Model:
    """The networks and landmarks of one site. Use it from one thread at a time."""

    def __init__(self, stored: StoredModel, trolley: Trolley | None = None) -> None:
        self.trolley = trolley or Trolley()
        self.manifest = manifest = stored.manifest
        self.id = manifest.id
        self._marks_xy = np.array([(mark.x, mark.y) for mark in manifest.marks])
        names = [mark.id for mark in manifest.marks]
        self.coarse = CoarseLocator(stored.files)
        rooms = [manifest.site.room_at(mark.x, mark.y) for mark in manifest.marks]
        rig = None
        if calibration := self.trolley.calibration:
            rig = calibration.rig_for(manifest)
            calibration.warn_of_other_site(manifest)
        self.locator = Locator(
            stored.files, self.coarse, names, self._marks_xy, manifest.cameras, rooms, rig
        )

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        trolley: Trolley | None = None,
        rig: str | os.PathLike[str] | None = None,
    ) -> Self:
        """The model that `rigd train` wrote into `folder`. `rig` is a file of `rigd calibrate`."""
        trolley = with_rig_file(trolley or Trolley(), None if rig is None else Path(rig))
        try:
            return cls(read_model(Path(folder)), trolley)
        except ModelError as error:
            raise ModelError(f"{folder}: {error}") from None

    @property
    def methods(self) -> tuple[str, ...]:
        """Those that this model was trained for."""
        return tuple(name for name, method in SERVED.items() if method.needs <= self.coarse.sensors)

    def locate(self, take: str | os.PathLike[str], method: str = "auto") -> Fix:
        """One fix for a take's folder or a `.dat` file. Unusable files become warnings."""
        started = time.perf_counter()
        reading = self.read_take(Take(Path(take)))
        estimate = self.estimate(reading.observation, method)
        fix = self.fix(estimate, reading.wall_s, reading.frame, reading.warnings)
        return fix.with_latency(time.perf_counter() - started)

    def estimate(self, observation: Observation, method: str) -> Estimate:
        """One method's answer, from nothing but this observation."""
        self.check_method(method)
        return SERVED[method].answer(self, observation)

    def check_method(self, method: str) -> None:
        """Refuse a method whose sensor the survey lacked. A fusion makes do with either."""
        if method not in SERVED or not SERVED[method].makes_do_with(self.coarse.sensors):
            raise InputError(
                f"the model of {self.manifest.site.name!r} has no method {method!r}, only"
                f" {', '.join(self.methods)}: was that sensor in the survey?"
            )

    def observe(
        self,
        packets: Packets,
        pictures: Mapping[str, Picture],
        times_s: Mapping[str, float] | None = None,
    ) -> Observation:
        """Packets, and pictures and their times by camera, in the order of the training."""
        radio, cameras = self.manifest.radio, self.manifest.cameras
        mean_s = set_time_s(times_s) if times_s else 0.0
        return Observation(
            radio.radio(packets) if radio else None,
            [pictures.get(camera) for camera in cameras],
            [times_s.get(camera, mean_s) - mean_s for camera in cameras] if times_s else None,
        )

    def read_take(self, take: Take, only: int | None = None) -> TakeReading:
        """All of a take's packets, with `only` that frame set or the first of its most complete."""
        cameras, radio = set(self.manifest.cameras), self.manifest.radio
        packets = take.packets()
        frame, pictures = None, dict[str, Picture]()
        for number, files in take.frame_sets.items():
            if only in (None, number) and len(cameras & files.keys()) > len(pictures):
                usable = {name: p for name, p in take.pictures(number).items() if name in cameras}
                if len(usable) > len(pictures):
                    frame, pictures = number, usable
        times_s = _times_of_set(take, frame)
        warnings = take.warnings()
        warnings += [
            f"{name} is no camera of the model" for name in take.cameras if name not in cameras
        ]
        warnings += [f"{name} missing" for name in self.manifest.cameras if name not in pictures]
        warnings += radio.warnings(packets) if radio else []
        started = started_s(take)
        wall_s = started + (set_time_s(times_s) if times_s else 0) if started else time.time()
        return TakeReading(self.observe(packets, pictures, times_s), frame, warnings, wall_s)

    def fix(
        self, estimate: Estimate, time_s: float, frame: int | None, warnings: Sequence[str]
    ) -> Fix:
        """The estimate in the site's own words."""
        said = (*warnings, *estimate.warnings)
        time_s, rig = round(time_s, 3), self.trolley.name
        estimate = about_base(with_doubt_of(estimate, self.trolley.calibration), self.trolley.base)
        if estimate.xy is None:
            return Fix(time=time_s, frame=frame, warnings=said, rig=rig, model=self.id)
        x, y = estimate.xy
        heading, radius = estimate.heading_deg, estimate.radius95_m
        velocity, turn_rate = estimate.velocity, estimate.turn_rate_deg_s
        cameras = [self.manifest.cameras[index] for index in sorted(estimate.used_cameras)]
        return Fix(
            time=time_s,
            frame=frame,
            status=estimate.status,
            x=round(x, 4),
            y=round(y, 4),
            heading_deg=None if heading is None else round((heading + 180) % 360 - 180, 2),
            radius95_m=None if radius is None else round(radius, 4),
            covariance=_covariance_rows(estimate),
            velocity=velocity and (round(velocity[0], 3), round(velocity[1], 3)),
            turn_rate_deg_s=None if turn_rate is None else round(turn_rate, 2),
            room=self.manifest.site.room_at(x, y),
            point=self.nearest_mark(x, y),
            sensors=(*[RADIO_SENSOR] * estimate.used_radio, *cameras),
            warnings=said,
            rig=rig,
            model=self.id,
        )

    def belief(self, estimate: Estimate, time_s: float) -> Belief | None:
        """The estimate's belief by mark, where it has one."""
        if estimate.belief is None:
            return None
        likely = np.flatnonzero(estimate.belief >= _LEAST_BELIEF)
        marks = {self.manifest.marks[n].id: round(float(estimate.belief[n]), 4) for n in likely}
        return Belief(time=round(time_s, 3), marks=marks)

    def nearest_mark(self, x: float, y: float) -> str:
        """Among the marks that the model was trained on."""
        return self.manifest.marks[int(np.hypot(*(self._marks_xy - (x, y)).T).argmin())].id


def _covariance_rows(estimate: Estimate) -> Any:
    """Symmetric, to six digits, and silent on a heading that there is not."""
    if estimate.covariance is None:
        return None
    rows = ((estimate.covariance + estimate.covariance.T) / 2).tolist()
    known = 2 if estimate.heading_deg is None else 3
    return [
        [float(f"{value:.6g}") if max(i, j) < known else None for j, value in enumerate(row)]
        for i, row in enumerate(rows)
    ]


def _times_of_set(take: Take, number: int | None) -> Mapping[str, float]:
    """A standing rig is located without them too, so bad times are only a problem."""
    if number is None or not (take.path / TIMES_FILE).exists():
        return {}
    try:
        return frame_times_s(take).get(number, {})
    except (InputError, OSError) as error:
        take.problems[TIMES_FILE] = describe(error).removeprefix(str(take.path / TIMES_FILE))[2:]
        return {}
