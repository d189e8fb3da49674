from dataclasses import replace

import cv2
import numpy as np
import pytest

from rigd.models.estimate import Estimate
from rigd.models.observation import Observation
from rigd.models.tracking.track import Track
from rigd.models.tracking.tracker import Tracker
from rigd.models.vision.localizing.relocalizer import Relocalizer
from tests.vision.conftest import MARKS, FixedNetworks, error_m, heading_error_deg
from tools.sim.rooms import picture_of

STEP_S = 0.2
# It speeds up, turns through the back of the compass, and reverses at once.
WALK = [(2 + 0.02 * n * n, 2.2 + 0.03 * n, 165 + 4 * n) for n in (0, 1, 2, 3, 4, 5, 6, 5, 4)]
RADIO = object()


@pytest.fixture(scope="module")
def walk(room, rig):
    return [rig.views(room, *pose) for pose in WALK]


def tracker_after(locator, walk):
    tracker = Tracker(locator)
    for n, views in enumerate(walk):
        tracker.update(n * STEP_S, Observation(None, views))
    return tracker


@pytest.mark.parametrize("step_s", [STEP_S, 1 / 30])
def test_it_follows_without_lag_and_without_searching(locator, walk, monkeypatch, step_s):
    tracker = tracker_after(locator, walk[:1])
    monkeypatch.delattr(Relocalizer, "glance")
    for n in range(1, 7):
        fix = tracker.update(n * step_s, Observation(None, walk[n]))
        assert fix.status == "fine" and error_m(fix, WALK[n]) < min(fix.radius95_m, 0.015)
        assert heading_error_deg(fix, WALK[n]) < 1 and fix.warnings == ()
        assert fix.belief.argmax() in (0, 1, 5)


def test_between_matches_to_the_map_optical_flow_carries_it_without_drift(
    locator, room, rig, monkeypatch
):
    matched, match = [], Track._matched
    monkeypatch.setattr(Track, "_matched", lambda *a: matched.append(1) or match(*a))
    tracker = Tracker(locator)
    for n in range(14):
        pose = (2.4 + 0.03 * n, 2.2, 170 + n)
        fix = tracker.update(n / 30, Observation(None, rig.views(room, *pose)))
        assert fix.status == "fine" and error_m(fix, pose) < min(fix.radius95_m, 0.015)
    assert 1 <= len(matched) <= 3


def test_it_keeps_up_with_a_sudden_reversal(locator, walk):
    fix = tracker_after(locator, walk[:7]).update(7 * STEP_S, Observation(None, walk[7]))
    assert fix.status == "fine" and error_m(fix, WALK[7]) < 0.015


def test_carried_off_it_is_found_again_at_once(locator, walk, room, rig):
    pose = (5.2, 3.3, 10)
    fix = tracker_after(locator, walk[:2]).update(0.4, Observation(None, rig.views(room, *pose)))
    assert fix.status == "fine" and error_m(fix, pose) < 0.015


def test_carried_to_an_unknown_room_it_does_not_stay_put(locator, walk, look_alike, rig):
    views = rig.views(look_alike, *WALK[2])
    fix = tracker_after(locator, walk[:2]).update(0.4, Observation(None, views))
    assert fix.status == "coarse" and fix.radius95_m >= 10


def test_it_coasts_through_a_moment_of_blur_but_no_longer(locator, walk):
    tracker = tracker_after(locator, walk[:4])
    blurred = Observation(None, [picture_of(cv2.blur(v.grey(480), (200, 200))) for v in walk[4]])
    fix = tracker.update(4 * STEP_S, blurred)
    assert fix.status == "coarse" and error_m(fix, WALK[4]) < 0.1
    assert error_m(fix, WALK[4]) < fix.radius95_m < 1
    assert tracker.update(3.0, blurred) == FixedNetworks().locate(blurred)
    assert tracker.update(3.2, Observation(None, walk[5])).status == "fine"


def test_the_last_pose_is_never_passed_off_as_fresh(locator, walk):
    tracker = tracker_after(locator, walk[:2])
    assert tracker.update(0.3, Observation(None, [None] * 4)) == Estimate()
    radio_alone = Observation(RADIO, [None] * 4)
    assert tracker.update(0.4, radio_alone) == FixedNetworks().locate(radio_alone)


def test_time_that_stands_still_or_runs_back_does_no_harm(locator, walk):
    tracker = tracker_after(locator, walk[:3])
    for time_s, n in [(0.4, 3), (0.4, 3), (-5.0, 6)]:
        fix = tracker.update(time_s, Observation(None, walk[n]))
        assert fix.status == "fine" and error_m(fix, WALK[n]) < 0.015


def test_a_swap_is_remembered(locator, walk, monkeypatch):
    swapped = [[b, a, c, d] for a, b, c, d in walk[:2]]
    tracker = tracker_after(locator, swapped[:1])
    monkeypatch.delattr(Relocalizer, "glance")
    fix = tracker.update(STEP_S, Observation(None, swapped[1]))
    assert error_m(fix, WALK[1]) < 0.015 and "cam0 and cam1 are swapped" in fix.warnings[0]


@pytest.mark.parametrize("mark", [2, 5, 6])
def test_a_changed_place_is_named_once_it_stays_changed(locator, mark_views, look_alike, rig, mark):
    changed = [*mark_views[mark][:2], *rig.views(look_alike, *MARKS[mark])[2:]]
    tracker = Tracker(locator)
    fixes = [tracker.update(t, Observation(None, changed)) for t in np.arange(0, 2.5, 0.4)]
    assert all(fix.status == "fine" for fix in fixes) and fixes[1].warnings == ()
    assert f"near mark m{mark} no longer matches its survey" in fixes[-1].warnings[0]
    assert tracker.update(2.6, Observation(None, mark_views[5])).warnings == ()


def test_after_a_gap_a_scrap_of_one_view_does_not_carry_a_track_on(locator, room, look_alike, rig):
    walk = [rig.views(room, 2.0 + 0.25 * n, 2.2, 170) for n in range(6)]
    views = rig.views(look_alike, 3.75, 2.2, 170)
    pixels = views[0].colour(10**4).copy()
    pixels[:, 140:300] = rig.views(room, 3.75, 2.2, 170)[0].colour(10**4)[:, 140:300]
    tracker = tracker_after(locator, walk)
    fix = tracker.update(7 * STEP_S, Observation(None, [picture_of(pixels), *views[1:]]))
    assert fix.status == "coarse"


def test_an_unsure_track_that_one_camera_holds_has_a_wide_radius(locator, walk):
    tracker = tracker_after(locator, walk[:3])
    tracker.update(3 * STEP_S, Observation(None, [walk[3][0], None, None, None]))
    sure, unsure = (replace(tracker.track, margin=margin).overall for margin in (5, 0.5))
    assert unsure.fine and unsure.radius95_m > 0.12 > sure.radius95_m
