"""Logs of other loggers and other CSI tools."""

import bz2
import io
import os
import struct
from contextlib import closing

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

from rigd.drivers.csi.feed import PacketFeed
from rigd.drivers.csi.logfile import read_log
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.reader import LogReader
from rigd.drivers.csi.streams import Pipe
from rigd.drivers.errors import DriverError
from tests.helpers import json_lines, rigd
from tools.sim.logs import log_bytes

LOG = log_bytes(40)
NOISE = np.random.default_rng(0).bytes(420)
ESP32 = "I (612) wifi: connected\nCSI_DATA,STA,3C:71:BF:6D:2A:78,-61,11,1,[101 -48 5 0 ]\n"


def rewritten(log, order=">H", extra=b""):
    """With another byte order of the lengths, or more fields after each CSI record's header."""
    records, at = [], 0
    while at < len(log):
        record = log[at + 2 : (at := at + 2 + int.from_bytes(log[at : at + 2]))]
        records.append(record[:21] + extra + record[21:] if record[0] == 0xBB else record)
    return b"".join(struct.pack(order, len(record)) + record for record in records)


def atheros(order):
    status = struct.pack(f"{order}QHH11BH", 9**9, 420, 2437, 0, 0, 128, 0, 56, 3, 1, *[40] * 4, 9)
    return 3 * (struct.pack(f"{order}H", 25 + 420 + 9) + status + NOISE + bytes(9))


def nexmon(magic):
    udp = struct.pack(">4H", 5500, 5500, 8 + 274, 0) + b"\x11\x11" + NOISE[:272]
    return magic + bytes(36) + b"\xff" * 6 + bytes(28) + udp


def matlab(version):
    scipy.io.savemat(file := io.BytesIO(), {"csi": np.ones((30, 3), complex)}, format=version)
    return file.getvalue()


def test_the_logs_of_public_reports(shared_data):
    done = rigd("inspect", shared_data / "reported/little_endian_lengths.dat", "--json")
    (found,) = json_lines(done.stdout)
    assert (found["packets"], found["skipped"]) == (30, {})
    done = rigd("inspect", shared_data / "reported/long_header.dat", code=1)
    assert "not the stock layout" in done.stderr


@given(st.integers(1, 3000))
def test_little_endian_lengths_give_the_stock_log_however_they_arrive(step):
    log, reader = rewritten(LOG, "<H"), LogReader()
    parts = [reader.feed(log[at : at + step]) for at in range(0, len(log), step)]
    assert Packets.join([*parts, reader.finish()]).to_log() == LOG and not reader.skipped


def test_a_little_endian_stream_may_be_joined_late_and_follow_a_stock_one():
    log = rewritten(LOG, "<H")
    assert len(LogReader().feed(log[100:])) == 39
    assert len(LogReader().feed(LOG + log[100:])) == 79


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (rewritten(LOG, extra=bytes(18)), "not the stock layout"),
        (rewritten(LOG, "<H", extra=NOISE[:8]), "not the stock layout"),
        (nexmon(b"\xd4\xc3\xb2\xa1"), "Nexmon"),
        (nexmon(b"\x0a\x0d\x0d\x0a"), "Nexmon"),
        (ESP32.encode(), "ESP32"),
        (ESP32.encode("utf-16"), "ESP32"),
        (NOISE + ESP32.encode(), "ESP32"),
        (atheros("<"), "Atheros"),
        (atheros(">"), "Atheros"),
        (b"\xff" + atheros(">"), "Atheros"),
        (struct.pack("<IIHB", 427, 0x20150315, 1, 4) + NOISE, "PicoScenes"),
        (matlab("5"), "MATLAB"),
        (matlab("4"), "MATLAB"),
        (b"MATLAB 7.3 MAT-file".ljust(512) + b"\x89HDF\r\n", "MATLAB"),
        (bz2.compress(LOG), "unpack it"),
        (NOISE, "no CSI in the file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_refused_as_what_it_is(tmp_path, content, cause):
    (tmp_path / "csi.dat").write_bytes(content)
    with pytest.raises(DriverError, match=cause):
        read_log(tmp_path / "csi.dat")


def test_a_live_source_of_another_layout_is_a_fault_until_packets_come():
    ends = os.pipe()
    with closing(PacketFeed(Pipe(ends[0]))) as feed:
        os.write(ends[1], rewritten(LOG, extra=bytes(18)))
        assert not len(feed.take()[0]) and "not the stock layout" in feed.fault
        os.write(ends[1], LOG)
        assert len(feed.take()[0]) == 40 and feed.fault is None
    for end in ends:
        os.close(end)
