"""From pictures to the tensors of SC-AFN and the view matcher."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.lite import Floats
from rigd.models.fingerprinting.settings import INPUTS
from rigd.models.observation import View

WIDTH, HEIGHT = 160, 120
Pixels = NDArray[np.uint8]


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


def detail(pixels: Pixels) -> float:
    """What a picture counts: 1 with plenty in it, and nothing if it is blank or mere noise."""
    fine = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    coarse = cv2.resize(fine, (WIDTH // 4, HEIGHT // 4), interpolation=cv2.INTER_AREA)
    # Second differences, as lenses and lamps shade even a blank wall smoothly.
    fine_power, coarse_power = (
        cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item() ** 2 for grey in (fine, coarse)
    )
    # Noise is strongest between neighbouring pixels; things are not.
    power = max(coarse_power - fine_power / 2, 0) / max(coarse.mean(), 1) ** 2
    return float(power**2 / (power**2 + INPUTS.faint_contrast**4))


def picture_inputs(pictures: Mapping[int, Pixels], cameras: Sequence[int]) -> dict[str, Floats]:
    """One sample's tensors, with a slot for each camera. One without a picture counts nothing."""
    slots = len(cameras)
    images, details = np.zeros((slots, HEIGHT, WIDTH, 3), np.float32), np.zeros(slots, np.float32)
    for camera, pixels in pictures.items():
        slot = cameras.index(camera)
        # Dividing each colour by its mean removes exposure and colour cast.
        gains = 1 / np.maximum(cv2.mean(pixels)[:3], 1)
        images[slot] = cv2.transform(pixels.astype(np.float32), np.diag(gains))
        details[slot] = detail(pixels)
    return {"images": images, "details": details}


@lru_cache(maxsize=16)
def _cylinder_map(fov_deg: float, zoom: float, turn: float) -> tuple[Floats, Floats]:
    half_fov = np.radians(fov_deg / 2)
    across = (np.arange(WIDTH) + 0.5) / WIDTH * 2 - 1
    down = (np.arange(HEIGHT)[:, None] + 0.5) / HEIGHT * 2 - 1
    bearing = np.clip((across / zoom + 2 * turn) * half_fov, -half_fov, half_fov)
    x = np.broadcast_to(np.tan(bearing) / np.tan(half_fov), (HEIGHT, WIDTH))
    y = down * max(np.cos(half_fov), INPUTS.min_height_share) / zoom / np.cos(bearing)
    return (
        ((x + 1) * WIDTH / 2 - 0.5).astype(np.float32, order="C"),
        ((y + 1) * HEIGHT / 2 - 0.5).astype(np.float32),
    )
