"""Record one take into memory."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from rigd.capture.cameras import CameraBank
from rigd.capture.grouping import FrameSet
from rigd.capture.source import Source
from rigd.drivers.csi.packets import Packets
from rigd.drivers.jpeg import BadFrame, Picture
from rigd.drivers.rig import Readings
from rigd.site.take import MAX_TAKE_LOG_BYTES

_EXPOSURE_SETTLES_S = 2.0
_LARGEST_PACKET_BYTES = 2000  # in a log, with its frame
_MAX_FRAME_BYTES = 2**30


@dataclass(frozen=True)
class Goal:
    packets: int
    frame_sets: int
    timeout_s: float  # on the rig's clock


@dataclass(frozen=True)
class StoredSet:
    times_s: dict[str, float]  # on the rig's clock, by camera
    jpegs: dict[str, bytes]  # the usable ones, by camera

    @property
    def skew_s(self) -> float:
        return max(self.times_s.values()) - min(self.times_s.values())


@dataclass
class Recording:
    started_s: float  # on the rig's clock
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    first_packet_s: float | None = None  # on the rig's clock
    duration_s: float = 0.0
    batches: list[Packets] = field(default_factory=list)
    senders: Counter[str] = field(default_factory=Counter)
    sets: list[StoredSet] = field(default_factory=list)
    frames: Counter[str] = field(default_factory=Counter)  # stored, by camera
    troubles: dict[str, str] = field(default_factory=dict)  # the latest, by device
    overruns: int = 0
    frame_bytes: int = 0

    @property
    def origin_s(self) -> float:
        """What the times in a take's files count from."""
        return self.started_s if self.first_packet_s is None else self.first_packet_s

    def add_packets(self, readings: Readings) -> None:
        if len(packets := readings.packets):
            if self.first_packet_s is None:
                self.first_packet_s = float(readings.packet_times_s()[0])
            self.batches.append(packets)
            self.senders.update(packets.sender_counts())

    def add_set(self, frame_set: FrameSet, awaited: set[str]) -> None:
        jpegs = {}
        for frame in frame_set.frames:
            try:
                Picture(frame.jpeg)
                jpegs[frame.camera] = frame.jpeg
            except BadFrame as error:
                self.troubles[frame.camera] = str(error)
        if jpegs and awaited <= jpegs.keys():
            self.sets.append(StoredSet({c: frame_set.times_s[c] for c in jpegs}, jpegs))
            self.frames.update(jpegs.keys())
            self.frame_bytes += sum(map(len, jpegs.values()))

    @property
    def is_full(self) -> bool:
        """Any more would be beyond what a take may hold."""
        log_bytes = self.senders.total() * _LARGEST_PACKET_BYTES
        return log_bytes > MAX_TAKE_LOG_BYTES or self.frame_bytes > _MAX_FRAME_BYTES


def record(source: Source, goal: Goal, show: Callable[[Recording], None]) -> Recording:
    """Until the goal is met, the input ends or the time is up. Packets are kept throughout."""
    cameras, recording = CameraBank(source), Recording(0.0 if source.take else time.monotonic())
    while readings := source.rig.poll():
        recording.duration_s = readings.time_s - recording.started_s
        recording.overruns += readings.overruns
        recording.add_packets(readings)
        # A camera's first frames are black, so a live take waits a little for whole sets.
        settling = not (source.take or recording.sets or recording.duration_s > _EXPOSURE_SETTLES_S)
        awaited = set(source.rig.cameras) - readings.faults.keys() if settling else set()
        for frame_set in cameras.add(readings):
            if len(recording.sets) < goal.frame_sets:
                recording.add_set(frame_set, awaited)
        recording.troubles |= cameras.troubles()
        show(recording)
        has_packets = recording.senders.total() >= goal.packets
        has_frames = len(recording.sets) >= goal.frame_sets
        timed_out = recording.duration_s >= goal.timeout_s
        if (has_packets and has_frames) or timed_out or recording.is_full:
            break
    return recording
