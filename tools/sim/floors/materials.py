"""Square, repeating textures for the things in an office."""

import string
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

SIDE = 256
Random = np.random.Generator
Texture = Any  # (SIDE, SIDE, 3) float32


def _colour(random: Random, low: float = 30, high: float = 230) -> list[float]:
    colour: list[float] = (random.uniform(low, high) * random.uniform(0.65, 1.1, 3)).tolist()
    return colour


def mottled(random: Random, colour: Any, contrast: float, stretch: int = 1) -> Texture:
    grain = np.zeros((SIDE, SIDE), np.float32)
    for cells in (8, 16, 32, 64):
        coarse = random.normal(0, 0.5, (cells, max(cells // stretch, 1))).astype(np.float32)
        grain += cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    return (1 + contrast * grain[..., None]) * np.array(colour, np.float32)


def _framed(texture: Texture, width: int, shade: float) -> Texture:
    return cv2.rectangle(texture, (0, 0), (SIDE - 1, SIDE - 1), (shade,) * 3, width)


def _write(texture: Texture, random: Random, lines: int, size: float) -> Texture:
    layer = np.zeros((SIDE, SIDE), np.uint8)
    for y in random.choice(np.arange(20, SIDE - 8, 14), lines, replace=False):
        words = "".join(random.choice(list(string.ascii_letters + " " * 9), random.integers(6, 30)))
        start = int(random.integers(8, 110)), int(y)
        cv2.putText(layer, words, start, cv2.FONT_HERSHEY_SIMPLEX, size, (255,), 1, cv2.LINE_AA)
    return texture * (1 - layer[..., None] / np.float32(320))


def paint(random: Random) -> Texture:
    return mottled(random, random.uniform(170, 210) * random.uniform(0.93, 1, 3), 0.008)


def tile(random: Random) -> Texture:
    return _framed(mottled(random, (random.uniform(120, 200),) * 3, 0.02), 5, 80)


def cloth(random: Random) -> Texture:
    return mottled(random, _colour(random, 40, 130), random.uniform(0.03, 0.25))


def wood(random: Random) -> Texture:
    return mottled(random, np.array([70, 120, 165]) * random.uniform(0.6, 1.2), 0.08, stretch=16)


def door(random: Random) -> Texture:
    texture = cv2.rectangle(_framed(wood(random), 5, 60), (95, 35), (160, 85), (70, 60, 55), -1)
    return cv2.rectangle(texture, (200, 128), (235, 132), (45,) * 3, -1)


def screen(random: Random) -> Texture:
    return mottled(random, (28, 26, 26), 0.03)


def lamp(random: Random) -> Texture:
    return mottled(random, (400,) * 3, 0)


def locker(random: Random) -> Texture:
    texture = _framed(mottled(random, _colour(random, 110, 180), 0.02, stretch=16), 8, 70)
    for y in (20, 28, 36):
        cv2.line(texture, (70, y), (186, y), (50,) * 3, 2)
    return cv2.rectangle(texture, (205, 120), (222, 140), (35,) * 3, -1)


def poster(random: Random) -> Texture:
    texture = _write(mottled(random, _colour(random, 140, 230), 0.01), random, 12, 0.4)
    for _ in range(random.integers(1, 5)):
        (top, left), (high, wide) = random.integers(8, 150, 2), random.integers(35, 100, 2)
        part = np.s_[top : top + high, left : left + wide]
        texture[part] = mottled(random, _colour(random), 0.4)[part]
    return texture


def whiteboard(random: Random) -> Texture:
    blank = mottled(random, (220,) * 3, 0.004)
    return _framed(_write(blank, random, int(random.integers(5)), 0.35), 7, 110)


def books(random: Random) -> Texture:
    texture = mottled(random, (45, 50, 60), 0.05)
    for bottom in range(60, SIDE, 64):
        edges = np.cumsum(random.integers(5, 18, 30))
        for left, right in pairwise(edges[: random.integers(4, 30)]):
            texture[bottom - random.integers(30, 54) : bottom, left : right - 1] = _colour(random)
        texture[bottom : bottom + 4] = 90, 130, 170
    return texture


def skyline(random: Random) -> Texture:
    texture = mottled(random, (250, 235, 225), 0.03)
    for left, top, wide in random.integers((0, 60, 10), (SIDE, 150, 40), (25, 3)):
        texture[top:, left : left + wide] = _colour(random, 100, 220)
        texture[top + 3 :: 7, left + 2 : left + wide - 2 : 5] *= 0.5
    return texture


Material = Callable[[Random], Texture]
