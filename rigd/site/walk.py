"""Read a walk: a take during which the rig moved."""

import math
from collections import deque
from collections.abc import Container, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rigd.drivers.csi.packets import Packets
from rigd.errors import InputError
from rigd.site.config import Strict
from rigd.site.points import POINTS_FILE, Role
from rigd.site.table import read_table
from rigd.site.take import LOG_FILE, Take, parse_frame_file
from rigd.site.take_info import INFO_FILE, read_info
from rigd.site.text import Name
from rigd.site.timing import (
    CLOCK_FILE,
    TIMES_FILE,
    FrameTimes,
    Seconds,
    frame_times_s,
    log_clock,
    set_time_s,
)

WALKS_FOLDER = "walks"
STOPS_FILE, STOPS_COLUMNS = "stops.csv", ("time_s", "point")
TRUTH_FILE = "truth.csv"
_STOP_MARGIN_S = 2.0  # a stop may be named just before the first frame set, or after the last
_HELD_PACKETS = 100_000  # about 60 MB

TimedPackets = tuple[Packets, NDArray[np.float64]]


class Stop(Strict):
    """The rig stood on a point, at any heading."""

    time_s: Seconds
    point: Name


class Walk(Take):
    """Its times are seconds since the log's first packet. Its truth is for `rigd.site.truth`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._window = _PacketWindow(self.timed_packets())

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def role(self) -> Role:
        """A damaged `take.json` is an error here, as it may be that of a test walk."""
        is_test = (self.path / TRUTH_FILE).exists() or read_info(self.path).role == "test"
        return "test" if is_test else "reference"

    @cached_property
    def frame_times_s(self) -> FrameTimes:
        """By frame set's number (ascending) and camera."""
        return frame_times_s(self)

    @cached_property
    def set_times_s(self) -> dict[int, float]:
        """By frame set's number (ascending)."""
        return {number: set_time_s(frames) for number, frames in self.frame_times_s.items()}

    def stops(self, points: Container[str]) -> list[Stop]:
        """In the order of time. One at no known point, or outside the walk, is a problem."""
        path = self.path / STOPS_FILE
        rows = read_table(path, STOPS_COLUMNS).parse(Stop) if path.exists() else {}
        first_s = min(self.set_times_s.values(), default=-math.inf)
        last_s = max(self.set_times_s.values(), default=math.inf)
        stops = []
        for line, stop in rows.items():
            if stop.point not in points:
                cause = f"{POINTS_FILE} has no id {stop.point!r}"
            elif not first_s - _STOP_MARGIN_S <= stop.time_s <= last_s + _STOP_MARGIN_S:
                cause = f"{stop.time_s:g} s is outside the walk, {first_s:.1f} to {last_s:.1f} s"
            else:
                stops.append(stop)
                continue
            self.problems[f"{STOPS_FILE}, line {line}"] = f"left out, as {cause}"
        return sorted(stops, key=lambda stop: stop.time_s)

    def timed_packets(self) -> Iterator[TimedPackets]:
        """The whole log in batches, each with its packets' times, in constant memory."""
        clock = log_clock(self)
        for packets in self.stream_packets():
            yield packets, clock.times_s(packets)

    def packets_between(self, start_s: float, end_s: float) -> Packets:
        """Those after `start_s`, up to `end_s`. Going far back in a long log reads it anew."""
        if start_s < self._window.dropped_until_s:
            self._window = _PacketWindow(self.timed_packets())
        return self._window.between(start_s, end_s)


class _PacketWindow:
    """The latest stretch that was read of a log."""

    def __init__(self, batches: Iterator[TimedPackets]) -> None:
        self.dropped_until_s = -math.inf
        self._batches = batches
        self._held: deque[TimedPackets] = deque()

    def between(self, start_s: float, end_s: float) -> Packets:
        held = self._held
        while (not held or held[-1][1][-1] <= end_s) and (batch := next(self._batches, None)):
            held.append(batch)
            while held[0][1][-1] <= start_s and sum(len(p) for p, _ in held) > _HELD_PACKETS:
                self.dropped_until_s = held.popleft()[1][-1]
        return Packets.join(
            [
                packets[(times_s > start_s) & (times_s <= end_s)]
                for packets, times_s in held
                if times_s[-1] > start_s and times_s[0] <= end_s
            ]
        )


def is_recording_file(name: str) -> bool:
    """Whether rigd reads a file of this name in a take or a walk."""
    tables = (TIMES_FILE, CLOCK_FILE, STOPS_FILE, TRUTH_FILE)
    return name in (LOG_FILE, INFO_FILE, *tables) or parse_frame_file(name) is not None


def is_walk(take: Take) -> bool:
    """Told by where it lies, or else by its files, so that a walk may be copied anywhere."""
    places = (take.path.absolute(), take.path.resolve())
    if not take.path.is_dir():
        return False
    if any(place.parent.name == WALKS_FOLDER for place in places):
        return True
    if take.info.point or any(place.parent.parent.name == "surveys" for place in places):
        return False
    return any((take.path / name).exists() for name in (TIMES_FILE, STOPS_FILE, TRUTH_FILE))


def walks_in(path: Path) -> list[Walk]:
    """The take or walk itself, or those in a folder of them, such as the recorder's."""
    walks = [Walk(path)]
    if path.is_dir() and not _holds_readings(walks[0]):
        walks = [Walk(p) for p in sorted(path.iterdir()) if p.is_dir() and p.name[0] != "."]
    if not (walks := list(filter(_holds_readings, walks))):
        raise InputError(f"{path}: neither a take or walk, nor a folder of them")
    return walks


def _holds_readings(take: Take) -> bool:
    return bool(take.log or take.frame_sets)
