"""A recording that behaves as the rig did."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rigd.drivers.csi.packets import NO_PACKETS, Packets
from rigd.drivers.rig import POLL_S, Frame, Readings

_ROUNDING_S = 1e-6


@dataclass(frozen=True)
class RecordedSet:
    """A frame set whose files are read only when it is due."""

    number: int
    time_s: float  # since the log's first packet
    jpegs: Callable[[], dict[str, bytes]]  # by camera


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
    ) -> None:
        """With `after_s`, the replay goes on from that time."""
        self.cameras = cameras
        self.has_radio = log is not None
        self._log = log or iter(())
        self._sets = (s for s in frame_sets if after_s is None or s.time_s > after_s)
        self._next_set = next(self._sets, None)
        self._speed = speed
        self._now_s = after_s or 0.0
        self._origin_s: float | None = None  # the host's time when the rig's clock read 0
        self._batch, self._times_s = NO_PACKETS, np.empty(0)
        self._log_time_s = 0.0
        self._last_clock_us: int | None = None
        if after_s is not None:
            for _ in self._packets_until(after_s):
                pass

    def poll(self, wait_s: float = POLL_S) -> Readings | None:
        """See `Rig.poll`."""
        if not self._next_set and not self._has_packets():
            return None
        due_s = self._now_s + wait_s * max(self._speed, 1)
        if self._next_set:
            due_s = max(min(due_s, self._next_set.time_s), self._now_s)
        if 0 < self._speed < 1:
            due_s = min(due_s, self._now_s + wait_s * self._speed)
        captured_s = self._wait_until(due_s)
        self._now_s = due_s
        frames: list[Frame] = []
        if self._next_set and self._next_set.time_s <= due_s:
            due, self._next_set = self._next_set, next(self._sets, None)
            jpegs = due.jpegs().items()
            frames = [Frame(name, jpeg, due_s, captured_s, due.number) for name, jpeg in jpegs]
        return Readings(due_s, Packets.join(list(self._packets_until(due_s))), frames)

    def close(self) -> None:
        """See `Rig.close`."""
        self._log, self._batch, self._next_set = iter(()), NO_PACKETS, None

    def _wait_until(self, due_s: float) -> float:
        """Returns the host's time at which it was due, so that running late shows as latency."""
        now_s = time.monotonic()
        if not self._speed:
            return now_s
        if self._origin_s is None:
            self._origin_s = now_s - self._now_s / self._speed
        host_due_s = self._origin_s + due_s / self._speed
        time.sleep(max(host_due_s - now_s, 0))
        return host_due_s

    def _has_packets(self) -> bool:
        if not len(self._batch):
            self._batch = next(self._log, NO_PACKETS)
            if len(self._batch):
                self._times_s = self._log_time_s + self._batch.steps_s(self._last_clock_us).cumsum()
                self._log_time_s = float(self._times_s[-1])
                self._last_clock_us = int(self._batch.head["clock_us"][-1])
        return bool(len(self._batch))

    def _packets_until(self, time_s: float) -> Iterator[Packets]:
        while self._has_packets() and self._times_s[0] <= time_s + _ROUNDING_S:
            due = int(np.searchsorted(self._times_s, time_s + _ROUNDING_S, "right"))
            yield self._batch[:due]
            self._batch, self._times_s = self._batch[due:], self._times_s[due:]
