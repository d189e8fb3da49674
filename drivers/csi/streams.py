"""Live records from another program: through standard input, a FIFO or a growing log."""

import errno
import fcntl
import os
import select
import stat
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from rigd.drivers.csi.source import Gap, Source
from rigd.drivers.errors import DriverError
from rigd.drivers.lock import hold

# Over three seconds at the rig's full rate, and the largest pipe that any user may ask for.
_BACKLOG_BYTES = 2**20
_JUST_WRITTEN_S = 1.0


def open_path(path: Path) -> Source:
    """The FIFO or the growing log at `path`."""
    try:
        mode = path.stat().st_mode
        if stat.S_ISFIFO(mode):
            return Fifo(path)
        if stat.S_ISREG(mode):
            return GrowingLog(path)
    except OSError as error:
        raise DriverError(f"{path}: can't read CSI from it: {error.strerror}") from None
    raise DriverError(f"{path}: can't read CSI from it: neither a FIFO nor a file")


class Pipe:
    """Standard input, which ends with its writer."""

    def __init__(self, descriptor: int) -> None:
        if os.isatty(descriptor):
            raise DriverError("standard input is a terminal; pipe the CSI logger into rigd")
        self.fault: str | None = None
        self.ended = False
        self._descriptor = descriptor
        # Not O_NONBLOCK, which would also change the descriptor for the shell that shares it.
        self._readable = select.poll()
        self._readable.register(descriptor, select.POLLIN)
        _enlarge(descriptor)

    def read(self) -> Iterator[bytes | Gap]:
        if self.ended or not self._readable.poll(0):
            return
        try:
            data, cause = os.read(self._descriptor, _BACKLOG_BYTES), "ended"
        except OSError as error:
            data, cause = b"", f"failed: {error.strerror}"
        if not data:
            self.fault, self.ended = f"standard input {cause}", True
        yield data or Gap.RESTART

    def close(self) -> None:
        """The descriptor is the caller's."""


class _Followed(ABC):
    """Whatever file bears a name, through removal and replacement."""

    ended = False

    def __init__(self, path: Path) -> None:
        self.fault: str | None = None
        self._path = path
        self._descriptor: int | None = None
        self._was_barred = False  # there, but not readable

    def read(self) -> Iterator[bytes | Gap]:
        try:
            if self._descriptor is not None:
                yield from self._read(self._descriptor)
                if not os.path.samestat(self._path.stat(), os.fstat(self._descriptor)):
                    self._let_go()
                    yield Gap.RESTART
            if self._descriptor is None:
                self._descriptor, self.fault, self._was_barred = self._open(), None, False
                yield from self._read(self._descriptor)
        except OSError as error:
            self._let_go()
            self.fault = f"{self._path}: {error.strerror}"
            self._was_barred = error.errno != errno.ENOENT
            yield Gap.RESTART

    def close(self) -> None:
        self._let_go()

    def _let_go(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor = None

    @abstractmethod
    def _open(self) -> int: ...

    @abstractmethod
    def _read(self, descriptor: int) -> Iterator[bytes | Gap]: ...


class Fifo(_Followed):
    """A FIFO whose writer may come and go."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with ExitStack() as held:
            held.enter_context(hold(str(path.resolve())))
            self._descriptor = self._open()
            self._held = held.pop_all()

    def close(self) -> None:
        super().close()
        self._held.close()

    def _open(self) -> int:
        if not stat.S_ISFIFO(self._path.stat().st_mode):
            raise OSError(errno.EINVAL, "no longer a FIFO")
        # A FIFO that someone keeps open for its writer's sake holds packets of unknown age.
        try:
            os.close(os.open(self._path, os.O_WRONLY | os.O_NONBLOCK))
            kept_open = True
        except PermissionError:
            kept_open = True  # for all we can tell
        except OSError:
            kept_open = False
        descriptor = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)
        if kept_open:
            with suppress(OSError):
                os.read(descriptor, _BACKLOG_BYTES)
        _enlarge(descriptor)
        return descriptor

    def _read(self, descriptor: int) -> Iterator[bytes | Gap]:
        try:
            data = os.read(descriptor, _BACKLOG_BYTES)
        except BlockingIOError:
            self.fault = None
        else:
            self.fault = None if data else f"nothing writes to {self._path}"
            yield data or Gap.RESTART


class GrowingLog(_Followed):
    """What is added to a log from now on. The log may be truncated or rotated."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._descriptor = os.open(path, os.O_RDONLY)
        self._offset = os.fstat(self._descriptor).st_size

    def _open(self) -> int:
        descriptor = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)
        status = os.fstat(descriptor)
        # Only a log that was begun just now is read from its start; not one that was moved here.
        is_new = abs(time.time() - status.st_mtime) < _JUST_WRITTEN_S and not self._was_barred
        self._offset = 0 if is_new else status.st_size
        return descriptor

    def _read(self, descriptor: int) -> Iterator[bytes | Gap]:
        size = os.fstat(descriptor).st_size
        if size < self._offset:
            self._offset = 0
            yield Gap.RESTART
        if size - self._offset > _BACKLOG_BYTES:
            self._offset = size
            yield Gap.SKIP
        elif size > self._offset:
            data = os.pread(descriptor, size - self._offset, self._offset)
            self._offset += len(data)
            yield data


def _enlarge(pipe: int) -> None:
    """The stock logger exits when a full pipe holds it up for too long."""
    with suppress(OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _BACKLOG_BYTES)
