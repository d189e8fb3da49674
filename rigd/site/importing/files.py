"""Read and check a planned take's sources, and make its files of them."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import structlog

from rigd.drivers.csi.logfile import read_log
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.reader import LogReader
from rigd.drivers.jpeg import BadFrame, Picture
from rigd.errors import InputError
from rigd.site.config import Transmitter
from rigd.site.importing.ledger import Piece
from rigd.site.importing.manifest import PlannedTake
from rigd.site.importing.transmitters import Roster
from rigd.site.points import Point, Role
from rigd.site.radio import Width, main_width
from rigd.site.table import read_table
from rigd.site.take import (
    LOG_FILE,
    MAX_TAKE_LOG_BYTES,
    check_log_size,
    check_unchanged,
    parse_frame_file,
    read_frame,
)
from rigd.site.take_info import TakeInfo, read_info, with_info
from rigd.site.timing import CLOCK_FILE, TIMES_COLUMNS, TIMES_FILE

log = structlog.get_logger()


@dataclass
class Seen:
    """What the takes show of the rig."""

    roster: Roster
    widths: dict[Path, Width] = field(default_factory=dict)
    senders: Counter[str] = field(default_factory=Counter)  # of the reference takes
    anonymous: list[Path] = field(default_factory=list)  # logs that name no sender
    cameras: set[str] = field(default_factory=set)
    strays: int = 0

    def hear(self, path: Path, packets: Packets, role: Role) -> None:
        counts = packets.sender_counts()
        if counts.keys() == {"unknown"}:
            self.anonymous.append(path)
        if role == "reference":
            self.senders.update(counts)


def take_files(
    take: PlannedTake, point: Point, date: datetime, seen: Seen
) -> tuple[dict[str, bytes], list[Piece]]:
    """Its files by name, and the logs and frames that they were made of."""
    infos = {folder: read_info(folder) for folder in {source.parent for source in take.sources}}
    for source in take.sources:
        check_unchanged(source, infos[source.parent])
    # A take that was recorded by rigd keeps its times and its verdict.
    info = read_info(take.folder) if take.folder else TakeInfo()
    if info.place and not info.place.is_at(point.place):
        log.warning(f"{take.where}: {take.folder} was recorded at {info.place}, not {point.place}")
    about: dict[str, object] = {"role": take.role, "survey": take.survey}
    if take.recorded_at or info.date_s is None:
        about["recorded_at"] = date.isoformat(timespec="milliseconds")
    files, pieces = _frames(take, seen)
    if take.logs:
        files[LOG_FILE], counts, logs = _log(take, seen)
        about |= counts if None not in take.logs or not info.started else {}
        pieces += [*logs, *merged_logs(take.folder or Path(), info)]
    return with_info(files, info.model_copy(update=about).at(point)) | _times(take), pieces


def merged_logs(folder: Path, info: TakeInfo) -> list[Piece]:
    """The logs that an earlier import merged into this take."""
    return [Piece(folder / LOG_FILE, name, sha256) for name, sha256 in (info.logs or {}).items()]


def _frames(take: PlannedTake, seen: Seen) -> tuple[dict[str, bytes], list[Piece]]:
    files, pieces = {}, []
    for name, source in take.frames.items():
        try:
            picture = Picture(read_frame(source))
        except BadFrame as error:
            raise InputError(f"{source}: the frame is {error}; take it out of the import") from None
        files[name] = picture.jpeg
        camera, _ = parse_frame_file(name) or (name, 0)
        seen.cameras.add(camera)
        if not picture.is_featureless:
            pieces.append(Piece(source, camera, hashlib.sha256(picture.jpeg).hexdigest()))
    return files, pieces


def _log(take: PlannedTake, seen: Seen) -> tuple[bytes, dict[str, object], list[Piece]]:
    """The take's one log, without the neighbours' frames; its part of `take.json`; its sources."""
    skipped: Counter[str] = Counter()
    named: dict[Transmitter, tuple[Path, Packets]] = {}
    pieces = []
    for name, source in take.logs.items():
        packets = _read_log(source, seen, skipped)
        transmitter = seen.roster.find(name, take.where) if name else None
        if transmitter and named.setdefault(transmitter, (source, packets))[0] != source:
            raise InputError(f"{take.where}: point {take.point!r} has two logs of {name}")
        pieces.append(Piece.of_log(source, transmitter.name if transmitter else "", packets))
    packets = seen.roster.merged(named) if named else packets
    seen.hear(source, packets, take.role)
    if len(content := packets.to_log()) > MAX_TAKE_LOG_BYTES:
        raise InputError(
            f"{take.where}: the logs of point {take.point!r} together are over the limit of"
            f" {MAX_TAKE_LOG_BYTES >> 20} MB"
        )
    counts: dict[str, object] = {
        "packets": len(packets),
        "senders": packets.sender_counts(),
        "skipped": dict(skipped),
        "duration_s": round(float(packets.steps_s().sum()), 3),
    }
    if named:
        counts["logs"] = dict(sorted((piece.sensor, piece.sha256) for piece in pieces))
    return content, counts, pieces


def _read_log(source: Path, seen: Seen, skipped: Counter[str]) -> Packets:
    check_log_size(source)
    reader = LogReader()
    packets = read_log(source, reader)
    seen.widths[source] = main_width(packets)
    strays = int((packets.width_mhz != seen.widths[source]).sum())
    seen.strays += strays
    skipped += reader.skipped + Counter(other_width=strays)
    if places := reader.skipped["damaged_places"]:
        log.warning(f"{source}: damaged in {places} places, which are skipped")
    return packets


def _times(take: PlannedTake) -> dict[str, bytes]:
    """A folder's tables of times, if the take is that folder alone; with the frames' new names."""
    folder = take.folder
    if not folder or any(take.logs) or any(source.parent != folder for source in take.sources):
        return {}
    files = (
        {CLOCK_FILE: (folder / CLOCK_FILE).read_bytes()} if (folder / CLOCK_FILE).exists() else {}
    )
    if (folder / TIMES_FILE).exists():
        table = read_table(folder / TIMES_FILE, TIMES_COLUMNS)
        names = {source.name: name for name, source in take.frames.items()}
        rows = [row for row in table.rows.values() if row.get("file") in names]
        files[TIMES_FILE] = table.text_with(
            [{**r, "file": names[r["file"]]} for r in rows]
        ).encode()
    return files
