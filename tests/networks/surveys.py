"""Small made-up surveys: a channel of a few paths, and pictures of random shapes."""

import cv2
import numpy as np

from rigd.drivers.jpeg import Picture
from rigd.models.coarse.training import train_estimators
from rigd.models.fingerprinting.description import ESTIMATORS
from rigd.models.fingerprinting.two_stream import TwoStream
from rigd.models.learning.data import TrainingData
from rigd.models.learning.selection import Selection
from rigd.models.observation import Camera, Observation, Radio, Survey, Visit
from rigd.pipeline.recipes import read_recipe

TRANSMITTERS_XY = np.array([[-1.0, -1.0], [7.0, -1.0], [3.0, 5.0]])
GRID = np.array([(1.5 * x, 1.5 * y) for y in range(3) for x in range(4)])
HASTY = read_recipe("default", ["sc_afn.epochs=1", "lc_dnn.epochs=1", "mi_frm.epochs=1"])


def quietly(items, label):
    return items


def estimators_of(survey):
    data = TrainingData(survey, Selection(), 0, quietly)
    return TwoStream(train_estimators(data), ESTIMATORS)


def radio_at(xy, transmitters=(0, 1, 2), streams=1, antennas=(0, 1, 2), packets=20, seed=0):
    """Each place has its own fading; the packets differ in noise, phase and timing."""
    noise, tones = np.random.default_rng(seed), np.arange(30)[:, None, None]
    held = np.isin(range(3), antennas)
    csi, rss_dbm = [], []
    for transmitter in transmitters:
        place = np.random.default_rng([transmitter, *np.abs(np.round(1000 * xy)).astype(int)])
        paths = place.normal(size=(4, 1, 3, 3, 2)) @ [1, 1j] * 0.2
        delays = place.uniform(0.02, 0.3, (4, 1, 1, 1))
        channel = 1 + (paths * np.exp(-1j * delays * tones)).sum(0)
        turns = (
            noise.uniform(0, 6, (packets, 1, 1, 1))
            + noise.normal(0, 0.1, (packets, 1, 1, 1)) * tones
        )
        heard = channel * np.exp(1j * turns) + noise.normal(0, 0.02, (packets, 30, 3, 3))
        csi.append(10 * heard[..., :streams] * held[:, None])
        level_dbm = -40 - 30 * np.log10(np.linalg.norm(xy - TRANSMITTERS_XY[transmitter]))
        rss_dbm.append(np.where(held, level_dbm + noise.normal(0, 0.5, (packets, 3)), np.nan))
    count = packets * len(transmitters)
    return Radio(
        np.repeat(transmitters, packets),
        lambda: np.concatenate(csi).astype(np.complex64),
        np.tile(held, (count, 1)),
        np.full(count, streams, np.uint8),
        np.concatenate(rss_dbm).astype(np.float32),
        np.tile(np.arange(packets) / 200, len(transmitters)),
    )


def picture_of(scene, size=(320, 240)):
    """The same `scene` number gives the same shapes."""
    rng = np.random.default_rng(scene)
    pixels = np.full((240, 320, 3), 128, np.uint8)
    for _ in range(25):
        corners = rng.integers(0, (320, 240)) + rng.integers(-60, 60, (3, 2))
        cv2.fillPoly(pixels, [corners.astype(np.int32)], rng.integers(0, 255, 3).tolist())
    return Picture(cv2.imencode(".jpg", cv2.resize(pixels, size))[1].tobytes())


def visit(mark, radio=None, views=(), day="reference"):
    return Visit(mark, 0.0, day, lambda: radio, int(bool(views)), lambda _: views)


def survey_of(marks_xy, visits, transmitters=3, cameras=0):
    lenses = [Camera(f"cam{number}", 90 * number, 65) for number in range(cameras)]
    return Survey(
        [str(mark) for mark in range(len(marks_xy))],
        marks_xy,
        transmitters,
        lenses,
        visits,
        transmitter_names=[f"tx{n + 1}" for n in range(transmitters)],
    )


def error_m(networks, xy, radio=None, views=(), method=None):
    method = method or networks.family.fused
    return np.linalg.norm(networks.locate(method, Observation(radio, views)).xy - xy)
