"""Live records from the card, through the kernel's netlink connector."""

import errno
import socket
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress

from rigd.drivers.csi.card import Card
from rigd.drivers.csi.records import CSI_CODE
from rigd.drivers.csi.source import RETRY_S, Gap
from rigd.drivers.errors import DriverError
from rigd.drivers.lock import hold

CARD_LOCK = "the Wi-Fi card"
GET_PERMISSION = "run `rigd-card` in place of `rigd` (`sudo rigd install receiver` provides it)"
NO_DRIVER = "the CSI tool's driver is not loaded"

_NETLINK_CONNECTOR, _SOL_NETLINK, _ADD_MEMBERSHIP, _SO_RCVBUFFORCE = 11, 270, 1, 33
_BUFFER_BYTES = 4 * 2**20
_MOST_DATAGRAMS = 20_000  # at one read: more than the buffer holds, but a flood can't hold us
_HEADER = struct.Struct("=32xH2x")  # of netlink and of the connector: the record's length


class NoPermission(DriverError):
    """This process may not listen to the card."""


def join_connector(group: int) -> socket.socket:
    """A socket that receives the connector's messages to `group`."""
    with ExitStack() as on_failure:
        link = socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_CONNECTOR)
        on_failure.enter_context(link)
        try:
            link.bind((0, 0))
            link.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, _BUFFER_BYTES)
            link.setsockopt(_SOL_NETLINK, _ADD_MEMBERSHIP, group)
        except PermissionError:
            raise NoPermission(
                f"{CARD_LOCK}: no permission to listen (CAP_NET_ADMIN); {GET_PERMISSION}"
            ) from None
        on_failure.pop_all()
    return link


def hears_csi(link: socket.socket, timeout_s: float) -> bool:
    """Whether a CSI record comes in time. Neighbours' frames may go on coming without any."""
    deadline_s = time.monotonic() + timeout_s
    with suppress(TimeoutError):
        while (left_s := deadline_s - time.monotonic()) > 0:
            link.settimeout(left_s)
            if link.recv(_HEADER.size + 1)[_HEADER.size :] == bytes([CSI_CODE]):
                return True
    return False


class NetlinkSource:
    """The card's records. The driver may be loaded late, and reloaded."""

    ended = False

    def __init__(self, card: Card, join: Callable[[int], socket.socket] = join_connector) -> None:
        self.fault: str | None = None
        self._card, self._join = card, join
        self._link: socket.socket | None = None
        self._buffer = memoryview(bytearray(2**16))
        self._check_at_s = 0.0
        with ExitStack() as held:
            held.enter_context(hold(CARD_LOCK))
            self._follow_driver()
            self._held = held.pop_all()

    def read(self) -> Iterator[bytes | Gap]:
        try:
            if time.monotonic() >= self._check_at_s:
                self._follow_driver()
            if self._link:
                yield from self._receive(self._link)
        except (OSError, DriverError) as error:
            self._drop(str(error))
            yield Gap.RESTART

    def close(self) -> None:
        self._drop("closed")
        self._held.close()

    def _follow_driver(self) -> None:
        """An unloaded driver leaves the socket silent, so only the kernel's list tells."""
        self._check_at_s = time.monotonic() + RETRY_S
        group = self._card.connector_group()
        if group is None:
            self._drop(NO_DRIVER)
        elif not self._link:
            self._link, self.fault = self._join(group), None
            self._link.setblocking(False)

    def _receive(self, link: socket.socket) -> Iterator[bytes | Gap]:
        buffer, log = self._buffer, bytearray()
        for _ in range(_MOST_DATAGRAMS):
            try:
                size = link.recv_into(buffer)
            except BlockingIOError:
                break
            except OSError as error:
                if error.errno != errno.ENOBUFS:
                    raise
                size = 0
            (length,) = _HEADER.unpack_from(buffer)
            if 0 < length <= size - _HEADER.size:
                log += length.to_bytes(2)
                log += buffer[_HEADER.size : _HEADER.size + length]
            else:  # dropped by the kernel, or cut short
                yield bytes(log)
                yield Gap.OVERRUN
                log.clear()
        yield bytes(log)

    def _drop(self, fault: str) -> None:
        if self._link:
            self._link.close()
        self._link, self.fault = None, fault
