"""Join frame sets with the packets of the same window."""

import math
import time
from collections import deque

import numpy as np
from numpy.typing import NDArray

from rigd.capture.cameras import CameraBank
from rigd.capture.grouping import FrameSet
from rigd.capture.sample import Sample, SampleHeader
from rigd.capture.source import Source
from rigd.drivers.csi.packets import Packets
from rigd.drivers.rig import POLL_S, Readings

# Twenty times the rig's rate. Beyond it, a sample keeps the newest packets.
MAX_WINDOW_PACKETS = 4_000
_OVERRUN_SHOWN_S = 1.0
_WAIT_FOR_FRAMES_S = 0.1


class Sampler:
    """A sample for each frame set; while there are none, one every `idle_period_s`."""

    def __init__(self, source: Source, window_s: float, idle_period_s: float) -> None:
        self._cameras = CameraBank(source)
        self._patience_s = self._cameras.lost_after_s if source.rig.cameras else 0.0
        self._window_s, self._idle_period_s = window_s, idle_period_s
        self._batches: deque[tuple[Packets, NDArray[np.float64]]] = deque()  # with their times
        self._held_packets = 0
        self._started_s = self._last_set_s = self._last_sample_s = self._now_s = math.nan
        self._sequence = self._overruns = 0
        self._overran_s = -math.inf
        self._last_count: int | None = None

    @property
    def may_wait_s(self) -> float:
        """While frame sets come, they alone make samples, and waking in between is wasted."""
        flowing = self._now_s + _WAIT_FOR_FRAMES_S < self._last_set_s + self._patience_s
        return _WAIT_FOR_FRAMES_S if flowing else POLL_S

    def add(self, readings: Readings) -> list[Sample]:
        """The samples that are due after these readings."""
        now_s = self._now_s = readings.time_s
        if math.isnan(self._started_s):
            self._started_s = self._last_set_s = self._last_sample_s = now_s
        if overruns := self._overruns_in(readings):
            self._overruns += overruns
            self._overran_s = now_s
        self._hold(readings.packets)
        if sets := self._cameras.add(readings):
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

    def _hold(self, packets: Packets) -> None:
        if len(packets):
            # The card's clock dates them, so a backlog does not pass for fresh.
            elapsed_s = packets.steps_s().cumsum()
            self._batches.append((packets, self._now_s - (elapsed_s[-1] - elapsed_s)))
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
        jpegs = {frame.camera: frame.jpeg for frame in frame_set.frames} if frame_set else {}
        header = SampleHeader(
            sequence=self._sequence,
            frame=frame_set.number if frame_set else None,
            time_s=frame_set.last.time_s if frame_set else self._now_s,
            captured_s=frame_set.last.captured_s if frame_set else time.monotonic(),
            cameras=tuple(jpegs),
            troubles=self._cameras.troubles(),
            rates_hz=self._cameras.rates_hz(),
            span_s=min(self._window_s, self._now_s - self._started_s),
            overruns=self._overruns,
            overran=self._now_s - self._overran_s < _OVERRUN_SHOWN_S,
        )
        self._sequence += 1
        self._last_sample_s = self._now_s
        return Sample(header, jpegs, packets[first:], ages_s[first:].astype(np.float32))
