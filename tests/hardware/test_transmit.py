"""The injector, on a socket pair and a simulated clock."""

import errno
import socket
import struct
import zlib

import pytest

from rigd.drivers.csi import injector
from rigd.drivers.csi.injector import Injector
from rigd.drivers.csi.reader import LogReader
from rigd.drivers.errors import DriverError
from rigd.system.notify import notify
from tests.helpers import rigd
from tools.sim.logs import csi_record, record


class Air:
    """A clock whose sleeps overshoot, and a card that notes when it sends."""

    def __init__(self, overshoot_s=lambda sent: 0.001, error=lambda now_s: None):
        self.now_s, self.sent = 0.0, []
        self.overshoot_s, self.error = overshoot_s, error

    def monotonic(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds + self.overshoot_s(len(self.sent))

    def send(self, packet, flags):
        if error := self.error(self.now_s):
            raise OSError(error, errno.errorcode[error])
        self.sent.append((self.now_s, packet))

    def transmit(self, monkeypatch, count):
        monkeypatch.setattr(injector, "time", self)
        sender = Injector(self, "mon0", 1, 0.005)
        self.reports = len(list(sender.run(count)))
        return sender


def test_the_receiver_takes_the_frames_for_this_transmitters():
    card, link = socket.socketpair(type=socket.SOCK_DGRAM)
    with card, link:
        list(Injector(link, "mon0", 0x1B, 0.001).run(3))
        packets = [card.recv(999) for _ in range(3)]
    assert packets[2][:34].hex(" ") == (
        "00 00 0a 00 00 80 00 00 08 00 08 00 ff ff 00 16 ea 12 34 56 00 16 ea 12 34 56"
        " 02 00 00 00 00 1b 20 00"
    )
    assert len(packets[2]) == 134
    log = b"".join(
        record(0xC1, packet[10:] + struct.pack("<I", zlib.crc32(packet[10:]))) + csi_record(n)
        for n, packet in enumerate(packets)
    )
    assert LogReader().feed(log).sender_counts() == {"02:00:00:00:00:1b": 3}


def test_delays_never_add_up_and_the_sequence_wraps(monkeypatch):
    sender = (air := Air()).transmit(monkeypatch, 4100)
    assert [at for at, _ in air.sent] == pytest.approx([n * 0.005 + 0.001 for n in range(4100)])
    assert [packet[32:34] for _, packet in air.sent[4095:4097]] == [b"\xf0\xff", b"\0\0"]
    assert (sender.late, air.reports) == (0, 20)


def test_a_long_delay_is_followed_by_no_burst(monkeypatch):
    air = Air(overshoot_s=lambda sent: 0.101 if sent == 2 else 0)
    assert air.transmit(monkeypatch, 5).late == 20
    assert [at for at, _ in air.sent] == pytest.approx([0, 0.005, 0.111, 0.115, 0.12])


def test_a_busy_card_is_waited_for_but_not_for_ever(monkeypatch):
    sender = Air(error=lambda now_s: now_s < 1 and errno.ENOBUFS).transmit(monkeypatch, 10)
    assert (sender.sent, sender.refused) == (10, 200)
    with pytest.raises(DriverError, match="mon0: the card takes no more frames"):
        Air(error=lambda now_s: errno.EAGAIN).transmit(monkeypatch, 10)
    with pytest.raises(DriverError, match="mon0: can't send: ENETDOWN"):
        Air(error=lambda now_s: errno.ENETDOWN).transmit(monkeypatch, 10)


def test_a_missing_interface_is_named_with_the_remedy():
    done = rigd("transmit", "--number", 1, "--interface", "no such interface at all", code=1)
    assert "sudo rigd radio transmitter" in done.stderr


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_is_told(tmp_path, monkeypatch, abstract):
    monkeypatch.setenv("NOTIFY_SOCKET", "@" * abstract + str(tmp_path / "n"))
    notify("nobody listens yet")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" * abstract + str(tmp_path / "n"))
        notify("READY=1")
        assert systemd.recv(99) == b"READY=1"
