"""Write files and folders so that they are whole or absent, whatever stops the writer."""

import ctypes
import os
import platform
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from rigd.drivers.lock import Busy, hold

# glibc 2.27 has no wrapper for renameat2.
_RENAMEAT2 = {"x86_64": 316, "aarch64": 276}.get(platform.machine())
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
_UNFINISHED, _REPLACED = ".unfinished", ".replaced"


def write_file(path: Path, content: bytes) -> None:
    """Replace or create one file. A device or a pipe, such as /dev/stdout, is simply written."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)
        return
    target = path.resolve()
    draft = _hidden(target, f".{os.getpid()}{_UNFINISHED}")
    try:
        with _blaming(path):
            _write_through(draft, content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
            _sync(target.parent)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def staging(target: Path, inside: bool = False) -> Iterator[Path]:
    """Lock `target`, and give an empty hidden folder beside or inside it until the block ends."""
    target = target.resolve()
    draft = target / _UNFINISHED if inside else _hidden(target, _UNFINISHED)
    new_parents = [parent for parent in target.parents if not parent.exists()]
    with hold(str(target)):
        try:
            with _blaming(target):
                make_folder(target.parent)
                _restore(target)
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            with suppress(OSError):  # they stay if anything was put there
                for parent in new_parents:
                    parent.rmdir()


def fill(draft: Path, files: Mapping[str, bytes], meant_for: Path) -> None:
    """Write `files` into a staging folder, through to the disk."""
    with _blaming(meant_for):
        make_folder(draft)
        for name, content in files.items():
            _write_through(draft / name, content)
        _sync(draft)


def put_in_place(draft: Path, target: Path, replace: bool = True) -> None:
    """Make `draft` the `target`, in one step. An old target takes the draft's name.

    Without `replace`, a target that holds anything is an error.
    """
    target = target.resolve()
    with _blaming(target):
        make_folder(target.parent)
        if not (replace and target.exists()):
            draft.rename(target)
        elif not _exchange(draft, target):
            old = target.rename(_hidden(target, _REPLACED))
            draft.rename(target)
            old.rename(draft)
        _sync(target.parent)


def restore_interrupted(parent: Path) -> None:
    """Undo a replacement that stopped half-way, on a file system that can't exchange folders."""
    for old in parent.glob(f".*{_REPLACED}"):
        target = parent.resolve() / old.name[1:].removesuffix(_REPLACED)
        with suppress(Busy), hold(str(target)):  # if it is held, the replacement is under way
            _restore(target)


def _restore(target: Path) -> None:
    old = _hidden(target, _REPLACED)
    if target.exists():
        shutil.rmtree(old, ignore_errors=True)
    elif old.exists():
        old.rename(target)


def make_folder(path: Path) -> None:
    """Make a folder and its parents so that they survive a power cut."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        _sync(path.parent)


def _hidden(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}{suffix}")


def _exchange(one: Path, other: Path) -> bool:
    """False where the file system can't, as on NFS or exFAT."""
    if _RENAMEAT2 is None:
        return False
    here, syscall = ctypes.c_long(_AT_FDCWD), ctypes.CDLL(None).syscall
    return not syscall(_RENAMEAT2, here, bytes(one), here, bytes(other), _RENAME_EXCHANGE)


def _write_through(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Name the user's path in an error, where the system names a hidden draft or nothing."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"can't write: {error.strerror}", str(path)) from None
