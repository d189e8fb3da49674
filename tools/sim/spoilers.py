"""Recorded pictures as a changed rig would have taken them. Each lens turns on the spot."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

Frames = dict[str, bytes]  # JPEGs by camera
Spoiler = Callable[[Frames, int], Frames]  # is also given the take's number
_FOV_DEG = 66.0  # near enough for turns of some degrees


def warped(jpeg: bytes, turn_deg: Sequence[float] = (0, 0, 0), zoom: float = 1.0) -> bytes:
    """The camera turned about its own x (pitch), y (yaw) and z (roll), and its lens zoomed."""
    pixels = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    height, width = pixels.shape[:2]
    focal = width / 2 / np.tan(np.radians(_FOV_DEG) / 2)
    before, after = (
        np.array([[f, 0, (width - 1) / 2], [0, f, (height - 1) / 2], [0, 0, 1]])
        for f in (focal, focal * zoom)
    )
    turn = Rotation.from_rotvec(turn_deg, degrees=True).as_matrix()
    pixels = cv2.warpPerspective(
        pixels,
        after @ turn @ np.linalg.inv(before),
        (width, height),
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def camera_of(frames: Frames, number: int) -> str:
    """Another one for each take."""
    return sorted(frames)[number % len(frames)]


def turned(turn_deg: Sequence[float]) -> Spoiler:
    def spoil(frames: Frames, number: int) -> Frames:
        name = camera_of(frames, number)
        return frames | {name: warped(frames[name], turn_deg)}

    return spoil


def refocused(zoom: float) -> Spoiler:
    return lambda frames, _: {name: warped(jpeg, zoom=zoom) for name, jpeg in frames.items()}


def another_cart(seed: int, mount_deg: float = 3.0, focal_share: float = 0.05) -> Spoiler:
    """Each camera up to so far off, the same in every take. On average they face as before."""

    def spoil(frames: Frames, _: int) -> Frames:
        random = np.random.default_rng(seed)
        turns = random.uniform(-mount_deg, mount_deg, (len(frames), 3))
        turns[:, 1] -= turns[:, 1].mean()
        zooms = 1 + random.uniform(-focal_share, focal_share, len(frames))
        each = zip(sorted(frames), turns, zooms, strict=True)
        return {name: warped(frames[name], turn, zoom) for name, turn, zoom in each}

    return spoil


def reframed(size: tuple[int, int], zoom: float = 1.0) -> Spoiler:
    """Pictures of another size, cut from the middle. Without zoom, they keep their whole width."""

    def cut(jpeg: bytes) -> bytes:
        pixels = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
        scale = zoom * size[0] / pixels.shape[1]
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        top, left = (np.array(pixels.shape[:2]) - size[::-1]) // 2
        return cv2.imencode(".jpg", pixels[top : top + size[1], left : left + size[0]])[1].tobytes()

    return lambda frames, _: {name: cut(jpeg) for name, jpeg in frames.items()}


def stale(earlier: Callable[[int], Frames], cameras: Sequence[int]) -> Spoiler:
    """Some cameras still show what `earlier` gives for the take's number."""

    def spoil(frames: Frames, number: int) -> Frames:
        names = [camera_of(frames, number + step) for step in cameras]
        return frames | {name: earlier(number)[name] for name in names}

    return spoil


def swapped(*pairs: tuple[int, int]) -> Spoiler:
    def spoil(frames: Frames, number: int) -> Frames:
        for steps in pairs:
            a, b = (camera_of(frames, number + step) for step in steps)
            frames = frames | {a: frames[b], b: frames[a]}
        return frames

    return spoil


def lasting(*steps: Spoiler) -> Spoiler:
    """All of these, and to the same cameras in every take."""

    def spoil(frames: Frames, _: int) -> Frames:
        for step in steps:
            frames = step(frames, 0)
        return frames

    return spoil
