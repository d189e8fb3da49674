"""Tell systemd how a service is doing (the sd_notify protocol)."""

import os
import socket
from contextlib import suppress


def notify(state: str) -> None:
    """Send lines such as "READY=1". Outside systemd this does nothing; it never waits or fails."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            abstract = address.startswith("@")
            target = "\0" + address[1:] if abstract else address
            link.sendto(state.encode(), socket.MSG_DONTWAIT, target)
