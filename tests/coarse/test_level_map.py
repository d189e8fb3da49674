"""Following by Wi-Fi alone, along a walked U: two corridors with a wall between them."""

from dataclasses import replace

import numpy as np
import pytest

from rigd.models.coarse.level_map import LevelMap
from rigd.models.coarse.level_map_training import fit_level_map
from rigd.models.errors import ModelError
from rigd.models.estimate import Estimate
from rigd.models.fingerprinting.description import TONES, Links, RadioLayout
from rigd.models.observation import Radio, Survey, Trail
from rigd.models.tracking.places import PlaceFilter
from rigd.models.tracking.ways import find_ways
from tools.sim import radio as sim

CORNERS, METRES = np.array([(9, 1), (1, 1), (1, 4), (9, 4)]), [0, 8, 11, 19]
FLOOR = sim.Radio(
    np.array([(0.3, 0.3), (9.5, 0.3), (4, 4.8)]),
    np.zeros(3),
    np.random.default_rng(0).uniform((0, 0), (10, 5), (20, 2)),
    np.array([[(2, 2.5), (10, 2.5)]] * 2),
)
LAYOUT = RadioLayout(links=[Links(antennas=(True,) * 3, streams=1)] * 3, response=[1] * TONES)


def along(metres):
    return np.stack([np.interp(metres, METRES, axis) for axis in CORNERS.T], axis=-1)


def heard(xy_at, start_s, end_s, floor=FLOOR):
    times_s = np.arange(start_s, end_s, 1 / 120)
    senders, count = np.arange(len(times_s)) % 3, len(times_s)
    channels = floor.channels(senders, np.pad(xy_at(times_s), ((0, 0), (0, 4))))
    dbm = 10 * np.log10((np.abs(channels) ** 2).mean(1), dtype=np.float32)
    held, streams = np.ones((count, 3), bool), np.ones(count, np.uint8)
    return Radio(
        senders, lambda: 1e4 * channels[..., None].astype(np.complex64), held, streams, dbm, times_s
    )


@pytest.fixture(scope="module")
def level_map():
    times_s = np.arange(0, 19 / 0.8, 0.05)
    trail = Trail(times_s, along(0.8 * times_s), lambda *s: heard(lambda t: along(0.8 * t), *s))
    survey = Survey([], along(np.arange(20)), 3, [], [], trails=[trail])
    return LevelMap.from_bytes(fit_level_map(survey, LAYOUT).to_bytes(), LAYOUT)


def follow(level_map, xy_at, seconds, floor=FLOOR, silent=-1):
    """Errors and radii, with networks that know nothing."""
    marks, rows = level_map.xy[:20], []
    places = PlaceFilter(marks, find_ways(marks, [None] * 20, None), level_map)
    anywhere = Estimate("coarse", (5, 2), None, 9.0, np.full(20, 0.05), used_radio=True)
    for time_s in np.arange(0, seconds, 0.2):
        radio = heard(xy_at, time_s - 1.2, time_s, floor)
        fix = places.update(time_s, anywhere, radio.only(radio.transmitter != silent))
        rows.append((np.hypot(*(xy_at(time_s) - fix.xy)), fix.radius95_m))
    return np.transpose(rows)


@pytest.mark.parametrize("silent", [-1, 1])
def test_it_follows_a_brisk_rig_the_other_way_after_the_gains_drifted(level_map, silent):
    later = replace(FLOOR, gains_db=np.array([2, -1.5, 1]))
    errors, radii = follow(level_map, lambda t: along(19 - 1.3 * t) + 0.1, 14, later, silent)
    assert errors.mean() < 0.6 and (errors < radii).mean() > 0.9 and np.median(radii) < 2


def test_standing_still_makes_it_no_surer(level_map):
    errors, radii = follow(level_map, lambda t: along(5 + 0 * t) + 0.4, 5)
    assert radii[-1] == pytest.approx(radii[0]) and errors[-1] < radii[-1]


def test_far_from_the_walk_the_radius_grows(level_map):
    errors, radii = follow(level_map, lambda t: np.stack([16 + t, 9 + 0 * t], -1), 3)
    assert (errors < radii).mean() > 0.8


def test_a_damaged_file_is_named():
    with pytest.raises(ModelError, match=r"levels\.npz"):
        LevelMap.from_bytes(b"PK", LAYOUT)
