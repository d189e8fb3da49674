"""Check and decode the cameras' JPEG frames."""

import struct
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.drivers.errors import DriverError

MAX_JPEG_BYTES = 16 * 2**20
MAX_PIXELS = 40_000_000

# The networks read this width too, so the check costs no decoding of its own.
_CHECK_WIDTH = 160
# Sensor noise under a lens cap stays below this level; a dim room or a blank wall does not.
_BLACK_LEVEL = 12
_MIN_LIT_SHARE = 0.01
_FRAME_HEADERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_COLOUR = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    1: cv2.IMREAD_COLOR,
}
_GREY = {
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    1: cv2.IMREAD_GRAYSCALE,
}


class BadFrame(DriverError):
    """A frame that must not be used. The message is a short cause: "truncated", "black"."""


def whole_jpeg(data: bytes) -> bytes:
    """`data` without the zero padding of some cameras, if it is a JPEG from start to end."""
    if len(data) > MAX_JPEG_BYTES:
        raise BadFrame(f"larger than the limit of {MAX_JPEG_BYTES >> 20} MB")
    if not data.startswith(b"\xff\xd8"):
        raise BadFrame("not a JPEG")
    # OpenCV would paint the missing part of a cut, padded frame grey.
    jpeg = data.rstrip(b"\0")
    if not jpeg.endswith(b"\xff\xd9"):
        raise BadFrame("truncated")
    return jpeg


def _stated_size(jpeg: bytes) -> tuple[int, int]:
    """Width and height from the header, so that a huge picture is refused before it is decoded."""
    at = 2
    while at + 9 <= len(jpeg) and jpeg[at] == 0xFF:
        marker, length, _, height, width = struct.unpack_from(">xBHBHH", jpeg, at)
        if marker in _FRAME_HEADERS:
            return width, height
        at += 1 if marker == 0xFF else 2 + length
    raise BadFrame("corrupt")


class Picture:
    """A whole JPEG that shows something; anything else raises `BadFrame`."""

    def __init__(self, data: bytes) -> None:
        self.jpeg = whole_jpeg(data)
        self.size = width, height = _stated_size(self.jpeg)
        if width * height > MAX_PIXELS:
            raise BadFrame(
                f"{width}x{height} is over the limit of {MAX_PIXELS // 10**6} megapixels"
            )
        self._decoded: dict[int, NDArray[np.uint8]] = {}
        small = self.colour(_CHECK_WIDTH)
        if np.count_nonzero(small > _BLACK_LEVEL) < _MIN_LIT_SHARE * small.size:
            raise BadFrame("black")

    def colour(self, width: int) -> NDArray[np.uint8]:
        """RGB, at the smallest of the scales 1/8, 1/4, 1/2 and 1 that is `width` or wider."""
        flags = _COLOUR[self._shrink(width)] & ~cv2.IMREAD_COLOR_BGR | cv2.IMREAD_COLOR_RGB
        return self._decode(flags)

    def grey(self, width: int) -> NDArray[np.uint8]:
        """Brightness alone, scaled as `colour` is."""
        return self._decode(_GREY[self._shrink(width)])

    def _shrink(self, width: int) -> int:
        return next((shrink for shrink in (8, 4, 2) if self.size[0] >= width * shrink), 1)

    def _decode(self, flags: int) -> NDArray[np.uint8]:
        if flags not in self._decoded:
            # Pixels stay as the sensor has them: the lens model belongs to the sensor.
            encoded = np.frombuffer(self.jpeg, np.uint8)
            pixels = cv2.imdecode(encoded, flags | cv2.IMREAD_IGNORE_ORIENTATION)
            if pixels is None:
                raise BadFrame("corrupt")
            self._decoded[flags] = cast(NDArray[np.uint8], pixels)
        return self._decoded[flags]
