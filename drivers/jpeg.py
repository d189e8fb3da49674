"""Check and decode frames: the cameras' JPEGs, and pictures as people have them."""

import io
import math
import warnings
from contextlib import suppress

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from rigd.drivers.errors import DriverError
from rigd.drivers.jpeg_scan import has_lost_data, header_segments, is_cut_short, without_stray_bytes

MAX_JPEG_BYTES = 16 * 2**20
MAX_PIXELS = 40_000_000
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")

# Tracking reads this width in grey too, so the check costs it no decoding of its own.
_CHECK_WIDTH = 304
# Sensor noise under a lens cap stays below this level; a dim room or a blank wall does not.
_BLACK_LEVEL = 12
_MIN_LIT_SHARE = 0.01
_FEATURELESS_LEVELS = 8
_CONVERTED_FORMATS, _CONVERTED_QUALITY = ("PNG", "BMP", "TIFF", "WEBP"), 98
_TOO_MANY_PIXELS = f"over the limit of {MAX_PIXELS // 10**6} megapixels"
_EXIF, _ORIENTATION_TAG = b"Exif\0\0", 0x0112
# By EXIF orientation: whether the stored picture's axes swap, then its steps down and across.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


class BadFrame(DriverError):
    """A frame that must not be used. The message is a short cause: "truncated", "black"."""


class Picture:
    """A whole picture that shows something, upright; anything else raises `BadFrame`."""

    def __init__(self, data: bytes) -> None:
        if len(data) > MAX_JPEG_BYTES:
            raise BadFrame(f"over the limit of {MAX_JPEG_BYTES >> 20} MB")
        self.jpeg = data if data.startswith(b"\xff\xd8") else _converted(data)
        try:
            height, width, *_ = simplejpeg.decode_jpeg_header(self.jpeg, strict=False)
        except (ValueError, KeyError):  # the latter for a sampling that it has no name for
            raise BadFrame("truncated" if is_cut_short(self.jpeg) else "corrupt") from None
        if width * height > MAX_PIXELS:
            raise BadFrame(_TOO_MANY_PIXELS)
        self._stored_size = width, height
        self._turn = _TURNS.get(_orientation(self.jpeg))
        self.size = (height, width) if self._turn and self._turn[0] else (width, height)
        self._strict = True
        self._decoded: dict[tuple[str, int], NDArray[np.uint8]] = {}
        small = self.grey(_CHECK_WIDTH)
        if np.count_nonzero(small > _BLACK_LEVEL) < _MIN_LIT_SHARE * small.size:
            raise BadFrame("black")

    @property
    def is_featureless(self) -> bool:
        """As of a wall so even that it clips: only such pictures can be alike to the byte."""
        return bool(np.ptp(self.grey(0)) <= _FEATURELESS_LEVELS)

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
        width, height = (math.ceil(side / shrink) for side in self._stored_size)
        try:
            pixels: NDArray[np.uint8] = simplejpeg.decode_jpeg(
                self.jpeg, colours, min_width=width, min_height=height, strict=self._strict
            )
        except ValueError as error:
            if is_cut_short(self.jpeg):
                raise BadFrame("truncated") from None
            self.jpeg = without_stray_bytes(self.jpeg)
            if not self._strict or has_lost_data(self.jpeg, str(error)):
                raise BadFrame("corrupt") from None
            self._strict = False
            return self._decode(colours, shrink)
        if self._turn:
            swap, down, across = self._turn
            pixels = (pixels.swapaxes(0, 1) if swap else pixels)[::down, ::across].copy()
        return pixels


def _orientation(jpeg: bytes) -> int:
    """As EXIF numbers it: 1 is upright. Damaged EXIF data says nothing, as in a viewer."""
    for _, place in header_segments(jpeg) if _EXIF in jpeg else ():
        if jpeg.startswith(_EXIF, place.start + 4):
            from PIL import Image  # webcams write no EXIF, so the daemon does without it

            with warnings.catch_warnings(action="ignore"), suppress(Exception):
                (exif := Image.Exif()).load(jpeg[place][4:])
                return int(exif.get(_ORIENTATION_TAG, 1))
    return 1


def _converted(data: bytes) -> bytes:
    """A picture of another format as an upright JPEG."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with warnings.catch_warnings(action="ignore"):
            stored = Image.open(io.BytesIO(data), formats=_CONVERTED_FORMATS)
            if stored.width * stored.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image = ImageOps.exif_transpose(stored)
            if image.mode.startswith("I;16"):  # `convert` would clip it
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            pixels = np.asarray(image.convert("RGB"))
    except UnidentifiedImageError:
        raise BadFrame("not a JPEG, PNG, BMP, TIFF or WebP picture") from None
    except Image.DecompressionBombError:
        raise BadFrame(_TOO_MANY_PIXELS) from None
    except Exception:  # Pillow's readers raise many kinds
        raise BadFrame("corrupt") from None
    return bytes(simplejpeg.encode_jpeg(pixels, _CONVERTED_QUALITY))
