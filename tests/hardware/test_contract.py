"""What holds for every rig: a replay, and the live one with each source of CSI."""

import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, nullcontext
from functools import partial
from itertools import pairwise
from types import SimpleNamespace

import pytest

from rigd.drivers.csi.netlink import NetlinkSource
from rigd.drivers.csi.reader import LogReader
from rigd.drivers.csi.streams import Pipe, open_path
from rigd.drivers.live import LiveRig
from rigd.drivers.replay import RecordedSet, ReplayRig
from tools.sim.devices import Reader, Webcam, meanwhile, plug_in
from tools.sim.logs import frame_record, log_bytes

NEIGHBOUR = frame_record(9, to=bytes(range(6)), payload=b"a neighbour's secret" * 70)
LOG = log_bytes(200) + NEIGHBOUR + log_bytes(200, first=200)
CAMERAS = ("front", "back")


def picture(camera, number):
    return b"%s %d" % (camera.encode(), number)


def live_source(kind, folder, system, wire, opened):
    """What opens the source, and what then sends a log through it."""
    if kind == "netlink":
        return partial(NetlinkSource, system.card, wire.join), wire.send
    if kind == "pipe":
        out, into = os.pipe()
        opened.callback(os.close, out)
        opened.callback(os.close, into)
        return partial(Pipe, out), partial(os.write, into)
    path = folder / "csi"
    os.mkfifo(path) if kind == "fifo" else path.touch()

    def send(log):
        opened.enter_context(path.open("ab", buffering=0)).write(log)

    return partial(open_path, path), send


@pytest.fixture(params=["replay", "netlink", "pipe", "fifo", "log"])
def run(request, tmp_path, system, wire):
    """A rig that was read until it had given all its packets and some frames, and was closed."""
    threads, descriptors = threading.active_count(), len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    with ExitStack() as opened:
        if request.param == "replay":
            sets = [
                RecordedSet(n, dict.fromkeys(CAMERAS, n / 50), partial(picture, number=n))
                for n in range(1, 200)
            ]
            rig, sending = ReplayRig(iter([LogReader().feed(LOG)]), sets, CAMERAS), nullcontext()
        else:
            webcams = {camera: Webcam(partial(picture, camera)) for camera in CAMERAS}
            settings, open_stream = plug_in(tmp_path, **webcams)
            source, send = live_source(request.param, tmp_path, system, wire, opened)
            rig, sending = LiveRig(settings, source, open_stream), meanwhile(partial(send, LOG))
        with closing(rig), sending:
            reader = Reader(rig).until(
                lambda r: len(r.packets) >= 400 and all(len(r.frames(c)) > 5 for c in CAMERAS)
            )
            reader.until(lambda r: not r.faults)
        rig.close()
    return SimpleNamespace(
        reader=reader,
        threads_left=threading.active_count() - threads,
        descriptors_left=len(os.listdir("/proc/self/fd")) - descriptors,  # noqa: PTH208
    )


def test_every_packet_comes_once_with_its_sender_and_no_neighbours_frame(run):
    assert run.reader.rig.has_radio
    assert run.reader.packets.to_log() == LOG.replace(NEIGHBOUR, b"")
    assert set(run.reader.packets.sender_counts().values()) == {100}
    assert run.reader.overruns == 0


def test_every_frame_comes_once_as_the_cameras_own_bytes(run):
    assert tuple(run.reader.rig.cameras) == CAMERAS
    for camera in CAMERAS:
        jpegs = [frame.jpeg for frame in run.reader.frames(camera)]
        first = int(jpegs[0].split()[1])
        assert jpegs == [picture(camera, first + n) for n in range(len(jpegs))]


def test_time_never_goes_back_and_no_frame_is_from_the_future(run):
    readings = run.reader.readings
    assert all(before.time_s <= after.time_s for before, after in pairwise(readings))
    for reading in readings:
        times = [frame.time_s for frame in reading.frames]
        assert times == sorted(times)
        assert all(time_s <= reading.time_s for time_s in times)
        assert all(frame.captured_s <= time.monotonic() for frame in reading.frames)


def test_closing_even_twice_leaves_nothing_behind(run):
    assert run.threads_left <= 0
    assert run.descriptors_left <= 0


def test_capture_imports_nothing_of_inference():
    code = (
        "import sys, rigd.capture.devices; print({m.split('.')[0] for m in sys.modules}"
        " & {'scipy', 'ai_edge_litert', 'tensorflow'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
