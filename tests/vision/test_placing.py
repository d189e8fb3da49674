"""Loops and stops on the drifting odometry of a ring, 16 m by 8 m."""

from dataclasses import replace

import numpy as np
import pytest

from rigd.models.vision.mapping.walks.anchors import Anchors
from rigd.models.vision.mapping.walks.loops import Loops, radio_agrees
from rigd.models.vision.mapping.walks.placing import CONTRADICTED, Placing
from rigd.models.vision.mapping.walks.pose_graph import GROUND, Edges, PoseGraph
from rigd.models.vision.mapping.walks.stops import MIRRORED, Stops

ANGLE = np.linspace(0, 2.2 * np.pi, 111)  # a keyframe's place comes again 100 later
TRUTH = 8 * np.cos(ANGLE) + 4j * np.sin(ANGLE)
FLOOR = [np.array([(-8.5, -4.5), (8.5, -4.5), (8.5, 4.5), (-8.5, 4.5)])]


def odometry(seed=0):
    a, sigma = np.arange(110), np.tile([0.004, 0.004, 0.004, 0.002], (110, 1))
    noise = np.random.default_rng(seed).normal(0, sigma).view(complex)
    step, spun = 1.4 * np.diff(TRUTH) + noise[:, 0], noise[:, 1]
    spin = np.concatenate([[0], np.cumsum(spun), [0]])
    place = np.concatenate([[0], np.cumsum(step * np.exp(spin[:110])), [0]])
    return PoseGraph(
        place, spin, np.append(np.zeros(111, int), -1), Edges(a, a + 1, step, spun, sigma)
    )


def loops(pairs, rare=50):
    """Each says that its two keyframes stood on one spot."""
    a, b = np.reshape(np.array(pairs, int), (-1, 2)).T
    zeros, sigma = np.zeros(len(a), complex), np.tile([0.02, 0.02, 0.02, 0.005], (len(a), 1))
    return Loops(a, b, zeros, zeros, sigma, np.full(len(a), rare))


TRUE_LOOPS = loops([(k, k + 100) for k in range(0, 10, 2)])


def stops_at(*keyframes):
    return Stops(np.arange(len(keyframes)), np.array(keyframes), TRUTH[list(keyframes)])


def placed(stops, found=TRUE_LOOPS, rooms=(), seed=0):
    placing = Placing(odometry(seed), found, stops, rooms)
    placing.run()
    return placing, np.abs(placing.graph.place[:-1] - TRUTH).max()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shift", [50, 95], ids=["across the floor", "one door further"])
def test_false_loops_do_not_fold_the_floor_however_strong(seed, shift):
    false = loops([(k, k + shift) for k in range(3, 9)], rare=300 if shift == 50 else 40)
    placing, error_m = placed(stops_at(0, 25, 50, 75), Loops.join([false, TRUE_LOOPS]), seed=seed)
    assert error_m < 0.12 and len(placing.loops) == len(false) and len(placing.used) == 4


@pytest.mark.parametrize("wrong", range(4))
@pytest.mark.parametrize("typo", [1, -0.8j, 100])
def test_a_mistyped_point_is_left_out_with_all_its_stops(wrong, typo):
    stops = stops_at(0, 25, 50, 75, 100)
    mistyped = stops.keyframe % 100 == 25 * wrong
    typed = np.where(mistyped, TRUTH[25 * wrong] + typo, TRUTH[stops.keyframe % 100])
    placing, error_m = placed(replace(stops, place=typed))
    assert error_m < 0.15 and placing.used == np.flatnonzero(~mistyped).tolist()


def test_three_stops_place_a_walk_that_closes_no_loop():
    assert placed(stops_at(0, 35, 70), loops([]))[1] < 0.5


def test_of_three_stops_only_the_floor_plan_can_tell_the_wrong_one():
    stops = stops_at(0, 35, 70)
    stops = replace(stops, place=stops.place + np.array([0, 3j, 0]))
    placing, _ = placed(stops)
    assert not placing.graph.grounded[0] and "which is wrong" in placing.objection
    placing, error_m = placed(stops, rooms=FLOOR)
    assert placing.used == [0, 2] and error_m < 0.2


def test_mirrored_stops_place_nothing():
    stops = stops_at(0, 20, 50, 80)
    placing, _ = placed(replace(stops, place=stops.place.conj()))
    assert not placing.graph.grounded[0] and placing.objection == MIRRORED


@pytest.mark.parametrize("bent", [False, True])
def test_a_later_walk_is_placed_only_if_most_of_it_fits_the_map(bent):
    seen = np.arange(0, 111, 5)
    astray = bent * np.maximum(seen - 30, 0) ** 1.5 * 0.2j
    found = loops([(GROUND, b) for b in seen])
    spin = np.full(len(seen), -np.log(1.4) + 0j)
    placing, error_m = placed(
        stops_at(0)[:0], replace(found, place=TRUTH[seen] + astray, spin=spin)
    )
    assert placing.graph.grounded[0] != bent
    assert placing.objection == CONTRADICTED if bent else error_m < 0.3


def test_wifi_vetoes_a_look_alike_but_not_silence():
    others = np.array([[-52, -68, np.nan], [-70, -50, -60], [np.nan] * 3])
    assert radio_agrees(np.array([-50, -70, -80]), others).tolist() == [True, False, True]


def test_stops_that_fit_badly_are_trusted_less():
    corners = np.array([0, 8, 8 + 4j, 4j])
    stops = Anchors.at_any_heading(np.arange(4), corners, np.full(4, 0.02))
    xy = np.column_stack([corners.real, corners.imag])
    assert stops.as_they_fit(xy + 0.01).information == pytest.approx(stops.information)
    xy[0] += 0.08
    assert stops.as_they_fit(xy).information == pytest.approx(stops.information / 8)
