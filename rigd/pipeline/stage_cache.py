"""Keep what the slow stages of training gave, by the content of all that went into them."""

import hashlib
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import structlog

import rigd
from rigd import drivers, models
from rigd.models.memo import Arrays
from rigd.system.atomic import make_folder

MAX_CACHE_BYTES = 2 * 2**30
_LIBRARIES = ("numpy", "scipy", "opencv-python-headless", "simplejpeg", "csiread", "shapely")

log = structlog.get_logger()


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rigd"


def cached(inputs: str, stage: Callable[[], Arrays]) -> Arrays:
    """What `stage` gives, which must depend on nothing but what `inputs` spells out."""
    from safetensors.numpy import load, save

    key = hashlib.sha256(f"{_code()} {inputs}".encode(errors="backslashreplace")).hexdigest()
    entry = cache_folder() / key
    if (content := _read(entry)) is None:
        content = save({name: np.asarray(array, order="C") for name, array in stage().items()})
        _write(entry, content)
    return load(content)


def trim_cache() -> None:
    """The least recently used go first."""
    with suppress(OSError):
        entries = {path: path.stat() for path in cache_folder().iterdir() if path.is_file()}
        room = MAX_CACHE_BYTES
        for path in sorted(entries, key=lambda path: -entries[path].st_mtime_ns):
            if (room := room - entries[path].st_size) < 0:
                path.unlink(missing_ok=True)


def _read(entry: Path) -> bytes | None:
    with suppress(OSError), entry.open("rb", buffering=0) as file:
        checksum, content = file.read(4), file.read()
        if content and checksum == _checksum(content):
            entry.touch()
            return content
    return None


def _write(entry: Path, content: bytes) -> None:
    """Hundreds are written, so none waits for the disk: its checksum exposes a torn one."""
    try:
        make_folder(entry.parent, private=True)
        entry.touch(0o600)
        entry.write_bytes(_checksum(content) + content)
    except OSError as error:
        with suppress(OSError):
            entry.unlink()
        _say_once(f"the next training will take longer: {entry.parent}: {error.strerror}")


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


@cache
def _say_once(message: str) -> None:
    log.info(message)


@cache
def _code() -> str:
    """Any change to rigd or to a library that it computes with outdates every entry."""
    digest = hashlib.sha256(" ".join(map(version, _LIBRARIES)).encode())
    for package in rigd, drivers, models:
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
