"""CurveZMQ keys, for fixes that leave the laptop."""

import shutil
from pathlib import Path

import zmq.auth
from zmq.auth.thread import ThreadAuthenticator

from rigd.bus.sockets import Socket
from rigd.errors import InputError

_SERVER, _CLIENTS = "server", "clients"


def make_keys(folder: Path, client: str) -> Path:
    """Add a client, and the server's keys if they are new. Returns the client's own folder."""
    bundle = folder / f"for-{client}"
    if bundle.exists() or (folder / _CLIENTS / f"{client}.key").exists():
        raise InputError(f"{folder}: there are keys for {client!r} already")
    for needed in (folder, folder / _CLIENTS, bundle):
        needed.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder / f"{_SERVER}.key_secret").exists():
        _new_pair(folder, _SERVER)
    _new_pair(bundle, "client")
    shutil.copyfile(bundle / "client.key", folder / _CLIENTS / f"{client}.key")
    shutil.copyfile(folder / f"{_SERVER}.key", bundle / f"{_SERVER}.key")
    return bundle


def secure_server(socket: Socket, folder: Path) -> ThreadAuthenticator:
    """Encrypt, and admit only the folder's clients for as long as the returned guard runs."""
    socket.curve_publickey, socket.curve_secretkey = _load_pair(folder / f"{_SERVER}.key_secret")
    socket.curve_server = True
    socket.zap_domain = b"rigd"
    guard = ThreadAuthenticator(socket.context)
    guard.start()
    guard.configure_curve(domain="rigd", location=folder / _CLIENTS)
    return guard


def secure_client(socket: Socket, folder: Path) -> None:
    """Use the keys in the folder that `make_keys` made for this client."""
    socket.curve_publickey, socket.curve_secretkey = _load_pair(folder / "client.key_secret")
    socket.curve_serverkey = _load(folder / f"{_SERVER}.key")[0]


def _new_pair(folder: Path, name: str) -> None:
    (folder / f"{name}.key_secret").touch(mode=0o600)
    zmq.auth.create_certificates(folder, name)


def _load(path: Path) -> tuple[bytes, bytes | None]:
    try:
        public, secret = zmq.auth.load_certificate(path)
    except (OSError, ValueError):
        public, secret = b"", None
    if len(public) != 40 or len(secret or public) != 40:
        raise InputError(f"{path}: missing, unreadable or not a key; `rigd keys` makes them")
    return public, secret


def _load_pair(path: Path) -> tuple[bytes, bytes]:
    public, secret = _load(path)
    if secret is None:
        raise InputError(f"{path}: holds no secret key")
    return public, secret
