"""Replace a folder and keep the old one. Every step is a rename, so nothing here deletes."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rigd.drivers.lock import hold
from rigd.system import atomic

SET_ASIDE = ".set-aside"
REPLACED = ".replaced"  # of a folder in the middle of a swap


def is_filled(path: Path) -> bool:
    """Whether it is a folder that holds anything."""
    return path.is_dir() and any(path.iterdir())


def bytes_in(paths: Iterable[Path]) -> int:
    """What deleting these folders would free. A link's target does not count."""
    folders = (path for path in paths if not path.is_symlink())
    return sum(file.lstat().st_size for folder in folders for file in folder.rglob("*"))


def numbered(folder: Path) -> list[tuple[str, int, Path]]:
    """What a shelf's folder holds, as its former name, its number and its path; oldest first."""
    paths = folder.iterdir() if folder.is_dir() else ()
    matches = ((re.fullmatch(r"(.+)\.([0-9]+)", path.name), path) for path in paths)
    return sorted((match[1], int(match[2]), path) for match, path in matches if match)


class Shelf:
    """A place for a folder, and the folder where its earlier ones are kept as `NAME.1`, `NAME.2`.

    Both lie on one file system. A link is moved as a link, and what it leads to is not touched.
    """

    def __init__(self, place: Path, folder: Path, private: bool = False) -> None:
        self.place, self.folder, self._private = atomic.location(place), folder, private

    def kept(self) -> dict[int, Path]:
        """By number; the last is the latest to be set aside."""
        return {n: path for name, n, path in numbered(self.folder) if name == self.place.name}

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other processes off the place, which every change needs."""
        with hold(str(self.place)):
            self._recover()
            yield

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """As `held`, with an empty folder in which to make the place's next content."""
        with atomic.staging(self.place) as draft:
            self._recover()
            yield draft

    def keep(self, source: Path) -> Path:
        """Move `source` onto the shelf, and say where to."""
        slot = self.folder / f"{self.place.name}.{max(self.kept(), default=0) + 1}"
        with atomic.blaming(slot):
            atomic.make_folder(self.folder, self._private)
            atomic.move(_anchored(source), slot)
        return slot

    def replace(self, source: Path) -> Path | None:
        """Move `source` to the place. Says where the folder that was there is kept."""
        if not is_filled(self.place):
            atomic.put_in_place(_anchored(source), self.place)
            return None
        # By way of the shelf, so that neither ever bears a draft's name, which may be cleared away.
        slot = self.keep(source)
        self.swap(slot)
        return slot

    def swap(self, other: Path) -> None:
        """Let the place and `other` change contents."""
        with atomic.blaming(self.place):
            if not atomic.exchange(_anchored(other), _anchored(self.place)):
                atomic.move(self.place, old := atomic.hidden(self.place, REPLACED))
                try:
                    atomic.move(other, self.place)
                    atomic.move(old, other)
                finally:
                    self._recover()

    def _recover(self) -> None:
        """After a swap that stopped half-way, on a file system that needs three steps for it."""
        if os.path.lexists(old := atomic.hidden(self.place, REPLACED)):
            if os.path.lexists(self.place):
                self.keep(old)
            else:
                atomic.move(old, self.place)


def _anchored(path: Path) -> Path:
    """`path`, made fit to be moved: a relative link would lead elsewhere from another folder."""
    if path.is_symlink() and not path.readlink().is_absolute():
        (link := atomic.hidden(path, ".link")).unlink(missing_ok=True)
        link.symlink_to(path.resolve())
        atomic.move(link, path)
    return path
