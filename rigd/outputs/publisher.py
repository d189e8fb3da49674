"""Fixes, belief and health over ZeroMQ PUB."""

import ipaddress
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import zmq

from rigd.bus.codec import encode
from rigd.bus.keys import secure_server
from rigd.bus.listener import Listener
from rigd.bus.sockets import open_socket
from rigd.errors import InputError
from rigd.fix import BELIEF_TOPIC, FIX_TOPIC, HEALTH_TOPIC, Update
from rigd.site.floor import Floor

# For each subscriber. One that falls further behind loses messages, and sees it by their numbers.
_QUEUED_MESSAGES = 1000
_FLUSH_MS = 300
_MAX_SUBSCRIPTION_BYTES = 4096


class Publisher:
    """Each message is a topic, JSON, and the update's number in decimal digits."""

    def __init__(self, endpoints: Sequence[str], keys: Path | None = None) -> None:
        self._socket = open_socket(zmq.PUB, _QUEUED_MESSAGES)
        self._socket.maxmsgsize = _MAX_SUBSCRIPTION_BYTES
        self._socket.ipv6 = any("[" in endpoint for endpoint in endpoints)
        self._guard = secure_server(self._socket, keys) if keys else None
        self._updates = 0
        try:
            for endpoint in endpoints:
                check_endpoint(endpoint, keys)
            self._listener = Listener(self._socket, *endpoints)
        except InputError:
            self.close()
            raise

    def show_floor(self, floor: Floor) -> None:
        """Subscribers have no use for it."""

    def publish(self, update: Update) -> None:
        """See `Output.publish`."""
        self._listener.stay_reachable()
        number = [b"%d" % self._updates]
        self._updates += 1
        parts = {FIX_TOPIC: update.fix, BELIEF_TOPIC: update.belief, HEALTH_TOPIC: update.health}
        for topic, part in parts.items():
            if part:
                self._socket.send_multipart(encode(topic, part, number))

    def close(self) -> None:
        """See `Output.close`."""
        self._socket.close(linger=_FLUSH_MS)
        if self._guard:
            self._guard.stop()


def check_endpoint(endpoint: str, keys: Path | None) -> None:
    """Refuse to let positions leave the laptop in the open."""
    if not keys and not _stays_on_this_machine(endpoint):
        raise InputError(
            f"{endpoint}: listening beyond this machine needs CurveZMQ keys; make them with"
            " `rigd keys DIR`, and give --keys DIR"
        )


def _stays_on_this_machine(endpoint: str) -> bool:
    with suppress(ValueError):
        address = urlsplit(endpoint)
        return address.scheme == "ipc" or ipaddress.ip_address(address.hostname or "").is_loopback
    return False
