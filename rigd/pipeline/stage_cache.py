"""Keep what the slow stages of training gave, by the content of all that went into them."""

import hashlib
import os
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import structlog

import rigd
from rigd import drivers, models
from rigd.errors import describe
from rigd.models.observation import Arrays
from rigd.system.atomic import make_folder, replacing

MAX_CACHE_BYTES = 2 * 2**30
_LIBRARIES = ("numpy", "scipy", "opencv-python-headless", "simplejpeg", "csiread", "shapely")

log = structlog.get_logger()


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rigd"


def cached(inputs: str, stage: Callable[[], Arrays]) -> Arrays:
    """What `stage` gives, which must depend on nothing but what `inputs` spells out."""
    key = hashlib.sha256(f"{_code()} {inputs}".encode(errors="backslashreplace")).hexdigest()
    entry = cache_folder() / f"{key}.npz"
    with suppress(OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
        with entry.open("rb") as file:
            arrays = dict(np.load(file))
        entry.touch()
        return arrays
    arrays = stage()
    try:
        make_folder(entry.parent, private=True)
        with replacing(entry, private=True) as file:
            np.savez(file, allow_pickle=False, **arrays)
        _trim(entry.parent)
    except OSError as error:
        log.info(f"the next training will take as long, as nothing is cached: {describe(error)}")
    return arrays


def _trim(folder: Path) -> None:
    """The least recently used go first, and in time so do the drafts of killed trainings."""
    entries, room = {path: path.stat() for path in folder.glob("*.npz*")}, MAX_CACHE_BYTES
    for path in sorted(entries, key=lambda path: -entries[path].st_mtime_ns):
        if (room := room - entries[path].st_size) < 0:
            path.unlink(missing_ok=True)


@cache
def _code() -> str:
    """Any change to rigd or to a library that it computes with outdates every entry."""
    digest = hashlib.sha256(" ".join(map(version, _LIBRARIES)).encode())
    for package in rigd, drivers, models:
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
