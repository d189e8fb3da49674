"""The URL after `--mqtt`, and the credentials in the environment."""

import os
import ssl
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from rigd.errors import InputError

USERNAME_VARIABLE = "RIGD_MQTT_USERNAME"
PASSWORD_VARIABLE = "RIGD_MQTT_PASSWORD"
CA_VARIABLE = "RIGD_MQTT_CA"
MAX_PREFIX_LENGTH = 200
_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    prefix: str  # empty if the URL names none
    tls: ssl.SSLContext | None
    username: str | None = field(repr=False)
    password: str | None = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        """No message quotes the URL, since a mistyped one may hold a password anywhere."""
        if may_hold_login(url):
            raise InputError(
                "--mqtt: the URL can't hold a user name, a password or options, since the process"
                f" list shows it to everyone; set {USERNAME_VARIABLE} and {PASSWORD_VARIABLE}"
            )
        try:
            parts = urlsplit(url, allow_fragments=False)
            host = (parts.hostname or "").encode("idna").decode()
            port = _PORTS[parts.scheme] if parts.port is None else parts.port
            if parts.scheme not in _PORTS or not host or not port:
                raise ValueError
        except (ValueError, KeyError):
            raise InputError(
                "--mqtt: the URL is not mqtt://HOST[:PORT][/topic/prefix], or mqtts:// for TLS"
            ) from None
        return cls(host, port, _prefix(parts.path), _tls(parts.scheme), *_credentials())

    def __str__(self) -> str:
        return f"MQTT broker {self.host}:{self.port}"


def may_hold_login(url: str) -> bool:
    """Before the host, or as an option."""
    return "@" in url or "?" in url


def _prefix(path: str) -> str:
    prefix = unquote(path).strip("/")
    if "+" in prefix or "#" in prefix or prefix.startswith("$") or not prefix.isprintable():
        raise InputError(
            "--mqtt: the topic prefix can't start with $, or hold +, # or a control character"
        )
    if len(prefix) > MAX_PREFIX_LENGTH:
        raise InputError(
            f"--mqtt: the topic prefix is over the limit of {MAX_PREFIX_LENGTH} characters"
        )
    return prefix


def _tls(scheme: str) -> ssl.SSLContext | None:
    authority = os.environ.get(CA_VARIABLE) or None
    if scheme == "mqtt":
        if authority:
            raise InputError(f"--mqtt: {CA_VARIABLE} is set, but only mqtts:// is encrypted")
        return None
    try:
        return ssl.create_default_context(cafile=authority)
    except OSError as error:
        cause = "holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"{CA_VARIABLE}: {authority}: {cause}") from None


def _credentials() -> tuple[str | None, str | None]:
    username = os.environ.get(USERNAME_VARIABLE) or None
    password = os.environ.get(PASSWORD_VARIABLE) or None
    if password and not username:
        raise InputError(f"--mqtt: {PASSWORD_VARIABLE} is set, but {USERNAME_VARIABLE} is not")
    return username, password
