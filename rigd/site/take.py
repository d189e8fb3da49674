"""Read a take: a folder with a log and frames, or a log alone."""

import errno
import hashlib
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from rigd.drivers.csi.logfile import stream_log
from rigd.drivers.csi.packets import NO_PACKETS, Packets
from rigd.drivers.csi.reader import LogReader
from rigd.drivers.errors import DriverError
from rigd.drivers.jpeg import MAX_JPEG_BYTES, PICTURE_SUFFIXES, BadFrame, Picture
from rigd.errors import InputError, describe
from rigd.site.take_info import INFO_FILE, TakeInfo, read_info

LOG_FILE = "csi.dat"
MAX_TAKE_LOG_BYTES = 256 * 2**20  # a quarter of an hour at the rig's full rate
_SUFFIX = "|".join(map(re.escape, PICTURE_SUFFIXES))
_FRAME_FILE = re.compile(rf"([^.].*)_(\d{{1,19}})(?:{_SUFFIX})", re.IGNORECASE)
IMAGE_SUFFIXES = (*PICTURE_SUFFIXES, ".heic")
_CHANGED = "not the file that take.json describes: cut, changed or swapped"


def frame_file(camera: str, number: int) -> str:
    """The name of a frame in a take."""
    return f"{camera}_{number:03d}.jpg"


def parse_frame_file(name: str) -> tuple[str, int] | None:
    """The camera and the frame set's number, if `name` is that of a frame."""
    match = _FRAME_FILE.fullmatch(name)
    return (match[1], int(match[2])) if match else None


def check_log_size(log: Path) -> None:
    """Refuse a log that is too large to be held in memory as a take."""
    if log.stat().st_size > MAX_TAKE_LOG_BYTES:
        raise InputError(
            f"{log}: over the limit of {MAX_TAKE_LOG_BYTES >> 20} MB for the log of one place;"
            " `rigd inspect` and `rigd serve --replay` read any size"
        )


def read_frame(path: Path | str) -> bytes:
    """A frame's bytes; of a huge file, just enough for `Picture` to refuse it."""
    with io.FileIO(path) as file:
        return file.read(min(os.fstat(file.fileno()).st_size, MAX_JPEG_BYTES + 1))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_unchanged(path: Path, info: TakeInfo) -> None:
    """Refuse a file that differs from the checksum in its take's `take.json`."""
    if path.name in info.sha256 and file_sha256(path) != info.sha256[path.name]:
        raise DriverError(f"{path}: {_CHANGED}")


class Take:
    """Unusable files are left out, and `problems` gathers them as they are met."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        self.path = path
        self.problems: dict[str, str] = {}  # by file name
        log = path / LOG_FILE if path.is_dir() else path
        self.log = log if log.exists() else None

    @cached_property
    def info(self) -> TakeInfo:
        """Its `take.json`. A damaged one is a problem, but the recording is still good."""
        try:
            info = read_info(self.path) if self.path.is_dir() else TakeInfo()
        except (InputError, OSError) as error:
            self._note(self.path / INFO_FILE, error)
            return TakeInfo()
        self.problems |= dict.fromkeys(info.sha256.keys() - self._file_names, "missing")
        return info

    @cached_property
    def frame_sets(self) -> dict[int, dict[str, str]]:
        """File names by frame set's number (ascending) and camera."""
        sets: dict[int, dict[str, str]] = {}
        for name in sorted(self._file_names):
            if parsed := parse_frame_file(name):
                sets.setdefault(parsed[1], {})[sys.intern(parsed[0])] = name
            elif name.lower().endswith(IMAGE_SUFFIXES) and not name.startswith("."):
                self.problems[name] = "left out, as a frame is named like cam0_000.jpg"
        return dict(sorted(sets.items()))

    @property
    def cameras(self) -> list[str]:
        """The cameras that have any frame."""
        return sorted({camera for files in self.frame_sets.values() for camera in files})

    def stream_packets(self) -> Iterator[Packets]:
        """The log's usable packets in batches, however long it is."""
        if self.log is None:
            return
        reader = LogReader()
        try:
            check_unchanged(self.log, self.info)
            yield from stream_log(self.log, reader)
        except (DriverError, OSError) as error:
            self._note(self.log, error)
        else:
            if places := reader.skipped["damaged_places"]:
                self.problems[self.log.name] = f"damaged in {places} places, which are skipped"

    def packets(self) -> Packets:
        """The log's usable packets; none if there is no usable log."""
        if self.log is None:
            return NO_PACKETS
        check_log_size(self.log)
        return Packets.join(list(self.stream_packets()))

    def jpeg(self, name: str) -> bytes | None:
        """A frame's bytes as recorded, if they are there."""
        try:
            data = read_frame(f"{self.path}/{name}")  # a Path would cost as much as the reading
            sha256 = self.info.sha256.get(name)
            if sha256 and hashlib.sha256(data).hexdigest() != sha256:
                raise DriverError(_CHANGED)
            return data
        except (DriverError, OSError) as error:
            self._note(self.path / name, error)
            return None

    def pictures(self, number: int) -> dict[str, Picture]:
        """One frame set's usable pictures, by camera."""
        pictures = {}
        for camera, name in self.frame_sets[number].items():
            try:
                if (data := self.jpeg(name)) is not None:
                    pictures[camera] = Picture(data)
            except BadFrame as error:
                self._note(self.path / name, error)
        return pictures

    def fingerprint(self) -> str:
        """Tells recordings apart wherever they lie: by the log, first frames and frame count."""
        digest = hashlib.sha256(b"%d" % sum(map(len, self.frame_sets.values())))
        first_frames = next(iter(self.frame_sets.values()), {}).values()
        for path in filter(None, (self.log, *(self.path / name for name in first_frames))):
            with suppress(OSError):  # whoever reads the file reports it
                digest.update(file_sha256(path).encode())
        return digest.hexdigest()[:32]

    def warnings(self) -> list[str]:
        """`problems` as sentences, which are text even where a file's name is not."""
        said = (f"{name}: {problem}" for name, problem in self.problems.items())
        return [sentence.encode(errors="replace").decode() for sentence in said]

    @cached_property
    def _file_names(self) -> set[str]:
        return {path.name for path in self.path.iterdir()} if self.path.is_dir() else set()

    def _note(self, path: Path, error: Exception) -> None:
        self.problems[path.name] = describe(error).removeprefix(f"{path}: ")
