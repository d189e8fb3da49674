import gzip
import json
import tracemalloc
from itertools import pairwise

import csiread
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.drivers.csi.logfile import read_log
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.reader import LogReader
from rigd.drivers.csi.summary import summarise_log
from rigd.drivers.errors import DriverError
from tests.helpers import rigd
from tools.sim.logs import csi_record, frame_record, log_bytes, record

TX1, TX2 = "02:00:00:00:00:01", "02:00:00:00:00:02"
NEIGHBOUR = bytes.fromhex("aabbccddeeff")


def read(*chunks):
    reader = LogReader()
    return Packets.join([*map(reader.feed, chunks), reader.finish()]), reader


def test_every_shared_log_gives_what_is_expected(shared_data):
    checked = 0
    for listing in (shared_data / "logs").glob("*/expected.json"):
        for name, expected in json.loads(listing.read_text()).items():
            if not name.endswith(".dat"):
                continue
            checked += 1
            if "refused" in expected:
                with pytest.raises(DriverError, match=f"{name}: .*{expected['refused']}"):
                    summarise_log(listing.with_name(name))
                continue
            found = summarise_log(listing.with_name(name))
            if "packets" in expected:
                assert (found["packets"], found["senders"]) == (
                    expected["packets"],
                    expected["senders"],
                ), name
                assert found["mean_rss_dbm"] == pytest.approx(expected["mean_rss_dbm"], abs=1e-3)
            else:
                assert expected["packets_min"] <= found["packets"] <= expected["packets_max"], name
    assert checked >= 28


def test_scaled_csi_equals_csireads_first_call(shared_data):
    logs = [*(shared_data / "logs/real").glob("*.dat"), shared_data / "polyu/d02_p02_l01.dat"]
    assert len(logs) == 4
    for log in logs:
        ours = read_log(log).csi()
        peer = csiread.Intel(str(log), 3, ours.shape[-1], if_report=False)
        peer.read()
        np.testing.assert_allclose(ours, peer.get_scaled_csi(), rtol=1e-6)


def test_chains_go_to_their_antennas_and_nothing_stale_stays():
    full, small = np.full((30, 3, 3), 9 + 9j), np.tile([[1 + 2j], [3 - 4j]], (30, 1, 1))
    packets, _ = read(csi_record(0, matrix=full) + csi_record(1, matrix=small, antennas=(2, 0)))
    second = packets.csi()[1]
    assert packets.antennas[1].tolist() == [True, False, True]
    assert np.count_nonzero(second) == 60
    np.testing.assert_allclose(second[:, 0, 0] / second[:, 2, 0], (3 - 4j) / (1 + 2j), rtol=1e-6)
    np.testing.assert_allclose(second[..., :1], packets[1:].csi()[0])


def test_a_matrix_with_only_unused_bits_set_is_all_zero():
    zero = bytearray(csi_record(0, matrix=np.zeros((30, 3, 1))))
    zero[23] |= 0b111
    zero[-1] |= 0b1100_0000
    packets, reader = read(bytes(zero))
    assert (len(packets), reader.skipped) == (0, {"zero_matrix": 1})


@pytest.mark.parametrize(
    ("between", "count", "sender"),
    [
        (b"", 1, TX2),
        (record(0xD0, b"noise"), 1, TX2),
        (frame_record(1), 1, TX1),
        (frame_record(1, to=NEIGHBOUR), 1, "unknown"),
        (frame_record(1)[:-1] + b"x", 1, "unknown"),
        (b"\x00\x07\x99", 1, "unknown"),
        (b"", 2, "unknown"),
    ],
)
def test_the_sender_is_that_of_our_latest_frame(between, count, sender):
    packets, _ = read(csi_record(0) + frame_record(2) + between + csi_record(count))
    assert packets[1:].sender_counts() == {sender: 1}


def test_an_overrun_forgets_the_pending_frame():
    reader = LogReader()
    reader.feed(frame_record(1))
    reader.note_overrun()
    assert reader.feed(csi_record(0)).sender_counts() == {"unknown": 1}


