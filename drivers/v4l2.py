"""One camera's stream, through OpenCV's V4L2 back end."""

import errno
import fcntl
import math
import os
import stat
import struct
import time
from dataclasses import dataclass, field
from pathlib import Path

import cv2

from rigd.drivers.camera_controls import fix_controls
from rigd.drivers.errors import DriverError

PORTS = Path("/dev/v4l/by-path")

_VIDIOC_REQBUFS = 0xC0145608
_NO_CAPTURE_BUFFERS = struct.pack("5I", 0, 1, 1, 0, 0)
_GONE = frozenset({errno.ENOENT, errno.ENODEV, errno.ENXIO, errno.EIO})
_NOT_A_CAMERA = "not a camera", f"give a name in {PORTS} that ends in index0"
_BROKE_OFF = "stopped with an error"
_FIRST_FRAME_S = 3  # whole seconds; OpenCV's own 10 would hold up a camera's return
_SAME_CLOCK_S = 5.0
_RATE_TOLERANCE = 0.02  # 29.97 is 30


class CameraFailure(DriverError):
    """The message is a short cause, such as "unplugged"."""

    def __init__(self, cause: str, remedy: str = "check its cable, and see `dmesg`") -> None:
        super().__init__(cause)
        self.remedy = remedy


class CameraLost(CameraFailure):
    """A failure that may pass."""


class CameraRefused(CameraFailure):
    """A failure that waiting won't mend."""


@dataclass(frozen=True)
class Mode:
    width: int
    height: int
    fps: float
    fourcc: str = "MJPG"
    focus: int | None = field(default=None, compare=False)  # None: the camera's default

    def __str__(self) -> str:
        return f"{self.fourcc} {self.width}x{self.height} at {self.fps:.4g} frames/s"


def list_ports(folder: Path = PORTS) -> list[Path]:
    """One name for each camera that is plugged in. It stays the same for its USB port."""
    names = sorted(folder.glob("*-video-index0"), reverse=True)
    # Newer udev names each port twice: "usb-" and "usbv2-".
    return sorted({name.resolve(): name for name in names}.values())


class V4l2Stream:
    """An open camera whose mode has been read back. For one thread."""

    def __init__(self, device: Path, mode: Mode) -> None:
        _check_device(device)
        os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", str(_FIRST_FRAME_S))
        self._device, self._focus = device, mode.focus
        self._stamps_are_ours: bool | None = None
        self._capture = cv2.VideoCapture(str(device), cv2.CAP_V4L2)
        try:
            self._set(mode)
        except (CameraFailure, cv2.error) as error:
            self.close()
            raise error if isinstance(error, CameraFailure) else CameraLost(_BROKE_OFF) from None

    def read(self, timeout_s: float) -> tuple[bytes, float] | None:
        """The next frame's bytes and its `time.monotonic()`; None if none comes in time.

        The first call starts the stream, and waits longer.
        """
        try:
            if not self._grab(timeout_s):
                return None
            whole, data = self._capture.retrieve()
        except cv2.error:
            raise CameraLost(_BROKE_OFF) from None
        captured_s = self._captured_s()
        return data.tobytes() if whole else b"", captured_s

    def close(self) -> None:
        self._capture.release()

    def _grab(self, timeout_s: float) -> bool:
        if self._stamps_are_ours is None:
            if self._capture.grab():
                fix_controls(self._device, self._focus)  # some cameras reset them as they start
                return True
            _check_device(self._device, while_open=True)
            raise CameraLost(
                "does not start; too little USB bandwidth?",
                "move it to another USB controller (`lsusb -t`); a smaller picture may not help, as"
                " many cameras reserve the same at any size (firmware_notes/cameras.md)",
            )
        # Unlike `grab`, `waitAny` takes a time-out.
        woken, ready = cv2.VideoCapture.waitAny([self._capture], int(timeout_s * 1e9))
        if woken and not len(ready):
            raise CameraLost(_BROKE_OFF)
        return woken

    def _set(self, wanted: Mode) -> None:
        capture = self._capture
        # The format comes first, as it decides which sizes and rates there are. `set` may report
        # success for a value that the driver has changed.
        capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(wanted.fourcc.encode(), "little"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, wanted.width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, wanted.height)
        capture.set(cv2.CAP_PROP_FPS, math.ceil(wanted.fps))  # OpenCV asks for whole rates only
        capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        if not capture.isOpened():
            _check_device(self._device)
            raise CameraLost("does not open")
        fix_controls(self._device, wanted.focus)
        actual = Mode(
            int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)),
            int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)),
            capture.get(cv2.CAP_PROP_FPS),
            (int(capture.get(cv2.CAP_PROP_FOURCC)) % 2**32).to_bytes(4, "little").decode("latin-1"),
        )
        same_rate = math.isclose(actual.fps, wanted.fps, rel_tol=_RATE_TOLERANCE)
        if not same_rate or wanted != Mode(actual.width, actual.height, wanted.fps, actual.fourcc):
            _check_device(self._device, while_open=True)
            raise CameraRefused(
                f"refuses {wanted}, and offers {actual}",
                f"choose a mode that `v4l2-ctl -d {self._device} --list-formats-ext` lists",
            )

    def _captured_s(self) -> float:
        now_s, stamp_s = time.monotonic(), self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        # Decided once: later on, an old stamp means an old frame.
        if self._stamps_are_ours is None:
            self._stamps_are_ours = abs(now_s - stamp_s) < _SAME_CLOCK_S
        return min(stamp_s, now_s) if self._stamps_are_ours else now_s


def _check_device(device: Path, while_open: bool = False) -> None:
    """Raise the cause for which the device can't be used, as OpenCV keeps it to itself."""
    try:
        if not stat.S_ISCHR(device.stat().st_mode):
            raise CameraRefused(*_NOT_A_CAMERA)
        descriptor = os.open(device, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
        try:
            if not while_open:
                fcntl.ioctl(descriptor, _VIDIOC_REQBUFS, _NO_CAPTURE_BUFFERS)
        finally:
            os.close(descriptor)
    except PermissionError:
        raise CameraRefused(
            "no permission", "run `sudo usermod -aG video $USER`, and log in again"
        ) from None
    except OSError as error:
        if error.errno in _GONE:
            raise CameraLost("unplugged", "plug it into its port, or correct its device") from None
        if error.errno == errno.EBUSY:
            raise CameraRefused(
                "in use by another program", f"end the one that `sudo fuser -v {device}` names"
            ) from None
        if error.errno in (errno.ENOTTY, errno.EINVAL):
            raise CameraRefused(*_NOT_A_CAMERA) from None
        raise CameraLost(str(error.strerror)) from None
