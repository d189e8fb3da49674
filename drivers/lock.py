"""Keep two rigd processes, of any users, off one device or folder."""

import errno
import hashlib
import pwd
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rigd.drivers.errors import DriverError

_PYTHON_FLAGS = ("-P", "-m")
_CREDENTIALS = struct.Struct("iII")


class Busy(DriverError):
    """Another process holds the lock."""


@contextmanager
def hold(resource: str) -> Iterator[None]:
    """Hold `resource`, such as a resolved path, or raise `Busy` that says who does.

    The lock is an abstract socket: it needs no folder that all users may write, and the kernel
    frees it however its holder ends.
    """
    address = "\0rigd-lock-" + hashlib.sha256(resource.encode(errors="replace")).hexdigest()
    with socket.socket(socket.AF_UNIX) as lock:
        try:
            lock.bind(address)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            raise Busy(f"{resource} is in use: it is held by {_holder(address)}") from None
        lock.listen(socket.SOMAXCONN)
        yield


def _holder(address: str) -> str:
    holder = "another rigd process"
    with socket.socket(socket.AF_UNIX) as probe, suppress(OSError, KeyError):
        probe.setblocking(False)
        probe.connect(address)
        peer = probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        pid, uid, _ = _CREDENTIALS.unpack(peer)
        holder = f"process {pid}"
        holder += f" of user {pwd.getpwuid(uid).pw_name}"
        words = Path(f"/proc/{pid}/cmdline").read_text(errors="replace").split("\0")
        command = [Path(word).name for word in words[1:] if word not in ("", *_PYTHON_FLAGS)]
        holder += f" ({' '.join(command)})"
    return holder
