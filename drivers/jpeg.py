"""Check and decode the cameras' JPEG frames."""

import math

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from rigd.drivers.errors import DriverError

MAX_JPEG_BYTES = 16 * 2**20
MAX_PIXELS = 40_000_000

# Tracking reads this width in grey too, so the check costs it no decoding of its own.
_CHECK_WIDTH = 304
# Sensor noise under a lens cap stays below this level; a dim room or a blank wall does not.
_BLACK_LEVEL = 12
_MIN_LIT_SHARE = 0.01
# libjpeg's words for a picture with parts missing. Its other warnings, such as of extraneous
# bytes, are everyday output of sound webcams.
_LOST_DATA = ("premature end", "bad huffman code", "instead of rst")


class BadFrame(DriverError):
    """A frame that must not be used. The message is a short cause: "truncated", "black"."""


class Picture:
    """A whole JPEG that shows something; anything else raises `BadFrame`."""

    def __init__(self, data: bytes) -> None:
        self._jpeg = _whole(data)
        try:
            height, width, *_ = simplejpeg.decode_jpeg_header(self._jpeg, strict=False)
        except (ValueError, KeyError):  # the latter for a sampling that it has no name for
            raise BadFrame("corrupt") from None
        if width * height > MAX_PIXELS:
            raise BadFrame(f"over the limit of {MAX_PIXELS // 10**6} megapixels")
        self.size: tuple[int, int] = width, height
        self._strict = True
        self._decoded: dict[tuple[str, int], NDArray[np.uint8]] = {}
        small = self.grey(_CHECK_WIDTH)
        if np.count_nonzero(small > _BLACK_LEVEL) < _MIN_LIT_SHARE * small.size:
            raise BadFrame("black")

    def colour(self, width: int) -> NDArray[np.uint8]:
        """RGB, at the smallest of the scales 1/8, 1/4, 1/2 and 1 that is `width` or wider."""
        return self._at_least(width, "RGB")

    def grey(self, width: int) -> NDArray[np.uint8]:
        """Brightness alone, scaled as `colour` is."""
        return self._at_least(width, "GRAY")[..., 0]

    def _at_least(self, width: int, colours: str) -> NDArray[np.uint8]:
        shrink = next((shrink for shrink in (8, 4, 2) if self.size[0] >= width * shrink), 1)
        if (colours, shrink) not in self._decoded:
            self._decoded[colours, shrink] = self._decode(colours, shrink)
        return self._decoded[colours, shrink]

    def _decode(self, colours: str, shrink: int) -> NDArray[np.uint8]:
        # Not OpenCV, which paints over what a frame lost on the cable and tells only stderr.
        width, height = (math.ceil(side / shrink) for side in self.size)
        try:
            pixels: NDArray[np.uint8] = simplejpeg.decode_jpeg(
                self._jpeg, colours, min_width=width, min_height=height, strict=self._strict
            )
        except ValueError as error:
            if not self._strict or any(words in str(error).lower() for words in _LOST_DATA):
                raise BadFrame("corrupt") from None
            self._strict = False
            return self._decode(colours, shrink)
        return pixels


def _whole(data: bytes) -> bytes:
    """`data` without the zero padding of some cameras, if it is a JPEG from start to end."""
    if len(data) > MAX_JPEG_BYTES:
        raise BadFrame(f"over the limit of {MAX_JPEG_BYTES >> 20} MB")
    if not data.startswith(b"\xff\xd8"):
        raise BadFrame("not a JPEG")
    jpeg = data.rstrip(b"\0")
    if not jpeg.endswith(b"\xff\xd9"):
        raise BadFrame("truncated")
    return jpeg
