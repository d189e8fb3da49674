"""Where a daemon's sockets lie, and how a watcher finds the daemon of its site or model."""

import hashlib
import os
import socket
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from rigd.errors import InputError

SERVICE_FOLDER = Path("/run/rigd")
_MAX_SOCKET_PATH_BYTES = 107


@dataclass(frozen=True)
class Endpoints:
    samples: str  # capture to inference
    reports: str  # both to the supervisor
    recorded: str  # capture to the recorder
    fixes: tuple[str, ...]  # to watchers: one for each folder that they may know the daemon by


@contextmanager
def claim_endpoints(known_by: Iterable[Path]) -> Iterator[Endpoints]:
    """Socket names of this daemon's own, in a folder that other users can't enter."""
    folder = _own_folder()
    _make_private(folder)
    _remove_leftovers(folder)
    # By age, then process: a watcher stays with the daemon that was there first.
    daemon = f"{time.monotonic_ns() // 10**6:012x}-{os.getpid()}"
    names = ("samples", "reports", "recorded", *map(_key, known_by))
    paths = [folder / f"{name}.{daemon}" for name in names]
    if any(len(bytes(path)) > _MAX_SOCKET_PATH_BYTES for path in paths):
        raise InputError(f"{folder}: too long a path for sockets; shorten RIGD_RUNTIME_DIR")
    samples, reports, recorded, *fixes = (f"ipc://{path}" for path in paths)
    try:
        yield Endpoints(samples, reports, recorded, tuple(dict.fromkeys(fixes)))
    finally:
        for path in paths:
            path.unlink(missing_ok=True)


def find_daemon(known_by: Iterable[Path]) -> str | None:
    """The endpoint of a running daemon that has one of these sites or models, best first."""
    folders = [folder for folder in (_own_folder(), SERVICE_FOLDER) if _is_trusted(folder)]
    for key in map(_key, known_by):
        for path in sorted(path for folder in folders for path in folder.glob(f"{key}.*")):
            if is_listening(f"ipc://{path}"):
                return f"ipc://{path}"
    return None


def is_listening(endpoint: str) -> bool:
    """Whether a process still serves this ipc endpoint."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(endpoint.removeprefix("ipc://")) == 0


def _own_folder() -> Path:
    # Not $XDG_RUNTIME_DIR or $TMPDIR, which differ between one user's terminals, ssh and cron.
    return Path(os.environ.get("RIGD_RUNTIME_DIR") or f"/tmp/rigd-{os.getuid()}").absolute()


def _key(folder: Path) -> str:
    return hashlib.sha256(bytes(folder.resolve())).hexdigest()[:16]


def _is_trusted(folder: Path) -> bool:
    """Only root can make the service's folder, but anybody can make one in /tmp."""
    try:
        status = folder.lstat()
    except OSError:
        return False
    ours = folder == SERVICE_FOLDER or status.st_uid == os.getuid()
    return ours and stat.S_ISDIR(status.st_mode) and not status.st_mode & stat.S_IRWXO


def _make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not _is_trusted(folder):
        raise InputError(
            f"{folder}: the folder for rigd's sockets must be yours and closed to other users;"
            " chmod 700 it, or name another in RIGD_RUNTIME_DIR"
        )


def _remove_leftovers(folder: Path) -> None:
    """The sockets of daemons that were killed."""
    for path in folder.glob("*.*-*"):
        process = path.name.rpartition("-")[2]
        gone = process.isdecimal() and not Path("/proc", process).exists()
        with suppress(OSError):
            if gone and path.is_socket() and not is_listening(f"ipc://{path}"):
                path.unlink()
