"""Rendered walks are what their files say."""

import numpy as np
import pytest

from rigd.drivers.csi.logfile import read_log
from tools.sim.floors.recorder import Recorder, Sensor
from tools.sim.motion import steady
from tools.sim.pushing import Pace, Push, push
from tools.sim.radio import Radio
from tools.sim.rooms import FakeRig

WALL = np.array([[(5.0, -50), (5, 50)]])
RADIO = Radio(np.array([(0.0, 0), (8, 0)]), np.zeros(2), np.empty((0, 2)), WALL)


class Witness:
    """A grey world that notes where each picture was taken from."""

    def __init__(self):
        self.xs = []

    def render(self, origins, directions):
        self.xs.append(origins[0].mean())
        return np.full((*directions.shape[1:], 3), 100, np.float32)


def test_a_push_keeps_to_its_pace_and_stands_at_its_stops():
    route, random = [(0, 0), (3, 0), (6, 0), (6, 4)], np.random.default_rng(0)
    walk = push(route, [0, 1, 3], Pace(0.9, 65, 0.6), 1.3, random)
    stood = walk.trajectory(np.add.outer(walk.stops_s, [-0.5, 0.5]).ravel())[:, :2]
    assert stood == pytest.approx(np.repeat([(0, 0), (3, 0), (6, 4)], 2, 0), abs=0.015)
    rates = np.diff(walk.trajectory(np.arange(0, walk.duration_s, 0.25)), axis=0) / 0.25
    assert np.hypot(*rates.T[:2]).max() == pytest.approx(0.9, rel=0.02)
    assert rates[:, 5].max() == pytest.approx(65, rel=0.15)


def test_a_walks_times_truth_and_log_fit_its_pictures(tmp_path):
    rig, world = FakeRig((0, 180), size=(32, 24), readout_s=0.03), Witness()
    recorder = Recorder(tmp_path / "site", rig, Sensor(0.3, delays_s=[0.004, -0.004]))
    ahead = Push(steady(np.array([2, 0, 1.3, 0, 0, 0]), (1, 0), 0, 0), 2.0, [])
    recorder.walk("walks/errand", "test", ahead, 4, lambda _: world, RADIO)
    walk = tmp_path / "site/walks/errand"
    stamps_s = np.loadtxt(walk / "times.csv", delimiter=",", skiprows=1, usecols=1).reshape(-1, 2)
    assert np.reshape(world.xs, (-1, 2)) == pytest.approx(2 + stamps_s - [0.004, -0.004], abs=1e-3)
    truth = np.loadtxt(walk / "truth.csv", delimiter=",", skiprows=1)
    assert truth[:, 2] == pytest.approx(2 + stamps_s.mean(1), abs=2e-4)

    packets = read_log(walk / "csi.dat")
    x = 2 + np.cumsum(packets.steps_s())
    behind_wall = packets.sender == packets.sender.max()
    assert behind_wall.sum() == pytest.approx(80, abs=5)
    spreading_db = 20 * np.log10(np.hypot(np.where(behind_wall, 8 - x, x), 0.8))
    at_1_m = packets.rss_dbm + spreading_db
    assert at_1_m[~behind_wall].mean() - at_1_m[behind_wall].mean() == pytest.approx(4, abs=0.4)
