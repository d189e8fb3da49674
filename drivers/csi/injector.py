"""Send the frames from which the receiver's card measures CSI."""

import errno
import socket
import struct
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from rigd.drivers.csi.card import INJECTED_HEAD, Card
from rigd.drivers.errors import DriverError
from rigd.drivers.lock import hold

# Radiotap with one field, "expect no acknowledgement". The rate is the driver's monitor_tx_rate.
_RADIOTAP = bytes.fromhex("00000a00 00800000 0800")
_ADDRESS_PREFIX = bytes.fromhex("0200000000")
_PAYLOAD = bytes(range(100))
_CONGESTED = frozenset({errno.EAGAIN, errno.ENOBUFS})
_REPORT_S = 1.0
_JAMMED_S = 5.0
_SET_UP = "run `sudo rigd radio transmitter --channel N`"


@contextmanager
def open_monitor(interface: str) -> Iterator[socket.socket]:
    """A socket that injects frames. Other kinds of interface would take them for Ethernet."""
    state = Card().interface(interface)
    if not (state.is_monitor and state.is_up):
        raise DriverError(f"{interface}: no such interface is up in monitor mode; {_SET_UP}")
    with hold(f"interface {interface}"), ExitStack() as opened:
        try:
            link = opened.enter_context(socket.socket(socket.AF_PACKET, socket.SOCK_RAW))
        except PermissionError:
            raise DriverError(f"{interface}: no permission (CAP_NET_RAW); use sudo") from None
        link.bind((interface, 0))
        yield link


class Injector:
    """Sends on a fixed grid of deadlines, so that delays never add up."""

    def __init__(self, link: socket.socket, interface: str, number: int, interval_s: float) -> None:
        own_address = _ADDRESS_PREFIX + bytes([number])
        self.address = own_address.hex(":")
        self.sent = self.late = self.refused = 0
        self._link, self._interface, self._interval_s = link, interface, interval_s
        self._head = _RADIOTAP + INJECTED_HEAD + own_address

    def run(self, count: int | None) -> Iterator[None]:
        """Send `count` packets, or for ever. Yields once a second."""
        due_s = sent_s = time.monotonic()
        report_s = due_s + _REPORT_S
        while self.sent != count:
            time.sleep(max(due_s - time.monotonic(), 0))
            now_s = time.monotonic()
            if self._send():
                sent_s = now_s
            elif now_s - sent_s > _JAMMED_S:
                raise DriverError(f"{self._interface}: the card takes no more frames; {_SET_UP}")
            # Deadlines that have passed are left out: a burst would crowd out the other senders.
            missed = max(int((now_s - due_s) / self._interval_s), 0)
            self.late += missed
            due_s += (missed + 1) * self._interval_s
            if now_s >= report_s:
                report_s = now_s + _REPORT_S
                yield

    def summary(self) -> str:
        """The counts so far, in words."""
        return (
            f"{self.sent} packets sent, {self.late} deadlines missed,"
            f" {self.refused} refused by a busy card"
        )

    def _send(self) -> bool:
        sequence = struct.pack("<H", self.sent % 4096 << 4)
        try:
            self._link.send(self._head + sequence + _PAYLOAD, socket.MSG_DONTWAIT)
        except OSError as error:
            if error.errno not in _CONGESTED:
                raise DriverError(f"{self._interface}: can't send: {error.strerror}") from None
            self.refused += 1
            return False
        self.sent += 1
        return True
