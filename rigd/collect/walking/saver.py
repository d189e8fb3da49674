"""Keep a walk on the disk while it is recorded."""

import shutil
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from rigd.capture.grouping import FrameSet
from rigd.capture.source import Source
from rigd.drivers.rig import Readings
from rigd.site.points import Point
from rigd.site.table import MAX_ROWS
from rigd.site.take_info import TakeInfo
from rigd.site.timing import MAX_TIME_S
from rigd.site.walk import Stop
from rigd.site.walk_writer import WalkWriter
from rigd.system.atomic import make_folder
from rigd.system.shelf import Shelf, is_filled

_SYNC_EVERY_S = 0.5
_MARGIN = 0.999  # of a walk's limits, for what one more poll may bring


class WalkSaver:
    """The walk leaves its draft's place with its first readings, so it is never there and empty.

    While an older walk has its name, it lies on that one's shelf.
    """

    def __init__(self, draft: Path, shelf: Shelf, info: TakeInfo, source: Source) -> None:
        self.path, self.role = shelf.place, info.role
        self.writer: WalkWriter | None = None
        self.duration_s = 0.0
        self._draft, self._shelf, self._info, self._source = draft, shelf, info, source
        self._senders: Counter[str] = Counter()
        self._overruns = 0
        self._opened = ExitStack()
        self._syncer = ThreadPoolExecutor(1)
        self._syncing: Future[None] | None = None
        self._sync_due_s = 0.0

    @property
    def is_at_limit(self) -> bool:
        frames = self.writer.frames if self.writer else 0
        return frames > _MARGIN * MAX_ROWS or self.duration_s > _MARGIN * MAX_TIME_S

    def room_s(self) -> float | None:
        """For how much longer the disk has room, at the rate so far."""
        if not self.writer or self.duration_s < 1:
            return None
        return shutil.disk_usage(self._draft.parent).free * self.duration_s / self.writer.bytes

    def save(self, readings: Readings, sets: Sequence[FrameSet]) -> None:
        if not (self.writer or sets or len(readings.packets)):
            return
        writer = self.writer or self._begin(readings)
        writer.add_packets(readings.packets, readings.packet_times_s())
        self._senders.update(readings.packets.sender_counts())
        for frame_set in sets:
            jpegs = {frame.camera: frame.jpeg for frame in frame_set.frames}
            writer.add_set(frame_set.number, jpegs, frame_set.times_s)
        if not self.writer:
            if is_filled(self.path):
                self.path = self._shelf.keep(self._draft)
            else:
                self._shelf.replace(self._draft)
            self.writer = writer
        self._overruns += readings.overruns
        self.duration_s = max(readings.time_s - writer.origin_s, 0)
        self._keep_syncing(writer)

    def save_stops(self, stops: Sequence[Stop], points: Mapping[str, Point]) -> None:
        """With their points' places, so that a later change of the table is noticed."""
        places = {stop.point: points[stop.point].place for stop in stops}
        self._info = self._info.model_copy(update={"stops": places})
        if self.writer:
            self.writer.put_stops(stops)
            self.writer.put_info(self._info)

    def finish(self, problems: Sequence[str]) -> None:
        """A `take.json` without a duration is the sign of a walk that was cut off."""
        summary = {
            "duration_s": round(self.duration_s, 3),
            "packets": self._senders.total(),
            "senders": dict(sorted(self._senders.items())),
            "skipped": {"overruns": self._overruns} if self._overruns else {},
            "problems": tuple(problems),
        }
        if self.writer:
            self.writer.put_info(self._info.model_copy(update=summary))

    def close(self) -> None:
        with self._opened:
            self._syncer.shutdown()
            if self.writer:
                self.writer.sync(self.writer.take_unsynced())

    def _begin(self, readings: Readings) -> WalkWriter:
        first_s = next(iter(readings.packet_times_s()), readings.time_s)
        origin_s = 0.0 if self._source.take else float(first_s)
        started = datetime.fromtimestamp(time.time() - (readings.time_s - origin_s), UTC)
        self._info = self._info.model_copy(
            update={"started": started.isoformat(timespec="milliseconds")}
        )
        make_folder(self._draft, private=True)
        writer = WalkWriter(self._draft, self._info, origin_s)
        self._opened.callback(writer.close)
        return writer

    def _keep_syncing(self, writer: WalkWriter) -> None:
        """Against an empty battery. In a thread, as the devices' buffers hold only a second."""
        if time.monotonic() >= self._sync_due_s and (not self._syncing or self._syncing.done()):
            if self._syncing:
                self._syncing.result()
            self._syncing = self._syncer.submit(writer.sync, writer.take_unsynced())
            self._sync_due_s = time.monotonic() + _SYNC_EVERY_S
