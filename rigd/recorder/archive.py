"""The recorder's folder: its walks, and which of them makes room next."""

import math
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import structlog

from rigd.recorder.settings import SETTINGS
from rigd.site.take import LOG_FILE, parse_frame_file
from rigd.site.take_info import INFO_FILE
from rigd.site.timing import CLOCK_FILE, TIMES_FILE
from rigd.site.walk import STOPS_FILE
from rigd.site.walk_writer import DRAFT_FILE
from rigd.system.atomic import make_folder

FIXES_FILE, HELD_FILE = "fixes.jsonl", "held.txt"
BLOCK_BYTES = 4096
_WALK_NAME = re.compile(r"(\d{6,})-\d{4}-\d\d-\d\dT\d{6}Z")
_OWN_FILES = (LOG_FILE, INFO_FILE, TIMES_FILE, CLOCK_FILE, FIXES_FILE, HELD_FILE, DRAFT_FILE)
log = structlog.get_logger()


@dataclass
class Entry:
    path: Path
    bytes: int  # on the disk
    is_held: bool
    until_s: float = -math.inf  # since 1970; known only of this run's walks


class Archive:
    """It deletes only its own walks, and none to which anybody has added a file or a stop."""

    def __init__(self, folder: Path, limit_bytes: int) -> None:
        self.limit_bytes = self._stated_bytes = limit_bytes
        self._folder = folder
        self._incident_s, self._incident = -math.inf, ""
        # Numbered, so that a wrong date can't make the newest walk pass for the oldest.
        numbers = {p: int(m[1]) for p in folder.iterdir() if (m := _WALK_NAME.fullmatch(p.name))}
        self._number = max(numbers.values(), default=0)
        self._entries = [
            Entry(path, _bytes_in(path), (path / HELD_FILE).exists())
            for path in sorted(numbers, key=numbers.__getitem__)
            if _is_untouched(path)
        ]

    @property
    def _used_bytes(self) -> int:
        return sum(entry.bytes for entry in self._entries)

    def begin(self, wall_s: float) -> Entry:
        """An empty folder for the next walk."""
        if not self._folder.is_dir():  # somebody has cleared it away
            make_folder(self._folder, private=True)
        self._fit_to_disk()
        self._number += 1
        name = f"{self._number:06}-{datetime.fromtimestamp(wall_s, UTC):%Y-%m-%dT%H%M%SZ}"
        make_folder(self._folder / name, private=True)
        self._entries.append(entry := Entry(self._folder / name, 0, False, wall_s))
        if abs(wall_s - self._incident_s) <= SETTINGS.held_round_s:
            _hold(entry, self._incident)
        return entry

    def hold(self, wall_s: float, what: str) -> None:
        """Mark the walks round this moment, also those that are yet to begin."""
        moment = datetime.fromtimestamp(wall_s, UTC).isoformat(timespec="milliseconds")
        self._incident_s, self._incident = wall_s, f"{moment} {what}\n"
        for entry in self._entries:
            if entry.until_s >= wall_s - SETTINGS.held_round_s:
                _hold(entry, self._incident)

    def make_room(self, needed_bytes: int) -> None:
        """Delete the oldest walks. Held ones go only as far as they exceed their share."""
        while self._used_bytes + needed_bytes > self.limit_bytes:
            done = self._entries[:-1]
            held = [entry for entry in done if entry.is_held]
            is_crowded = sum(e.bytes for e in held) > SETTINGS.held_share * self.limit_bytes
            if not done:
                return
            self._delete(held[0] if is_crowded else min(done, key=lambda entry: entry.is_held))

    def drop_unbegun(self) -> None:
        """The latest walk, if the disk took nothing of it."""
        if self._entries and not self._entries[-1].bytes:
            self._delete(self._entries[-1])

    def _fit_to_disk(self) -> None:
        """It leaves a small disk some room, but gives up nothing because others have filled it."""
        used_bytes, free_bytes = self._used_bytes, shutil.disk_usage(self._folder).free
        room_bytes = max(used_bytes, round(SETTINGS.disk_share * (used_bytes + free_bytes)))
        self.limit_bytes = min(self._stated_bytes, room_bytes)

    def _delete(self, entry: Entry) -> None:
        if _is_untouched(entry.path):
            shutil.rmtree(entry.path)
        elif entry.path.exists():
            log.info(f"{entry.path} was added to, so it stays and no longer counts")
        self._entries.remove(entry)


def _hold(entry: Entry, line: str) -> None:
    entry.is_held = True
    with suppress(OSError):  # moved away, or the disk is full
        (path := entry.path / HELD_FILE).touch(entry.path.stat().st_mode & 0o666)
        with path.open("a", encoding="utf-8") as file:
            file.write(line)


def _is_untouched(walk: Path) -> bool:
    with suppress(OSError):
        return not walk.is_symlink() and all(map(_is_own_file, walk.iterdir()))
    return False


def _is_own_file(path: Path) -> bool:
    if path.name == STOPS_FILE:
        return len(path.read_bytes().splitlines()) <= 1
    return path.name in _OWN_FILES or (path.suffix == ".jpg" and bool(parse_frame_file(path.name)))


def _bytes_in(walk: Path) -> int:
    sizes = [path.lstat().st_size for path in (walk, *walk.iterdir())]
    return sum(math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES for size in sizes)
