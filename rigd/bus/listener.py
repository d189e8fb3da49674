"""Listen on endpoints, and stay reachable when a cleaner of /tmp removes their files."""

import stat
from contextlib import suppress
from pathlib import Path

import zmq

from rigd.bus.sockets import VANISHED_AFTER_S, Socket
from rigd.errors import InputError


class Listener:
    def __init__(self, socket: Socket, *endpoints: str) -> None:
        self.socket = socket
        self._files: dict[Path, tuple[int, int]] = {}  # with their folder's owner and mode
        for endpoint in endpoints:
            scheme, _, name = endpoint.partition("://")
            if scheme == "tcp":
                socket.heartbeat_timeout = round(1000 * VANISHED_AFTER_S)
                socket.heartbeat_ivl = socket.heartbeat_timeout // 4
            try:
                socket.bind(endpoint)
            except zmq.ZMQError as error:
                cause = zmq.strerror(error.errno or 0)
                raise InputError(f"{endpoint}: can't listen there: {cause}") from None
            if scheme == "ipc" and (file := Path(name)).exists():
                self._files[file] = _rights(file.parent)

    def stay_reachable(self) -> None:
        """Make anew the files that have gone. Peers that are connected notice nothing."""
        for file, (owner, mode) in self._files.items():
            with suppress(OSError, zmq.ZMQError):  # it is tried again at the next call
                if not file.exists():
                    file.parent.mkdir(stat.S_IMODE(mode), parents=True, exist_ok=True)
                    if _is_no_more_open(file.parent, owner, mode):
                        self.socket.bind(f"ipc://{file}")


def _rights(folder: Path) -> tuple[int, int]:
    status = folder.lstat()
    return status.st_uid, status.st_mode


def _is_no_more_open(folder: Path, owner: int, mode: int) -> bool:
    """Meanwhile anybody could have made a folder or a link of that name."""
    now_owner, now_mode = _rights(folder)
    return now_owner == owner and not now_mode & ~mode
