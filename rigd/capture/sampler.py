"""Join frame sets with the packets of the same window."""

import math
import time
from collections import deque
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rigd.capture.cameras import CameraBank
from rigd.capture.grouping import FrameSet
from rigd.capture.sample import Sample, SampleHeader
from rigd.capture.source import Source
from rigd.drivers.csi.packets import Packets
from rigd.drivers.rig import POLL_S, Readings
from rigd.site.radio import RadioSetup

# Twenty times the rig's rate. Beyond it, a sample keeps the newest packets.
MAX_WINDOW_PACKETS = 4_000
_OVERRUN_SHOWN_S = 1.0
_WAIT_FOR_FRAMES_S = 0.25
_IDLE_PERIODS_S = 0.1, 0.5  # the shortest and the longest


@dataclass(frozen=True)
class Pace:
    window_s: float  # how far back a sample's packets reach
    idle_period_s: float  # between samples, while there are no frame sets

    @classmethod
    def of(cls, radio: RadioSetup | None) -> Self:
        """For a model with this radio."""
        window_s, interval_s = (radio.window_s, radio.interval_s) if radio else (0, 0)
        return cls(window_s, float(np.clip(interval_s, *_IDLE_PERIODS_S)))


class Sampler:
    """A sample for each frame set; while there are none, one every `idle_period_s`."""

    def __init__(self, source: Source, pace: Pace) -> None:
        self.count = 0  # of the samples so far
        self._source = source
        self._cameras = CameraBank(source)
        self._patience_s = self._cameras.lost_after_s if source.rig.cameras else 0.0
        self._window_s, self._idle_period_s = pace.window_s, pace.idle_period_s
        self._batches: deque[tuple[Packets, NDArray[np.float64]]] = deque()  # with their times
        self._held_packets = 0
        self._started_s = self._last_set_s = self._last_sample_s = self._now_s = math.nan
        self._overruns = 0
        self._overran_s = -math.inf
        self._last_count: int | None = None

    @property
    def may_wait_s(self) -> float:
        """While frame sets come, they alone make samples, and waking in between is wasted."""
        until_idle_s = self._last_set_s + self._patience_s - self._now_s
        flowing = self._last_set_s > self._started_s and until_idle_s > POLL_S
        return min(until_idle_s, _WAIT_FOR_FRAMES_S) if flowing else POLL_S

    def add(self, readings: Readings) -> list[Sample]:
        """The samples that are due after these readings."""
        now_s = self._now_s = readings.time_s
        if math.isnan(self._started_s):
            self._started_s = self._last_set_s = self._last_sample_s = now_s
        if overruns := self._overruns_in(readings):
            self._overruns += overruns
            self._overran_s = now_s
        self._hold(readings)
        # Each set of a recording is answered for, even one with nothing left in it.
        if sets := [s for s in self._cameras.add(readings) if s.frames or self._source.take]:
            self._last_set_s = now_s
            return [self._sample(frame_set) for frame_set in sets]
        idle = now_s - self._last_set_s > self._patience_s
        due = now_s - self._last_sample_s >= self._idle_period_s - 1e-6
        return [self._sample(None)] if idle and due else []

    def sample_now(self) -> Sample:
        """Of the packets at hand, whether or not a sample is due."""
        if math.isnan(self._now_s):
            self.add(Readings(0.0))
        return self._sample(None)

    def _overruns_in(self, readings: Readings) -> int:
        """The driver's own queue overruns too, which shows only in the card's count."""
        packets, before = readings.packets, self._last_count
        if len(packets):
            self._last_count = int(packets.head["count"][-1])
        return readings.overruns or int(bool(len(packets)) and packets.has_gap(before))

    def _hold(self, readings: Readings) -> None:
        if len(packets := readings.packets):
            self._batches.append((packets, readings.packet_times_s()))
            self._held_packets += len(packets)
        while self._batches and (
            self._batches[0][1][-1] < self._now_s - self._window_s
            or self._held_packets - len(self._batches[0][0]) >= MAX_WINDOW_PACKETS
        ):
            self._held_packets -= len(self._batches.popleft()[0])

    def _sample(self, frame_set: FrameSet | None) -> Sample:
        packets = Packets.join([packets for packets, _ in self._batches])
        ages_s = self._now_s - np.concatenate([[], *(times for _, times in self._batches)])
        too_old = np.flatnonzero(ages_s > self._window_s)
        first = max(too_old[-1] + 1 if len(too_old) else 0, len(packets) - MAX_WINDOW_PACKETS)
        frames = frame_set.frames if frame_set else ()
        time_s = frame_set.time_s if frames and frame_set else self._now_s
        header = SampleHeader(
            sequence=self.count,
            frame=frame_set.number if frame_set else None,
            time_s=time_s,
            wall_s=self._source.wall_s(time_s),
            captured_s=frames[-1].captured_s if frames else time.monotonic(),
            frame_times_s={frame.camera: frame.time_s for frame in frames},
            troubles=self._cameras.troubles(),
            rates_hz=self._cameras.rates_hz(),
            span_s=min(self._window_s, self._now_s - self._started_s),
            overruns=self._overruns,
            overran=self._now_s - self._overran_s < _OVERRUN_SHOWN_S,
        )
        self.count += 1
        self._last_sample_s = self._now_s
        jpegs = {frame.camera: frame.jpeg for frame in frames}
        return Sample(header, jpegs, packets[first:], ages_s[first:].astype(np.float32))
