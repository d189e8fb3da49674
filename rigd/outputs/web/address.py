"""The address after `--http`."""

import ipaddress
import os
import re
import socket
from dataclasses import dataclass
from typing import Any, Self

from rigd.errors import InputError

_FORM = re.compile(r"(?:(?:\[(?P<v6>[^\]]+)\]|(?P<host>[^:/\s]*)):)?(?P<port>[0-9]{1,5})")
# Left alone, the kernel would send to a client that has vanished for a quarter of an hour.
_VANISHED_AFTER_MS = 20_000


def is_loopback(ip: str) -> bool:
    """False for a name, which can be made to point anywhere."""
    try:
        return ipaddress.ip_address(ip).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Address:
    text: str  # as typed
    host: str
    family: socket.AddressFamily
    resolved: tuple[Any, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """From HOST:PORT, or from PORT or :PORT, which mean loopback."""
        form = _FORM.fullmatch(text)
        if not form or int(form["port"]) > 65535:
            raise InputError(f"--http {text}: not HOST:PORT or a port, such as 127.0.0.1:8080")
        host = form["v6"] or form["host"] or "127.0.0.1"
        try:
            found = socket.getaddrinfo(host, form["port"], type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise InputError(f"--http {text}: no host is called {host!r}") from None
        # IPv4 first: whoever serves on localhost expects 127.0.0.1 to answer.
        family, *_, resolved = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        return cls(text, host, family, resolved)

    @property
    def private(self) -> bool:
        """Whether only this machine can connect."""
        return is_loopback(self.resolved[0])

    def listen(self) -> socket.socket:
        try:
            listener = socket.create_server(self.resolved, family=self.family)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise InputError(f"--http {self.text}: can't listen there: {cause}") from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _VANISHED_AFTER_MS)
        return listener

    def url(self, port: int) -> str:
        """What to open in a browser."""
        everywhere = ipaddress.ip_address(self.resolved[0]).is_unspecified
        host = socket.gethostname() if everywhere else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/"
