"""The card's source, on netlink sockets that the test makes itself."""

import ctypes
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.drivers.csi.netlink import NO_DRIVER, NetlinkSource, NoPermission
from rigd.drivers.csi.reader import LogReader
from rigd.drivers.csi.source import Gap
from rigd.drivers.errors import DriverError
from rigd.drivers.lock import Busy
from tools.sim.devices import GROUP, Webcam, datagrams, meanwhile, plug_in
from tools.sim.logs import csi_record, frame_record, log_bytes, record


@pytest.fixture
def open_card(system, wire):
    return partial(NetlinkSource, system.card, wire.join)


@given(st.lists(st.tuples(st.integers(0, 255), st.binary(max_size=3000)), max_size=8))
def test_datagrams_become_exactly_the_logs_records(open_card, wire, records):
    log = b"".join(record(code, body) for code, body in records)
    with closing(open_card()) as source:
        wire.send(log)
        assert b"".join(source.read()) == log


def test_a_real_log_passes_unchanged(live, open_card, wire, shared_data):
    log = (shared_data / "logs/real/sample_0x5_64_3000.dat").read_bytes()
    expected = LogReader().feed(log)
    reader = live([], open_card)
    with meanwhile(partial(wire.send, log)):
        reader.until(lambda r: len(r.packets) == len(expected))
    assert reader.packets.to_log() == expected.to_log()


@pytest.mark.parametrize("size", [1, 35, 36, 50])
def test_a_cut_datagram_is_counted_and_never_lends_its_sender(live, open_card, wire, size):
    reader = live([], open_card)
    wire.send(log_bytes(2) + frame_record(1))
    wire.sender.sendto(next(datagrams(frame_record(3)))[:size], wire.address)
    wire.send(csi_record(2) + log_bytes(1, first=3))
    reader.until(lambda r: len(r.packets) == 4)
    assert reader.overruns == 1
    assert (reader.packets.sender & 0xFF).tolist() == [1, 2, 0xFF, 4]


def sockets_in_a_namespace_of_their_own():
    """Only a broadcast overruns a socket, and this one must reach nobody else."""
    if ctypes.CDLL(None).unshare(0x40000000):  # CLONE_NEWNET, for this thread
        return None
    return [
        socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, socket.NETLINK_USERSOCK) for _ in "ab"
    ]


def test_the_kernels_overrun_is_survived(system):
    with ThreadPoolExecutor(1) as thread:
        pair = thread.submit(sockets_in_a_namespace_of_their_own).result()
    if not pair:
        pytest.skip("a network namespace needs root")
    sender, link = pair
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 20_000)
    link.bind((0, 1 << GROUP - 1))

    def broadcast(log):
        for datagram in datagrams(log):
            with pytest.raises(ConnectionRefusedError):  # by port 0; the group has it by then
                sender.sendto(datagram, (0, 1 << GROUP - 1))

    with sender, closing(NetlinkSource(system.card, lambda group: link)) as source:
        broadcast(log_bytes(200))
        pieces = list(source.read())
        kept = b"".join(piece for piece in pieces if isinstance(piece, bytes))
        assert pieces.count(Gap.OVERRUN) == 1
        assert kept and log_bytes(200).startswith(kept)
        broadcast(log_bytes(3, first=200))
        assert b"".join(source.read()) == log_bytes(3, first=200)


def test_a_reloaded_driver_is_reported_and_followed(live, open_card, system, wire):
    reader = live([], open_card)
    system.load_driver(None)
    reader.until(lambda r: r.faults == {"csi": NO_DRIVER})
    system.load_driver(25)
    reader.until(lambda r: not r.faults)
    wire.send(log_bytes(5))
    assert reader.until(lambda r: len(r.packets) == 5).counts == [0, 1, 2, 3, 4]
    assert wire.joined == [26, 25]


def test_without_the_driver_cameras_go_on_and_no_socket_is_opened(
    live, open_card, system, wire, tmp_path
):
    system.load_driver(None)
    with pytest.raises(DriverError, match=f"no sensor could be opened.*{NO_DRIVER}"):
        live([], open_card)
    settings, open_stream = plug_in(tmp_path, cam0=Webcam())
    reader = live(settings, open_card, open_stream).until(lambda r: r.frames("cam0"))
    assert reader.faults["csi"] == NO_DRIVER
    assert not wire.joined


def test_the_card_has_one_holder_and_a_failed_start_frees_it(live, open_card, system):
    def refuse(group):
        raise NoPermission("no permission")

    with pytest.raises(NoPermission):
        live([], partial(NetlinkSource, system.card, refuse))
    live([], open_card)
    with pytest.raises(Busy, match="held by process"):
        live([], open_card)
