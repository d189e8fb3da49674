"""From pictures to SC-AFN's input."""

from collections.abc import Sequence
from functools import lru_cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.models.networks.lite import Floats
from rigd.models.observation import View

WIDTH, HEIGHT = 160, 120
Pixels = NDArray[np.uint8]

# A cylinder is shorter at the picture's sides; a wide lens keeps this much of its height anyway.
_MIN_HEIGHT_SHARE = 0.8


def thumbnail(view: View) -> Pixels:
    """The whole picture at the network's size, whatever its own size and shape."""
    return cast(
        Pixels, cv2.resize(view.colour(WIDTH), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    )


def on_cylinder(pixels: Pixels, fov_deg: float, zoom: float = 1, turn: float = 0) -> Pixels:
    """A thumbnail as a cylinder round the rig shows it, on which turning only shifts a picture.

    Training also asks for it enlarged by `zoom`, and turned by a share `turn` of its width.
    """
    x, y = _cylinder_map(fov_deg, zoom, turn)
    return cast(Pixels, cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def picture_inputs(pictures: Sequence[Pixels], slots: int) -> dict[str, Floats]:
    """One sample's tensors. Slots that are left over are marked as empty."""
    images = np.zeros((slots, HEIGHT, WIDTH, 3), np.float32)
    for slot, pixels in zip(images, pictures, strict=False):
        # Dividing each colour by its mean removes exposure and colour cast.
        gains = 1 / np.maximum(cv2.mean(pixels)[:3], 1)
        slot[:] = cv2.transform(pixels.astype(np.float32), np.diag(gains))
    return {"images": images, "present": (np.arange(slots) < len(pictures)).astype(np.float32)}


@lru_cache(maxsize=16)
def _cylinder_map(fov_deg: float, zoom: float, turn: float) -> tuple[Floats, Floats]:
    half_fov = np.radians(fov_deg / 2)
    across = (np.arange(WIDTH) + 0.5) / WIDTH * 2 - 1
    down = (np.arange(HEIGHT)[:, None] + 0.5) / HEIGHT * 2 - 1
    bearing = np.clip((across / zoom + 2 * turn) * half_fov, -half_fov, half_fov)
    x = np.broadcast_to(np.tan(bearing) / np.tan(half_fov), (HEIGHT, WIDTH))
    y = down * max(np.cos(half_fov), _MIN_HEIGHT_SHARE) / zoom / np.cos(bearing)
    return (
        ((x + 1) * WIDTH / 2 - 0.5).astype(np.float32, order="C"),
        ((y + 1) * HEIGHT / 2 - 0.5).astype(np.float32),
    )
