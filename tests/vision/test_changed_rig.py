"""A rig that is not as it was surveyed, from cold and on the move."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.models.estimate import Estimate
from rigd.models.observation import Camera, Observation
from rigd.models.tracking.places import PlaceFilter
from rigd.models.tracking.tracker import Tracker
from rigd.models.tracking.ways import find_ways
from rigd.models.vision.calibrating.faults import believed_rig
from rigd.models.vision.calibrating.linearization import Linearization
from rigd.models.vision.features.corners import Features
from rigd.models.vision.geometry.rig import Motion, Rig
from rigd.models.vision.geometry.state import TWIST, State
from rigd.models.vision.localizing.uncertainty import radius95_m
from tests.vision.conftest import error_m, heading_error_deg
from tests.vision.test_geometry import landmarks_at
from tools.sim.pusher import Pusher
from tools.sim.rooms import picture_of

POSE, ELSEWHERE = (2.6, 2.3, -125), (3.7, 2.0, -110)
OFFSETS_S = [-0.008, 0.003, 0.008, -0.003]
STEP_S = 0.13


def assert_true_to_its_radius(fix, pose, within_m):
    assert fix.status == "fine" and error_m(fix, pose) < min(fix.radius95_m, within_m)


@pytest.mark.parametrize(
    ("knock", "said"),
    [
        ({"yaw_deg": 2}, "turned by about 2 deg"),
        ({"pitch_deg": -4}, "turned by about 4 deg"),
        ({"yaw_deg": 25}, "turned by about 25 deg"),
        ({"roll_deg": 180}, "upside down"),
    ],
)
def test_a_turned_camera_is_named_and_allowed_for_from_cold(locator, room, rig, knock, said):
    fix = locator.locate(Observation(None, rig.knocked(1, **knock).views(room, *POSE)))
    assert_true_to_its_radius(fix, POSE, 0.02)
    (warning,) = fix.warnings
    assert warning.startswith(f"cam1 is {said}") and heading_error_deg(fix, POSE) < 1


def test_refocused_lenses_are_named_and_allowed_for(locator, room, rig):
    fix = locator.locate(Observation(None, rig.refocused(1.03).views(room, *POSE)))
    assert_true_to_its_radius(fix, POSE, 0.02)
    assert [w.split(":")[0] for w in fix.warnings] == [
        f"cam{k} is refocused by about 3%" for k in range(4)
    ]


def test_one_stale_camera_is_outvoted_and_two_leave_the_place_open(locator, room, rig):
    now, before = rig.views(room, *POSE), rig.views(room, *ELSEWHERE)
    fix = locator.locate(Observation(None, [*now[:3], before[3]]))
    assert_true_to_its_radius(fix, POSE, 0.02)
    assert fix.used_cameras == (0, 1, 2) and fix.warnings[0].startswith("cam3 shows another place")
    fix = locator.locate(Observation(None, now[:2] + before[2:]))
    assert fix.status == "coarse" and "the cameras show two places" in fix.warnings[0]
    assert max(error_m(fix, POSE), error_m(fix, ELSEWHERE)) < fix.radius95_m


@pytest.mark.parametrize("turn_deg", [30, -50])
def test_two_cameras_from_before_a_turn_on_the_spot_leave_the_heading_open(
    locator, room, rig, turn_deg
):
    now, before = rig.views(room, *POSE), rig.views(room, *POSE[:2], POSE[2] + turn_deg)
    fix = locator.locate(Observation(None, now[:2] + before[2:]))
    assert fix.heading_deg is None and error_m(fix, POSE) < fix.radius95_m
    assert "the cameras show two places" in fix.warnings[-1]


def test_two_stale_cameras_do_not_outvote_one_while_the_last_is_covered(locator, room, rig):
    now, before = rig.views(room, *POSE), rig.views(room, *ELSEWHERE)
    covered = picture_of(np.full((360, 480), 128))
    fix = locator.locate(Observation(None, [now[0], covered, *before[2:]]))
    assert fix.status == "coarse" and error_m(fix, POSE) < fix.radius95_m


def test_both_opposite_pairs_swapped_do_not_reverse_the_heading(locator, room, rig):
    views = rig.views(room, *POSE)
    fix = locator.locate(Observation(None, views[2:] + views[:2]))
    assert_true_to_its_radius(fix, POSE, 0.02)
    assert heading_error_deg(fix, POSE) < 1 and "are swapped" in fix.warnings[0]


def test_one_camera_alone_is_never_taken_for_another(locator, room, rig):
    blank = picture_of(np.full((360, 480), 128))
    for heading in range(-180, 180, 45):
        pose = (3.0, 2.4, heading)
        fix = locator.locate(Observation(None, [rig.views(room, *pose)[0], *[blank] * 3]))
        assert not any("swapped" in warning for warning in fix.warnings)
        assert fix.heading_deg is None or heading_error_deg(fix, pose) < 2
        assert error_m(fix, pose) < fix.radius95_m


def brisk_walk(room, rig_at, steps):
    """Round a circle, at 1 m/s and 75 degrees a second: times, true poses, and what was seen."""
    for time_s in np.arange(steps) * STEP_S:
        heading = np.exp(1j * 1.3 * time_s)
        place = 3.5 + 2.5j - 1j * heading / 1.3
        pose, velocity = (
            (place.real, place.imag, np.degrees(1.3 * time_s)),
            (heading.real, heading.imag),
        )
        rig = rig_at(time_s).but(tilt_deg=0, height_scatter_m=0, readout_s=0.03)
        views = rig.views(
            room, *pose, velocity=velocity, turn_rate_deg_s=74.5, time_s=time_s, offsets_s=OFFSETS_S
        )
        yield time_s, pose, velocity, Observation(None, views, OFFSETS_S)


def test_a_brisk_rig_learns_its_shutter_and_leaves_out_whoever_pushes_it(locator, room, rig):
    tracker, pushed = Tracker(locator), rig.but(pusher=Pusher())
    for time_s, pose, velocity, seen in brisk_walk(room, lambda _: pushed, 14):
        fix = tracker.update(time_s, seen)
        assert_true_to_its_radius(fix, pose, 0.02)
        assert fix.warnings == () and radius95_m(fix.covariance) == pytest.approx(fix.radius95_m)
        if time_s > 0.3:
            assert fix.velocity == pytest.approx(velocity, abs=0.1)
            assert fix.turn_rate_deg_s == pytest.approx(74.5, abs=5)
    assert tracker.rig.rig.readout_s == pytest.approx(0.03, abs=0.004)
    behind = np.flatnonzero(tracker.sighting.pictures.attached) // 20
    assert len(behind) > 3 and (np.abs(behind - 17.5) > 13).all()


def test_a_knock_is_learned_on_the_move_and_forgotten_once_mended(locator, room, rig):
    tracker, knocked, said = Tracker(locator), rig.knocked(2, yaw_deg=3), []
    for time_s, pose, _, seen in brisk_walk(room, lambda t: knocked if 0.3 < t < 1.8 else rig, 28):
        fix = tracker.update(time_s, seen)
        assert_true_to_its_radius(fix, pose, 0.025)
        said.append([warning.split(":")[0] for warning in fix.warnings])
    assert said[0] == said[-1] == [] and said[13] == ["cam2 is turned by about 3 deg"]
    assert np.array_equal(tracker.rig.rig.rotation, locator.rig.rotation)


def test_a_fault_that_the_next_view_does_not_bear_out_is_dropped(locator, room, rig):
    tracker, odd, as_surveyed = Tracker(locator), rig.knocked(1, yaw_deg=3), []
    for time_s, _, _, seen in brisk_walk(room, lambda _: odd, 2):
        if time_s:  # as if a moved shelf had gone out of view
            seen.views[1] = picture_of(np.full((360, 480), 128))
        tracker.update(time_s, seen)
        expected = tracker.track.predicted(time_s + STEP_S, tracker.rig).rig
        as_surveyed.append(np.array_equal(expected.rotation, locator.rig.rotation))
    assert as_surveyed == [False, True]


@given(st.integers(0, 10_000))
def test_the_jacobian_is_that_of_the_errors(seed):
    random = np.random.default_rng(seed)
    rig = Rig.nominal([Camera("a", 0, 70), Camera("b", 100, 70)], [(640, 480)] * 2)
    state = believed_rig(rig, moving=True)
    state.mean[2:5], state.mean[TWIST] = random.normal(size=3), random.normal(0, 0.5, 3)
    view, offsets_s = np.arange(20) % 2, np.array([-0.01, 0.01])
    features = Features(view, random.uniform(-200, 200, (20, 2)), 0 * view, view, view)
    rays = rig.rays(features, Motion(state.twist, offsets_s))
    rays = rays.placed(state.pose.rotation, state.pose.position)
    landmarks = landmarks_at(rays.origin + 3 * rays.direction, state.pose.position + 0.5, view)
    step = random.normal(0, 1e-6, len(state.mean))
    moved = State(rig, state.wiring, state.mean + step, state.covariance)
    before, after = (Linearization(s, features, offsets_s, landmarks) for s in (state, moved))
    change = after.errors - before.errors
    assert before.change(step) == pytest.approx(change, abs=0.05 * np.abs(change).max())


def test_with_wifi_alone_it_follows_its_room_and_does_not_cross_the_wall():
    """Two rows of marks with a wall between them, which meet only at one end."""
    marks = np.array([(x, y) for y in (0, 1.5) for x in range(12)], float)
    rooms = ["south"] * 12 + ["north"] * 12
    ways = find_ways(marks, rooms, None)
    door = (marks[ways.start, 1] == marks[ways.end, 1]) | (marks[ways.start, 0] == 0)
    ways = type(ways)(ways.start[door], ways.end[door], ways.weight[door], ways.spacing_m)
    places = PlaceFilter(marks, ways)
    places.place(0, np.eye(24)[4])
    for step in range(1, 16):
        truth = (4 + 0.2 * step, 0)
        # Each belief alone leans to the other side of the wall, now and then.
        belief = np.exp(-0.5 * ((marks - (truth[0], 0.9 * (step % 3 == 0))) ** 2).sum(1))
        heard = Estimate("coarse", (0, 0), None, 3.0, belief / belief.sum(), used_radio=True)
        fix = places.update(0.2 * step, heard)
        assert fix.belief[:12].sum() > 0.8 and error_m(fix, truth) < 0.8
