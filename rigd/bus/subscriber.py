"""Listen to a daemon."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import structlog
import zmq

from rigd.bus.codec import BadMessage, decode
from rigd.bus.directory import find_daemon, is_listening
from rigd.bus.keys import secure_client
from rigd.bus.sockets import VANISHED_AFTER_S, open_socket
from rigd.errors import InputError
from rigd.fix import FIX_TOPIC, Fix

StrPath = str | os.PathLike[str]
_LOOK_EVERY_S = 0.02
_CHECK_EVERY_S = 0.5
_QUEUED_FIXES, _MAX_FIX_BYTES = 1000, 2**20
log = structlog.get_logger()


class Subscription:
    """The fixes of the local daemon that has this site or model, or of one at `endpoint`.

    It waits for the daemon to start, and goes on with the next one when that ends.
    """

    def __init__(
        self,
        site: StrPath | None = None,
        *,
        model: StrPath | None = None,
        endpoint: str | None = None,
        keys: StrPath | None = None,
    ) -> None:
        self.missed = 0  # fixes that were dropped because the reader was too slow
        folder = Path(site or os.environ.get("RIGD_SITE") or ".")
        self._known_by: Sequence[Path] = [Path(model)] if model else [folder, folder / "model"]
        self._is_local = endpoint is None
        self._endpoint: str | None = None
        self._next_number: int | None = None
        self._heard_s = 0.0
        self._socket = open_socket(zmq.SUB, _QUEUED_FIXES)
        self._socket.maxmsgsize = _MAX_FIX_BYTES
        self._socket.subscribe(FIX_TOPIC)
        self._socket.ipv6 = "[" in (endpoint or "")
        try:
            if keys:
                secure_client(self._socket, Path(keys))
            self._connect(endpoint or find_daemon(self._known_by))
        except BaseException:
            self.close()
            raise

    @property
    def connected(self) -> bool:
        """Whether a daemon has been found."""
        return self._endpoint is not None

    def receive(self, timeout_s: float | None = None) -> Fix | None:
        """The next fix, or None if there is none in time."""
        deadline_s = time.monotonic() + (float("inf") if timeout_s is None else timeout_s)
        while True:
            wait_s = _CHECK_EVERY_S if self.connected else _LOOK_EVERY_S
            if self._socket.poll(round(1000 * max(min(wait_s, deadline_s - time.monotonic()), 0))):
                self._heard_s = time.monotonic()
                try:
                    return self._fix_of(self._socket.recv_multipart())
                except BadMessage as error:
                    log.warning(f"ignored {error}")
            else:
                self._check_daemon()
            if time.monotonic() >= deadline_s:
                return None

    def __iter__(self) -> Iterator[Fix]:
        while fix := self.receive():
            yield fix

    def close(self) -> None:
        """Leave the daemon."""
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_daemon(self) -> None:
        if self._is_local:
            if not (self._endpoint and is_listening(self._endpoint)):
                self._connect(find_daemon(self._known_by))
        # A daemon is never silent, so its fixes are its heartbeat. libzmq's own (4.3.5) would
        # abort this process if they timed out behind a slow reader's full queue.
        elif time.monotonic() - self._heard_s > VANISHED_AFTER_S:
            if self._next_number is not None:
                log.warning(f"{self._endpoint} has fallen silent; connecting anew")
            self._connect(self._endpoint)

    def _connect(self, endpoint: str | None) -> None:
        self._heard_s = time.monotonic()
        if self._endpoint:
            self._socket.disconnect(self._endpoint)
        self._endpoint, self._next_number = endpoint, None
        if endpoint:
            try:
                self._socket.connect(endpoint)
            except zmq.ZMQError:
                raise InputError(f"{endpoint}: not an endpoint such as tcp://rig:5556") from None

    def _fix_of(self, message: Sequence[bytes]) -> Fix:
        fix, buffers = decode(message, FIX_TOPIC, Fix)
        if len(buffers) != 1 or not buffers[0].isdigit() or len(buffers[0]) > 20:
            raise BadMessage("a fix without its number")
        number = int(buffers[0])
        if self._next_number is not None:
            self.missed += max(number - self._next_number, 0)
        self._next_number = number + 1
        return fix
