"""Fix a camera's focus and frame rate. Replugging resets both."""

import fcntl
import os
import struct
from contextlib import suppress
from pathlib import Path

_VIDIOC_S_CTRL, _VIDIOC_QUERYCTRL = 0xC008561C, 0xC0445624
_CONTROL = struct.Struct("=Ii")
_QUERY = struct.Struct("=I48xi12x")  # a control's id, and its default value
# By number, as their names changed between kernels.
_EXPOSURE_LOWERS_RATE, _FOCUS, _AUTOFOCUS = 0x009A0903, 0x009A090A, 0x009A090C


def fix_controls(device: Path, focus: int | None) -> None:
    """Without `focus`, the camera's default. A control that the camera lacks is passed over."""
    with suppress(OSError), open(device, "r+b", 0, opener=_without_waiting) as camera:
        for control in (_EXPOSURE_LOWERS_RATE, _AUTOFOCUS):
            with suppress(OSError):
                fcntl.ioctl(camera, _VIDIOC_S_CTRL, _CONTROL.pack(control, 0))
        # Or the lens would stay wherever autofocus last left it.
        if focus is None:
            _, focus = _QUERY.unpack(fcntl.ioctl(camera, _VIDIOC_QUERYCTRL, _QUERY.pack(_FOCUS, 0)))
        fcntl.ioctl(camera, _VIDIOC_S_CTRL, _CONTROL.pack(_FOCUS, focus))


def _without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOCTTY)
