"""CSI from another program."""

import os
import threading
import time
from contextlib import closing
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.capture.devices import csi_source, open_rig
from rigd.drivers import backlog
from rigd.drivers.csi.feed import PacketFeed
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.streams import Pipe, open_path
from rigd.drivers.errors import DriverError
from rigd.drivers.lock import Busy
from rigd.site.config import CameraConfig, RadioConfig, SiteConfig
from tools.sim.devices import Reader, Webcam, plug_in
from tools.sim.logs import log_bytes

OLD, NEW = log_bytes(20), log_bytes(10, first=500)
NEW_COUNTS = list(range(500, 510))


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(path := tmp_path / "fifo")
    return path


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "log").write_bytes(OLD)
    return path


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def got_new(reader):
    return reader.counts[-1:] == NEW_COUNTS[-1:]


@given(st.integers(0, len(OLD)))
def test_a_log_is_read_from_its_end_even_inside_a_record(log, cut):
    whole = OLD + log_bytes(400, first=20)
    log.write_bytes(whole[:cut])
    with closing(PacketFeed(open_path(log))) as feed:
        append(log, whole[cut:])
        counts = feed.take()[0].head["count"].tolist()
    packet_bytes, csi_at = len(log_bytes(1)), len(log_bytes(1)) - len(log_bytes(1, senders=0))
    assert counts == [n for n in range(420) if n * packet_bytes + csi_at >= cut]


@pytest.mark.parametrize("restart", ["truncated", "rotated", "removed"])
def test_a_restarted_log_is_followed(live, log, restart):
    reader = live([], partial(open_path, log))
    append(log, log_bytes(2, first=20)[:-50])
    reader.until(lambda r: r.counts == [20])
    if restart == "rotated":
        log.rename(log.with_suffix(".1"))
    if restart == "removed":
        log.unlink()
        reader.until(lambda r: r.faults == {"csi": f"{log}: No such file or directory"})
    log.write_bytes(NEW)
    reader.until(got_new)
    assert (reader.counts, reader.faults) == ([20, *NEW_COUNTS], {})


def test_an_old_log_that_is_moved_into_place_is_not_fresh(log):
    (other := log.with_suffix(".old")).write_bytes(OLD)
    os.utime(other, (0, 0))
    with closing(PacketFeed(open_path(log))) as feed:
        other.rename(log)
        assert not len(feed.take()[0])
        append(log, NEW)
        assert feed.take()[0].to_log() == NEW


def test_a_log_that_leaps_ahead_is_skipped_and_counted(live, log):
    reader = live([], partial(open_path, log))
    os.truncate(log, 2**31)
    reader.until(lambda r: r.overruns)
    append(log, NEW)
    assert reader.until(got_new).counts == NEW_COUNTS


def test_a_fifos_writers_come_and_go_even_inside_a_record(live, fifo):
    reader = live([], partial(open_path, fifo))
    reader.until(lambda r: r.faults == {"csi": f"nothing writes to {fifo}"})
    fifo.write_bytes(log_bytes(2)[:-50])
    reader.until(lambda r: r.counts == [0] and r.faults)
    with fifo.open("wb", buffering=0) as writer:
        writer.write(NEW)
        reader.until(lambda r: got_new(r) and not r.faults)
    assert reader.packets.to_log() == log_bytes(1) + NEW


def test_a_writer_that_waits_for_rigd_loses_nothing(live, fifo):
    writer = threading.Thread(target=fifo.write_bytes, args=[NEW], daemon=True)
    writer.start()
    time.sleep(0.05)
    assert live([], partial(open_path, fifo)).until(got_new).counts == NEW_COUNTS


def test_what_lay_in_a_fifo_is_not_fresh(live, fifo):
    with fifo.open("r+b", buffering=0) as kept_open:
        kept_open.write(OLD)
        reader = live([], partial(open_path, fifo))
        kept_open.write(NEW)
        assert reader.until(got_new).counts == NEW_COUNTS


def test_a_fifo_that_is_made_anew_is_followed(live, fifo):
    reader = live([], partial(open_path, fifo))
    fifo.unlink()
    reader.until(lambda r: "No such file" in r.faults.get("csi", ""))
    fifo.write_bytes(OLD)
    reader.until(lambda r: "no longer a FIFO" in r.faults["csi"])
    fifo.unlink()
    os.mkfifo(fifo)
    fifo.write_bytes(NEW)
    assert reader.until(got_new).counts == NEW_COUNTS


def test_a_fifo_has_one_reader_under_any_name(live, fifo):
    (other_name := fifo.with_name("link")).symlink_to(fifo)
    live([], partial(open_path, fifo))
    with pytest.raises(Busy, match=f"held by process {os.getpid()}"):
        live([], partial(open_path, other_name))


def test_packets_that_nobody_asks_for_grow_stale_and_never_block_the_writer(
    live, fifo, monkeypatch
):
    reader = live([], partial(open_path, fifo))
    with fifo.open("wb") as writer:
        with monkeypatch.context() as hurry:
            hurry.setattr(backlog, "MAX_AGE_S", 0.05)
            writer.write(OLD * 600)  # three times what the pipe holds
            writer.flush()
            time.sleep(0.1)
            reader.until(lambda r: r.overruns)
        writer.write(NEW)
    assert reader.until(got_new).counts == NEW_COUNTS


def test_standard_input_ends_a_rig_without_cameras(live, log):
    with log.open("rb") as file:
        rig = live([], partial(Pipe, file.fileno())).rig
        assert Packets.join([r.packets for r in iter(rig.poll, None)]).to_log() == OLD


def test_cameras_outlast_standard_input(live, log, tmp_path):
    settings, open_stream = plug_in(tmp_path, cam0=Webcam())
    with log.open("rb") as file:
        reader = live(settings, partial(Pipe, file.fileno()), open_stream)
        reader.until(lambda r: r.faults == {"csi": "standard input ended"})
        reader.until(lambda r: r.readings[-1].frames)
    assert reader.packets.to_log() == OLD


@pytest.mark.parametrize(("name", "cause"), [("gone", "No such file"), (".", "neither a FIFO nor")])
def test_a_wrong_path_is_refused(tmp_path, name, cause):
    with pytest.raises(DriverError, match=f"can't read CSI from it: {cause}"):
        open_rig(SiteConfig(name="x"), tmp_path, str(tmp_path / name))


def test_a_path_is_relative_to_where_it_was_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config, site = SiteConfig(name="x", radio=RadioConfig(source="log")), tmp_path / "site"
    assert csi_source(config, site, None) == str(site / "log")
    assert csi_source(config, site, "log") == str(tmp_path / "log")
    assert csi_source(config, site, "none") == "none"


def test_a_sites_rig_names_the_cameras_that_it_lacks(log, tmp_path):
    cameras = CameraConfig(name="a", yaw_deg=0), CameraConfig(name="b", yaw_deg=9, device="gone")
    config = SiteConfig(name="x", cameras=cameras, radio=RadioConfig(source="log"))
    with closing(open_rig(config, tmp_path, None)) as rig:
        append(log, NEW)
        assert Reader(rig).until(got_new).faults == {
            "a": "no device in site.toml",
            "b": "unplugged",
        }
    with pytest.raises(DriverError, match=r"no sensor could be opened \(b: unplugged; a: no dev"):
        open_rig(config, tmp_path, "none")
