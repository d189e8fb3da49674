"""A recording that behaves as the rig did."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from rigd.drivers.csi.clock import LogClock
from rigd.drivers.csi.packets import NO_PACKETS, Packets
from rigd.drivers.rig import POLL_S, Frame, Readings

_ROUNDING_S = 1e-6


@dataclass(frozen=True)
class RecordedSet:
    """A frame set whose files are read only when it is due."""

    number: int
    times_s: Mapping[str, float]  # by camera, since the log's first packet
    jpeg: Callable[[str], bytes]  # of a camera

    @property
    def due_s(self) -> float:
        return max(self.times_s.values())


class ReplayRig:
    """Gives packets by the card's clock and frame sets by their times, `speed` times as fast.

    At speed 0 the clock moves only as the reader polls, so nothing is ever late.
    """

    def __init__(
        self,
        log: Iterator[Packets] | None,
        frame_sets: Iterable[RecordedSet],
        cameras: Sequence[str],
        speed: float = 1.0,
        after_s: float | None = None,
        clock: LogClock | None = None,
    ) -> None:
        """With `after_s`, the replay goes on from that time."""
        self.cameras = cameras
        self.has_radio = log is not None
        self._log = log or iter(())
        self._sets = (
            s for s in frame_sets if after_s is None or fmean(s.times_s.values()) > after_s
        )
        self._next_set = next(self._sets, None)
        self._speed = speed
        first_s = min(self._next_set.due_s, 0.0) if self._next_set else 0.0
        self._now_s = first_s if after_s is None else after_s
        self._origin_s: float | None = None  # the host's time when the rig's clock read 0
        self._batch, self._times_s = NO_PACKETS, np.empty(0)
        self._clock = clock or LogClock()
        if after_s is not None:
            for _ in self._packets_until(after_s):
                pass

    def poll(self, wait_s: float = POLL_S) -> Readings | None:
        """See `Rig.poll`."""
        if not self._next_set and not self._has_packets():
            return None
        due_s = self._now_s + wait_s * max(self._speed, 1)
        # Nor does the clock run past the recording's end.
        next_s = self._next_set.due_s if self._next_set else float(self._times_s[-1])
        due_s = max(min(due_s, next_s), self._now_s)
        if 0 < self._speed < 1:
            due_s = min(due_s, self._now_s + wait_s * self._speed)
        # All is read before the wait, as a device has read a frame by the time that it is given.
        captured_s, self._now_s = self._host_time_s(due_s), due_s
        frames: list[Frame] = []
        if self._next_set and self._next_set.due_s <= due_s:
            due, self._next_set = self._next_set, next(self._sets, None)
            frames = [
                Frame(camera, due.jpeg(camera), time_s, captured_s, due.number)
                for camera, time_s in sorted(due.times_s.items(), key=lambda item: item[1])
            ]
        batches = list(self._packets_until(due_s))
        times_s = np.concatenate([[], *(times_s for _, times_s in batches)])
        packets = Packets.join([packets for packets, _ in batches])
        if (early_s := captured_s - time.monotonic()) > 0:
            time.sleep(early_s)
        return Readings(due_s, packets, frames, recorded_s=times_s)

    def close(self) -> None:
        """See `Rig.close`."""
        self._log, self._batch, self._next_set = iter(()), NO_PACKETS, None

    def _host_time_s(self, due_s: float) -> float:
        """When that is due, however late it is given, so that running late shows as latency."""
        if not self._speed:
            return time.monotonic()
        if self._origin_s is None:
            self._origin_s = time.monotonic() - self._now_s / self._speed
        return self._origin_s + due_s / self._speed

    def _has_packets(self) -> bool:
        if not len(self._batch):
            self._batch = next(self._log, NO_PACKETS)
            self._times_s = self._clock.times_s(self._batch)
        return bool(len(self._batch))

    def _packets_until(self, time_s: float) -> Iterator[tuple[Packets, NDArray[np.float64]]]:
        while self._has_packets() and self._times_s[0] <= time_s + _ROUNDING_S:
            due = int(np.searchsorted(self._times_s, time_s + _ROUNDING_S, "right"))
            yield self._batch[:due], self._times_s[:due]
            self._batch, self._times_s = self._batch[due:], self._times_s[due:]
