"""Watch a walk's readings for what would spoil it, and pick the frame sets to keep."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rigd.capture.cameras import CameraBank
from rigd.capture.grouping import FrameSet
from rigd.capture.source import Source
from rigd.capture.thinning import MOVING_GAP_S, STANDING_GAP_S, Thinner
from rigd.collect.verdict import DARK_LEVEL
from rigd.collect.walking.stretches import Stretches, Trouble
from rigd.drivers.csi.records import UNKNOWN_SENDER
from rigd.drivers.jpeg import BadFrame, Picture
from rigd.drivers.rig import RADIO, Readings
from rigd.models.vision.picture_quality import brightness
from rigd.models.vision.sweep import SweepMeter
from rigd.site.config import SiteConfig
from rigd.site.radio import transmitter_indices


@dataclass(frozen=True)
class LookoutSettings:
    moving_deg_s: float = 6.0  # a rig that stands, with somebody leaning on it, sweeps less
    too_fast_deg_s: float = 100.0  # a 10 ms exposure then smears a corner over 9 px of 640
    too_fast_for_s: float = 0.1  # two sets running, as one alone may be a mismatch
    dark_for_s: float = 1.0  # exposure takes that long to settle behind a door
    silent_for_s: float = 2.0  # a transmitter fades for less behind a pillar
    silent_for_packets: int = 12  # of a slow transmitter's own


SETTINGS = LookoutSettings()
TOO_FAST = Trouble("too fast", "slow down, most of all in turns", SETTINGS.too_fast_for_s)
_OVERRUN = Trouble("data lost in a buffer overrun", "is the laptop overloaded?")
_NO_SENDER = Trouble(
    "packets name no sender", "load the driver with connector_log=0x5", SETTINGS.silent_for_s
)


class Lookout:
    def __init__(self, config: SiteConfig, source: Source) -> None:
        self.stretches = Stretches()
        self.sweep_deg_s: float | None = None
        self._config = config
        self._absent = [c.name for c in config.cameras if c.name not in source.rig.cameras]
        self._expects_radio = source.rig.has_radio or bool(source.take and config.transmitters)
        self._cameras = CameraBank(source)
        self._meter = SweepMeter({camera.name: camera.fov_deg for camera in config.cameras})
        self._looked_at, self._kept = Thinner(), Thinner()
        self._in_pictures: dict[str, Trouble] = {}  # by camera
        self._started_s = math.nan
        # By transmitter; a site that lists none has one that stands for all.
        self._heard_s = np.full(len(config.transmitters) or 1, -math.inf)
        self._counts = np.zeros(len(self._heard_s), int)
        self._unnamed = False

    @property
    def is_moving(self) -> bool | None:
        """None where the pictures don't tell."""
        return None if self.sweep_deg_s is None else self.sweep_deg_s > SETTINGS.moving_deg_s

    def see(self, readings: Readings) -> list[FrameSet]:
        """The sets to keep, with their usable frames."""
        if math.isnan(self._started_s):
            self._started_s = readings.time_s
        self._hear(readings)
        kept = []
        for frame_set in self._cameras.add(readings):
            if frame_set.frames and self._looked_at.keeps(frame_set.time_s, MOVING_GAP_S):
                usable = self._look_at(frame_set)
                gap_s = STANDING_GAP_S if self.is_moving is False else 0
                if usable.frames and self._kept.keeps(frame_set.time_s, gap_s):
                    kept.append(usable)
        self.stretches.note(readings.time_s, set(self._troubles(readings)))
        return kept

    def _hear(self, readings: Readings) -> None:
        if not len(packets := readings.packets):
            return
        transmitters = self._config.transmitters
        index = transmitter_indices(transmitters, packets)
        heard = index[index >= 0] if transmitters else np.zeros_like(index)
        self._heard_s[heard] = readings.time_s
        self._counts += np.bincount(heard, minlength=len(self._counts))
        self._unnamed = not len(heard) and bool((packets.sender == UNKNOWN_SENDER).all())

    def _look_at(self, frame_set: FrameSet) -> FrameSet:
        pictures = {}
        for frame in frame_set.frames:
            camera = frame.camera
            self._in_pictures.pop(camera, None)
            try:
                pictures[camera] = Picture(frame.jpeg)
                is_dark = brightness(pictures[camera]) < DARK_LEVEL
            except BadFrame as error:
                is_dark = str(error) == "black"
                self._in_pictures[camera] = Trouble(f"{camera} corrupt", "check its cable", 0.5)
            if is_dark:
                advice = "switch on the lights, or uncover it"
                self._in_pictures[camera] = Trouble(f"{camera} dark", advice, SETTINGS.dark_for_s)
        self.sweep_deg_s = self._meter.rate_deg_s(pictures, frame_set.times_s)
        return FrameSet(frame_set.number, [f for f in frame_set.frames if f.camera in pictures])

    def _troubles(self, readings: Readings) -> Iterator[Trouble]:
        devices = self._cameras.troubles() | dict.fromkeys(self._absent, "missing")
        for name, state in devices.items():
            advice = "run `rigd doctor`" if name == RADIO else "check its cable"
            yield Trouble(f"{name}{':' * (name == RADIO)} {state}", advice)
        yield from (trouble for name, trouble in self._in_pictures.items() if name not in devices)
        if devices.keys() >= self._cameras.rates_hz().keys():
            self.sweep_deg_s = None  # no camera is left to tell
        if (self.sweep_deg_s or 0) > SETTINGS.too_fast_deg_s:
            yield TOO_FAST
        if readings.overruns:
            yield _OVERRUN
        if self._unnamed:
            yield _NO_SENDER
        elif self._expects_radio and RADIO not in devices:
            yield from self._silences(readings.time_s)

    def _silences(self, now_s: float) -> Iterator[Trouble]:
        names = [transmitter.name for transmitter in self._config.transmitters] or ["Wi-Fi"]
        for name, heard_s, count in zip(names, self._heard_s, self._counts, strict=True):
            since_s = max(heard_s, self._started_s)
            interval_s = (since_s - self._started_s) / max(count, 1)
            patience_s = max(SETTINGS.silent_for_s, SETTINGS.silent_for_packets * interval_s)
            if now_s - since_s > patience_s:
                advice = "unless it is out of range here, check its power and channel"
                yield Trouble(f"{name} silent", advice)
