"""Watch a walk's readings for what would spoil it, and pick the frame sets to keep."""

from collections.abc import Iterator
from dataclasses import dataclass

from rigd.capture.cameras import CameraBank
from rigd.capture.grouping import FrameSet
from rigd.capture.source import Source
from rigd.capture.thinning import MOVING_GAP_S, STANDING_GAP_S, Thinner
from rigd.collect.verdict import DARK_LEVEL
from rigd.collect.walking.airwatch import AirWatch
from rigd.collect.walking.stretches import Stretches, Trouble
from rigd.drivers.jpeg import BadFrame, Picture
from rigd.drivers.live import NO_DEVICE
from rigd.drivers.rig import RADIO, Readings
from rigd.models.vision.picture_quality import brightness
from rigd.models.vision.sweep import SweepMeter
from rigd.site.config import SiteConfig


@dataclass(frozen=True)
class LookoutSettings:
    moving_deg_s: float = 6.0  # a rig that stands, with somebody leaning on it, sweeps less
    too_fast_deg_s: float = 100.0  # a 10 ms exposure then smears a corner over 9 px of 640
    too_fast_for_s: float = 0.1  # two sets running, as one alone may be a mismatch
    dark_for_s: float = 1.0  # exposure takes that long to settle behind a door
    corrupt_for_s: float = 0.5  # a single frame may be lost on any cable


SETTINGS = LookoutSettings()
_TOO_FAST = Trouble("too fast", "slow down, most of all in turns", SETTINGS.too_fast_for_s)
_OVERRUN = Trouble("data lost in a buffer overrun", "is the laptop overloaded?")


class Lookout:
    def __init__(self, config: SiteConfig, source: Source, minds_speed: bool = True) -> None:
        self.stretches = Stretches()
        self.sweep_deg_s: float | None = None
        self.damaged_frames = 0
        self._air = AirWatch(config.transmitters)
        self._has_frames = False
        self._minds_speed = minds_speed
        self._absent = [c.name for c in config.cameras if c.name not in source.rig.cameras]
        self._expects_radio = source.rig.has_radio or bool(source.take and config.transmitters)
        self._cameras = CameraBank(source)
        self._meter = SweepMeter({camera.name: camera.fov_deg for camera in config.cameras})
        self._looked_at, self._kept = Thinner(), Thinner()
        self._in_pictures: dict[str, Trouble] = {}  # by camera

    @property
    def is_moving(self) -> bool | None:
        """None where the pictures don't tell."""
        return None if self.sweep_deg_s is None else self.sweep_deg_s > SETTINGS.moving_deg_s

    def see(self, readings: Readings) -> list[FrameSet]:
        """The sets to keep, with their usable frames."""
        self._air.hear(readings.time_s, readings.packets)
        kept = []
        for frame_set in self._cameras.add(readings):
            if frame_set.frames and self._looked_at.keeps(frame_set.time_s, MOVING_GAP_S):
                usable = self._look_at(frame_set)
                gap_s = STANDING_GAP_S if self.is_moving is False else 0
                if usable.frames and self._kept.keeps(frame_set.time_s, gap_s):
                    kept.append(usable)
                    self._has_frames = True
        self.stretches.note(readings.time_s, set(self._troubles(readings)))
        return kept

    def problems(self, origin_s: float) -> Iterator[str]:
        """What has spoilt the walk so far, with times since `origin_s`."""
        yield from self.stretches.in_words(origin_s)
        for name in self._air.never_heard:
            yield f"{name} silent throughout: check its power and channel"
        if not self._has_frames:
            yield "no frames, and only the cameras can tell where a walk went"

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
                self.damaged_frames += not is_dark
                corrupt = Trouble(f"{camera} corrupt", "check its cable", SETTINGS.corrupt_for_s)
                self._in_pictures[camera] = corrupt
            if is_dark:
                advice = "switch on the lights, or uncover it"
                self._in_pictures[camera] = Trouble(f"{camera} dark", advice, SETTINGS.dark_for_s)
        self.sweep_deg_s = self._meter.rate_deg_s(pictures, frame_set.times_s)
        return FrameSet(frame_set.number, [f for f in frame_set.frames if f.camera in pictures])

    def _troubles(self, readings: Readings) -> Iterator[Trouble]:
        devices = self._cameras.troubles() | dict.fromkeys(self._absent, "missing")
        for name, state in devices.items():
            advice = (
                "run `rigd doctor`"
                if name == RADIO or state == NO_DEVICE
                else "check cable and cap"
            )
            yield Trouble(f"{name}{':' * (name == RADIO)} {state}", advice)
        yield from (trouble for name, trouble in self._in_pictures.items() if name not in devices)
        if devices.keys() >= self._cameras.rates_hz().keys():
            self.sweep_deg_s = None  # no camera is left to tell
        if self._minds_speed and (self.sweep_deg_s or 0) > SETTINGS.too_fast_deg_s:
            yield _TOO_FAST
        if readings.overruns:
            yield _OVERRUN
        if self._expects_radio and RADIO not in devices:
            yield from self._air.troubles(readings.time_s)
