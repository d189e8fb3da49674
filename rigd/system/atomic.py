"""Write files and folders so that they are whole or absent, whatever stops the writer."""

import ctypes
import os
import platform
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rigd.drivers.lock import hold

# glibc 2.27 has no wrapper for renameat2.
_RENAMEAT2 = {"x86_64": 316, "aarch64": 276}.get(platform.machine())
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
_UNFINISHED = ".unfinished"


def write_file(path: Path, content: bytes) -> None:
    """Replace or create one file. A device or a pipe, such as /dev/stdout, is simply written."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)
    else:
        with blaming(path):
            replace_file(path.resolve(), content)


def replace_file(path: Path, content: bytes, private: bool = False) -> None:
    """Give the name `path` this content. If it was a link, what that led to stays as it is."""
    with blaming(path), replacing(path, private) as file:
        file.write(content)
        if path.exists():
            shutil.copymode(path, file.name)


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[BinaryIO]:
    """As `replace_file`, for content that is written piece by piece. Its rights are new."""
    draft = hidden(path, f".{os.getpid()}{_UNFINISHED}")
    try:
        with _writing_through(draft, private) as file:
            yield file
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def staging(target: Path, inside: bool = False) -> Iterator[Path]:
    """Lock `target`, and give an empty hidden folder beside or inside it until the block ends."""
    target = location(target)
    draft = target / _UNFINISHED if inside else hidden(target, _UNFINISHED)
    new_parents = [parent for parent in target.parents if not parent.exists()]
    with hold(str(target)):
        try:
            with blaming(target):
                make_folder(target.parent)
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            with suppress(OSError):  # they stay if anything was put there
                for parent in new_parents:
                    parent.rmdir()


def fill(draft: Path, files: Mapping[str, bytes], meant_for: Path, private: bool = False) -> None:
    """Write `files` into a staging folder, through to the disk."""
    with blaming(meant_for):
        make_folder(draft, private)
        for name, content in files.items():
            with _writing_through(draft / name, private) as file:
                file.write(content)
        _sync(draft)


def put_in_place(draft: Path, target: Path) -> None:
    """Make `draft` the `target`, in one step. A target that holds anything is an error."""
    with blaming(target):
        make_folder((target := target.resolve()).parent)
        move(draft, target)


def make_folder(path: Path, private: bool = False) -> None:
    """Make a folder and its parents so that they survive a power cut.

    A private one is closed to other users, also if it was there before.
    """
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        _sync(path.parent)
    if private:
        with suppress(PermissionError):  # a colleague's folder, or a file system without rights
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_denied_in(path))


def move(source: Path, target: Path) -> None:
    """Rename, through to the disk."""
    source.rename(target)
    _sync(target.parent)


def exchange(one: Path, other: Path) -> bool:
    """Swap two names in one step. False where the file system can't, as on NFS or exFAT."""
    here, syscall = ctypes.c_long(_AT_FDCWD), ctypes.CDLL(None).syscall
    if not _RENAMEAT2 or syscall(
        _RENAMEAT2, here, bytes(one), here, bytes(other), _RENAME_EXCHANGE
    ):
        return False
    _sync(one.parent)
    _sync(other.parent)
    return True


def location(path: Path) -> Path:
    """Where the name `path` lies. A link to a folder with content is not followed."""
    is_filled_link = path.is_symlink() and path.is_dir() and any(path.iterdir())
    return path.parent.resolve() / path.name if is_filled_link else path.resolve()


def hidden(path: Path, suffix: str) -> Path:
    """A name beside `path` for unfinished work."""
    return path.with_name(f".{path.name}{suffix}")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name the user's path in an error, where the system names a hidden draft or nothing."""
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).removeprefix("can't write: ")
        raise OSError(error.errno, f"can't write: {cause}", str(path)) from None


def _denied_in(folder: Path) -> int:
    """The rights that private files lack. A set-group-ID folder is shared with its group."""
    return stat.S_IRWXO | (0 if folder.stat().st_mode & stat.S_ISGID else stat.S_IRWXG)


@contextmanager
def _writing_through(path: Path, private: bool) -> Iterator[BinaryIO]:
    mode = 0o666 & ~(_denied_in(path.parent) if private else 0)
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
