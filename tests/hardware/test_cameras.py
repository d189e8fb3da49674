"""Cameras that fail and return. OpenCV meets real V4L2 devices in tools/checks/qemu.py."""

import errno
import fcntl
import os
import struct
import time
from pathlib import Path

import pytest

from rigd.drivers import backlog
from rigd.drivers.camera import CameraSettings
from rigd.drivers.camera_controls import fix_controls
from rigd.drivers.errors import DriverError
from rigd.drivers.lock import Busy
from rigd.drivers.v4l2 import CameraRefused, Mode, V4l2Stream, list_ports
from tests.helpers import wait_for
from tools.sim.devices import Webcam, plug_in


@pytest.fixture
def with_cameras(live, tmp_path):
    def start(**webcams):
        settings, open_stream = plug_in(tmp_path, **webcams)
        return live(settings, None, open_stream)

    return start


def just_gave(camera):
    return lambda r: camera in [f.camera for f in r.readings[-1].frames] and camera not in r.faults


@pytest.mark.parametrize(
    ("state", "fault"), [("off", "unplugged"), ("silent", "stalled"), ("hung", "stalled")]
)
def test_a_failed_camera_is_reported_and_taken_back(with_cameras, state, fault):
    failing = Webcam()
    reader = with_cameras(failing=failing, sound=Webcam()).until(just_gave("failing"))
    failing.state = state
    try:
        reader.until(lambda r: r.faults == {"failing": fault})
        reader.until(just_gave("sound"))
    finally:
        failing.state = "on"
    reader.until(just_gave("failing"))


def test_a_camera_that_stays_silent_is_opened_anew(with_cameras):
    with_cameras(cam0=(webcam := Webcam()))
    webcam.state = "silent"
    wait_for(lambda: webcam.opened >= 2)
    assert webcam.closed >= 1


def test_a_camera_may_be_plugged_in_late(with_cameras):
    (late := Webcam()).state = "off"
    reader = with_cameras(late=late, sound=Webcam())
    assert reader.rig.poll().faults["late"] == "unplugged"
    late.state = "on"
    reader.until(just_gave("late"))


def test_a_camera_whose_first_frames_are_late_has_still_opened(with_cameras):
    (slow := Webcam()).lag_s = 2 * backlog.MAX_AGE_S
    reader = with_cameras(slow=slow).until(lambda r: r.faults == {"slow": "stalled"})
    assert not reader.frames("slow")
    slow.lag_s = 0
    reader.until(just_gave("slow"))


def test_a_refusal_is_an_error_at_the_start_and_a_fault_later(with_cameras):
    picky, sound = Webcam(), Webcam()
    picky.refusal = refusal = CameraRefused("refuses MJPG", "choose another mode")
    with pytest.raises(DriverError, match=r"picky \(.*picky\): refuses MJPG; choose another mode"):
        with_cameras(sound=sound, picky=picky)
    assert sound.closed == sound.opened == 1
    picky.refusal = None
    reader = with_cameras(sound=sound, picky=picky)
    picky.refusal, picky.state = refusal, "off"
    reader.until(lambda r: r.faults == {"picky": "refuses MJPG"})


def test_frames_that_nobody_asks_for_are_dropped_and_counted(with_cameras, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_AGE_S", 0.1)
    reader = with_cameras(cam0=(webcam := Webcam()))
    wait_for(lambda: webcam.sent > 20)
    asked_s = time.monotonic()
    readings = reader.rig.poll()
    assert readings.overruns == 1
    assert all(frame.captured_s >= asked_s - 0.1 for frame in readings.frames)


def test_a_camera_has_one_holder_under_any_name_and_while_unplugged(with_cameras, live, tmp_path):
    held, absent = Webcam(), Webcam()
    absent.state = "off"
    with_cameras(held=held, absent=absent)
    with pytest.raises(Busy, match=f"absent is in use: it is held by process {os.getpid()}"):
        with_cameras(absent=absent)
    (tmp_path / "alias").symlink_to("held")
    with pytest.raises(Busy, match=f"alias: {tmp_path}/held is in use"):
        with_cameras(alias=Webcam())
    assert held.opened == 1


def test_a_file_or_a_terminal_is_not_a_camera(live, tmp_path):
    (file := tmp_path / "file").touch()
    with pytest.raises(
        DriverError, match=r"cam0 \(.*file\): not a camera; give a name in /dev/v4l"
    ):
        live([CameraSettings("cam0", file, Mode(640, 480, 30))], None)
    ends = os.openpty()
    with pytest.raises(CameraRefused, match="not a camera"):
        V4l2Stream(Path(os.ttyname(ends[1])), Mode(640, 480, 30))
    for end in ends:
        os.close(end)


@pytest.mark.parametrize(
    ("before", "focus", "after"),
    [
        ({"slows": 1, "auto": 1, "focus": 170}, None, {"slows": 0, "auto": 0, "focus": 35}),
        ({"auto": 1, "focus": 170}, 10, {"auto": 0, "focus": 10}),
        ({"slows": 1}, None, {"slows": 0}),
        ({}, 10, {}),
    ],
)
def test_the_controls_that_a_camera_has_are_fixed(tmp_path, monkeypatch, before, focus, after):
    controls = dict(before)

    def uvcvideo(_, request, argument):
        number, value = struct.unpack_from("Ii", argument)
        name = {0x9A0903: "slows", 0x9A090A: "focus", 0x9A090C: "auto"}[number]
        assert len(argument) == request >> 16 & 0x3FFF
        if name not in controls:
            raise OSError(errno.EINVAL, "no such control")
        if request & 0xFF == 36:  # QUERYCTRL: type, name, minimum, maximum, step and default
            return struct.pack("II32s4i3I", number, 1, b"", 0, 250, 5, 35, 0, 0, 0)
        if name == "focus" and controls["auto"]:
            raise OSError(errno.EACCES, "inactive")
        controls[name] = value
        return argument

    monkeypatch.setattr(fcntl, "ioctl", uvcvideo)
    (tmp_path / "video0").touch()
    fix_controls(tmp_path / "video0", focus)
    assert controls == after


def test_each_port_is_listed_once_and_without_its_metadata_node(tmp_path):
    names = {
        "pci-0-usb-0:1:1.0-video-index0": "video0",
        "pci-0-usbv2-0:1:1.0-video-index0": "video0",
        "pci-0-usb-0:1:1.0-video-index1": "video1",
        "pci-0-usb-0:2:1.0-video-index0": "video2",
    }
    for name, node in names.items():
        (tmp_path / name).symlink_to(node)
    assert [port.name for port in list_ports(tmp_path)] == [
        "pci-0-usb-0:1:1.0-video-index0",
        "pci-0-usb-0:2:1.0-video-index0",
    ]
