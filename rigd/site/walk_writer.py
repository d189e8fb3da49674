"""Write a walk as it happens. Whatever stops the writer, all that it has written is a walk."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rigd.drivers.csi.clock import LogClock
from rigd.drivers.csi.packets import Packets
from rigd.site.table import table_text
from rigd.site.take import LOG_FILE, frame_file
from rigd.site.take_info import INFO_FILE, TakeInfo
from rigd.site.timing import (
    CLOCK_COLUMNS,
    CLOCK_FILE,
    TIMES_COLUMNS,
    TIMES_FILE,
    FrameTimes,
    disorder,
    time_text,
)
from rigd.site.walk import STOPS_COLUMNS, STOPS_FILE, Stop

DRAFT_FILE = ".unfinished"
# Packets' times on the rig's clock are known no better than the time between two polls.
_CLOCKS_AGREE_S = 0.15


class WalkWriter:
    """Nothing is buffered, and a write that fails is taken back. The folder may be moved meanwhile.

    Times are given on the rig's clock, and stored as seconds since `origin_s`.
    """

    def __init__(self, folder: Path, info: TakeInfo, origin_s: float) -> None:
        self.origin_s = origin_s
        self.packets = self.frames = self.sets = self.bytes = 0
        self._folder = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        self._file_mode = os.fstat(self._folder).st_mode & 0o666  # as private as the folder
        self._sizes: dict[str, int] = {}  # of the files that grow
        self._unsynced: set[str] = set()
        self._latest: FrameTimes = {}
        self._clock, self._clock_behind_s = LogClock(), 0.0
        try:
            self.put_info(info)  # first, as it holds the role
            self.put_stops([])  # which tells a walk from a take, wherever it is copied to
        except OSError:
            self.close()
            raise

    def add_packets(self, packets: Packets, times_s: NDArray[np.float64]) -> None:
        """Where the card's clock has parted from the rig's, an anchor says so."""
        if not len(packets):
            return
        number, time_s = self.packets, float(times_s[0]) - self.origin_s
        behind_s = time_s - float(self._clock.times_s(packets)[0])
        if abs(behind_s - self._clock_behind_s) > _CLOCKS_AGREE_S:
            self._add_rows(CLOCK_FILE, CLOCK_COLUMNS, [(number, time_text(time_s))])
            self._clock_behind_s = behind_s
        self.append(LOG_FILE, packets.to_log())
        self.packets += len(packets)

    def add_set(
        self, number: int, jpegs: Mapping[str, bytes], times_s: Mapping[str, float]
    ) -> None:
        """The times come first, so that no frame is ever without one.

        A set of erratic cameras that would put the walk's times out of order is dropped.
        """
        stored_s = {camera: float(time_text(times_s[camera] - self.origin_s)) for camera in jpegs}
        if disorder({**self._latest, number: stored_s}):
            return
        names = {camera: frame_file(camera, number) for camera in sorted(jpegs)}
        rows = [(names[camera], time_text(stored_s[camera])) for camera in names]
        listed = self._sizes.get(TIMES_FILE, 0)
        try:
            self._add_rows(TIMES_FILE, TIMES_COLUMNS, rows)
            for camera, name in names.items():
                self.put(name, jpegs[camera])
        except OSError:
            for name in names.values():
                self._remove(name)
            self._cut(TIMES_FILE, listed)
            raise
        self.frames += len(names)
        self.sets += 1
        self._latest = {number: stored_s}

    def put_stops(self, stops: Sequence[Stop]) -> None:
        """All of them, with their times since the origin."""
        rows = [(time_text(stop.time_s), stop.point) for stop in stops]
        self.put(STOPS_FILE, table_text([STOPS_COLUMNS, *rows]).encode())

    def put_info(self, info: TakeInfo) -> None:
        self.put(INFO_FILE, info.to_file())

    def put(self, name: str, content: bytes) -> None:
        """A whole file, which appears in one step."""
        try:
            with self._opened(DRAFT_FILE, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) as descriptor:
                self._write(descriptor, content)
            os.replace(DRAFT_FILE, name, src_dir_fd=self._folder, dst_dir_fd=self._folder)
        except OSError:
            self._remove(DRAFT_FILE)
            raise
        self._unsynced.add(name)

    def append(self, name: str, content: bytes) -> None:
        size = self._sizes.get(name, 0)
        if not size:
            self.put(name, content)  # so that it is never seen empty
        else:
            try:
                with self._opened(name, os.O_WRONLY | os.O_APPEND) as descriptor:
                    self._write(descriptor, content)
            except OSError:
                self._cut(name, size)
                raise
            self._unsynced.add(name)
        self._sizes[name] = size + len(content)

    def take_unsynced(self) -> set[str]:
        """The files that changed since the call before, for `sync`."""
        names, self._unsynced = self._unsynced, set()
        return names

    def sync(self, names: set[str]) -> None:
        """Make them outlast a power cut. It may take long, so any thread may call it."""
        for name in names:
            with suppress(FileNotFoundError), self._opened(name, os.O_RDONLY) as descriptor:
                os.fsync(descriptor)
        os.fsync(self._folder)

    def close(self) -> None:
        os.close(self._folder)

    def _add_rows(
        self, name: str, columns: Sequence[str], rows: Sequence[Sequence[object]]
    ) -> None:
        """To a table, which gets its header with the first."""
        header = [] if self._sizes.get(name) else [columns]
        self.append(name, table_text([*header, *rows]).encode())

    def _write(self, descriptor: int, content: bytes) -> None:
        with open(descriptor, "wb", closefd=False) as file:
            file.write(content)
        self.bytes += len(content)

    def _cut(self, name: str, size: int) -> None:
        self._sizes[name] = size
        if not size:
            self._remove(name)
        with suppress(OSError), self._opened(name, os.O_WRONLY) as descriptor:
            os.ftruncate(descriptor, size)

    def _remove(self, name: str) -> None:
        with suppress(OSError):
            os.unlink(name, dir_fd=self._folder)

    @contextmanager
    def _opened(self, name: str, flags: int) -> Iterator[int]:
        descriptor = os.open(name, flags, self._file_mode, dir_fd=self._folder)
        try:
            yield descriptor
        finally:
            os.close(descriptor)