def test_a_record_inside_a_neighbours_frame_is_no_packet():
    packets, _ = read(frame_record(1, to=NEIGHBOUR, payload=csi_record(77)) + log_bytes(3))
    assert packets.head["count"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("too_long", [700, 60_000])
def test_a_frame_with_a_wrong_length_swallows_no_packets(too_long):
    broken = too_long.to_bytes(2) + frame_record(1)[2:]
    packets, reader = read(log_bytes(2) + broken + log_bytes(8, first=2))
    assert (len(packets), reader.skipped["damaged_places"]) == (10, 1)


def test_packets_are_found_inside_a_whole_run_of_false_records():
    swallowed = log_bytes(5) + record(0xD0, b"by chance")
    broken = (1 + len(log_bytes(5))).to_bytes(2) + b"\xc1"
    assert len(read(broken + swallowed + b"\0\x07\x99" + log_bytes(2, first=5))[0]) == 7


def test_a_frame_torn_by_a_power_cut_is_no_damage():
    _, reader = read(log_bytes(2) + frame_record(1)[:20] + bytes(500))
    assert reader.skipped.keys() == {"other_frames", "zero_tail_bytes"}


def test_time_runs_on_through_a_wrap_and_a_restart_of_the_clock():
    clocks = [2**32 - 1000, 500, 2000, 7, 1007]
    packets, _ = read(b"".join(csi_record(n, clock) for n, clock in enumerate(clocks)))
    assert packets.steps_s().tolist() == [0, 0.0015, 0.0015, 0, 0.001]


def test_an_uncompressed_gzip_is_still_refused(tmp_path):
    (tmp_path / "a.dat").write_bytes(gzip.compress(log_bytes(50), compresslevel=0))
    assert "gzip" in rigd("inspect", tmp_path / "a.dat", code=1).stderr


pieces = st.lists(
    st.one_of(
        st.integers(0, 5).map(lambda n: log_bytes(3, first=3 * n)),
        st.integers(0, 9).map(lambda n: frame_record(1) + csi_record(n, rssi=(0, 0, 0))),
        st.integers(1, 240).map(lambda n: log_bytes(1)[:n]),
        st.integers(1, 40).map(bytes),
        st.binary(max_size=30),
        st.binary(max_size=300).map(lambda b: frame_record(3, to=NEIGHBOUR, payload=b)),
        st.integers(0, 900).map(lambda n: n.to_bytes(2) + b"\xc1"),
    ),
    max_size=12,
).map(b"".join)


@given(pieces, st.lists(st.integers(0, 4000), max_size=30))
def test_any_split_gives_the_same_packets(data, cuts):
    edges = [0, *sorted(cuts), len(data) + 4000]
    whole, whole_reader = read(data)
    for chunks in (
        [data[a:b] for a, b in pairwise(edges)],
        [bytes([byte]) for byte in data],
    ):
        split, split_reader = read(*chunks)
        assert split.to_log() == whole.to_log()
        assert split_reader.skipped == whole_reader.skipped


@given(pieces)
def test_a_copy_reads_back_the_same_and_holds_no_neighbour(data):
    packets, _ = read(data)
    copy, reader = read(packets.to_log())
    assert copy.sender.tolist() == packets.sender.tolist()
    assert copy.records.tolist() == packets.records.tolist()
    assert not reader.skipped.keys() & {"other_frames", "damaged_places"}


@given(st.binary(max_size=3000) | pieces, st.lists(st.tuples(st.integers(0), st.integers(0, 255))))
def test_no_bytes_crash_it_or_give_a_value_that_is_not_finite(data, changes):
    data = bytearray(data or b"\0")
    for at, value in changes:
        data[at % len(data)] = value
    packets, _ = read(bytes(data))
    assert np.isfinite(packets.csi()).all() and np.isfinite(packets.rss_dbm).all()


def test_a_long_log_is_summed_up_in_constant_memory(tmp_path):
    (tmp_path / "a.dat").write_bytes(log_bytes(400) * 200 + bytes(20_000_000))
    tracemalloc.start()
    summary = summarise_log(tmp_path / "a.dat")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (summary["packets"], summary["skipped"]) == (80_000, {"zero_tail_bytes": 20_000_000})
    assert peak < 5_000_000


def test_inspect_says_what_was_skipped_and_names_no_neighbour(tmp_path):
    log = tmp_path / "a.dat"
    log.write_bytes(log_bytes(8) + frame_record(9, to=NEIGHBOUR) + log_bytes(1, first=8)[:-5])
    text = rigd("inspect", log).stdout
    assert "8 usable packets" in text and "other networks" in text and "cut off" in text
    assert "aa:bb" not in text and ":09" not in text
    assert json.loads(rigd("inspect", log, "--json").stdout)["senders"][TX1] == 2
    assert "nowhere.dat" in rigd("inspect", tmp_path / "nowhere.dat", code=1).stderr
