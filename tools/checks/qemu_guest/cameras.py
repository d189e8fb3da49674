"""The camera driver, through OpenCV, on vivid (uncompressed) and v4l2loopback (MJPG)."""

import struct
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

from rigd.drivers.camera import CameraSettings
from rigd.drivers.errors import DriverError
from rigd.drivers.live import LiveRig
from rigd.drivers.v4l2 import Mode, V4l2Stream, list_ports
from tools.checks.qemu_guest.shell import sh
from tools.checks.qemu_guest.virtual import MJPG_CAMERAS, MJPG_FPS, mjpg_cameras, numbered
from tools.sim.devices import Reader

MODE = Mode(320, 180, 10, "YUYV")


def check() -> None:
    sh("modprobe vivid n_devs=2 node_types=1,1 vid_cap_nr=0,1; udevadm settle")
    (port,) = list_ports()
    print(f"by port: {port}")
    # Both have the same port, and udev gives its name to either.
    (other,) = {Path("/dev/video0"), Path("/dev/video1")} - {port.resolve()}
    first, second = CameraSettings("a", port, MODE), CameraSettings("b", other, MODE)
    _refusals(first)
    with closing(LiveRig([first, second], None)) as rig:
        _frames(Reader(rig))
        _faults(Reader(rig), port)
    _own_bytes()


def _refusal(camera: CameraSettings) -> str:
    try:
        LiveRig([camera], None).close()
    except DriverError as error:
        return str(error)
    raise AssertionError(f"{camera} was not refused")


def _refusals(camera: CameraSettings) -> None:
    assert camera.device
    for mode in (replace(MODE, fourcc="MJPG"), replace(MODE, width=333), replace(MODE, fps=120)):
        print(message := _refusal(replace(camera, mode=mode)))
        assert f"refuses {mode}" in message
    with closing(V4l2Stream(camera.device, MODE)):
        print(message := _refusal(camera))
        assert "in use by another program" in message
    sh(f"v4l2-ctl -d {camera.device} -c inject_vidioc_streamon_error=1")
    print(message := _refusal(camera))
    assert "USB bandwidth" in message


def _frames(reader: Reader) -> None:
    reader.until(lambda r: len(r.frames("a")) > 30 and len(r.frames("b")) > 30)
    frames = reader.frames("a")
    assert {len(frame.jpeg) for frame in frames} == {320 * 180 * 2}
    rate = (len(frames) - 1) / (frames[-1].time_s - frames[0].time_s)
    age_s = median(r.time_s - frame.time_s for r in reader.readings for frame in r.frames)
    print(f"{rate:.1f} frames/s; the driver's stamps are {age_s * 1000:.0f} ms old at delivery")


def _faults(reader: Reader, port: Path) -> None:
    control = f"v4l2-ctl -d {port} -c"
    for name, cause, mend in (
        (
            "stall",
            "percentage_of_dropped_buffers=100",
            f"{control} percentage_of_dropped_buffers=0",
        ),
        ("stream error", "inject_fatal_streaming_error=1", None),
        # vivid plugs the camera in again once everybody has closed it.
        ("disconnect", "disconnect=1", None),
    ):
        sh(f"{control} {cause} || true")
        caused_s = time.monotonic()
        fault = reader.until(lambda r: r.faults).faults
        noticed_s = time.monotonic() - caused_s
        if mend:
            reader.until(lambda r, until_s=caused_s + 6: time.monotonic() > until_s)
            assert list(reader.faults) == ["a"]
            sh(mend)
        mended_s = time.monotonic()
        reader.until(lambda r: not r.faults and "a" in [f.camera for f in r.readings[-1].frames])
        print(
            f"{name}: {fault} after {noticed_s:.2f} s, back in {time.monotonic() - mended_s:.2f} s"
        )


def _own_bytes() -> None:
    mode = Mode(640, 480, MJPG_FPS)
    cameras = [CameraSettings(f"cam{n}", device, mode) for n, device in enumerate(MJPG_CAMERAS)]
    with mjpg_cameras() as jpegs, closing(LiveRig(cameras, None)) as rig:
        reader = Reader(rig).until(lambda r: all(len(r.frames(name)) >= 10 for name in rig.cameras))
    for name, jpeg in zip(rig.cameras, jpegs, strict=True):
        frames = [frame.jpeg for frame in reader.frames(name)]
        (first,) = struct.unpack_from(">I", frames[0], 6)
        assert frames == [numbered(jpeg, first + n) for n in range(len(frames))]
    print("four MJPG cameras: every frame arrives once, byte for byte")
