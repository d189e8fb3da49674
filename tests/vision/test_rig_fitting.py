from dataclasses import replace

import numpy as np
import pytest

from rigd.models.arrays import wrap
from rigd.models.observation import Observation
from rigd.models.rig_fitting.acceptance import NotCalibrated
from rigd.models.rig_fitting.calibrator import calibrate
from rigd.models.rig_fitting.facing import facing_ahead
from rigd.models.rig_fitting.guesses import guesses
from rigd.models.rig_fitting.layout import spun
from rigd.models.rig_fitting.settings import CHOICE
from rigd.models.rig_fitting.stretches import FrameSet, Recording, choose_stretches
from rigd.models.vision.geometry.rig import turn
from tests.vision.conftest import error_m
from tools.sim.pusher import Pusher
from tools.sim.rooms import FakeRig, quietly

STOPS = [(2.2, 2.0, 10), (3.5, 2.2, 100), (4.8, 2.3, -130), (3.4, 3.2, -40), (2.4, 2.8, 160)]
LATER = [(2.6, 1.7, 60), (4.6, 2.9, -80), (3.7, 2.6, 200)]


def frame_set(time_s, views):
    return FrameSet(time_s, lambda: Observation(None, views))


def calibrated(locator, takes):
    recordings = [Recording([frame_set(0, views)], moving=False) for views in takes]
    return calibrate(locator, locator.rig, choose_stretches(recordings), quietly)


@pytest.fixture(scope="module")
def takes(room, rig):
    steady = rig.but()
    return [steady.views(room, *pose) for pose in STOPS]


@pytest.fixture
def few_guesses(monkeypatch):
    monkeypatch.setattr(
        "rigd.models.rig_fitting.calibrator.guesses", lambda *given: list(guesses(*given))[:3]
    )


def test_a_cart_of_another_height_with_other_cameras_is_fitted(locator, room):
    cart = FakeRig(
        size=(512, 288),
        fov_deg=66,
        barrel=0.12,
        radius_m=0.16,
        height_m=0.95,
        mount_scatter_deg=2,
        random=np.random.default_rng(7),
    )
    found = calibrated(locator, [cart.views(room, *pose) for pose in STOPS])
    assert found.rig.offset[:, 2].mean() == pytest.approx(-0.35, abs=0.03)
    assert np.hypot(*found.rig.offset[:, :2].T).mean() == pytest.approx(0.16, abs=0.04)
    assert not found.timed
    for pose in LATER:
        estimate = locator.with_rig(found.rig).locate(Observation(None, cart.views(room, *pose)))
        assert (estimate.status, estimate.warnings) == ("fine", ())
        assert error_m(estimate, pose) < min(0.04, estimate.radius95_m)


def test_cameras_in_other_places_on_the_cart_are_found(locator, room):
    random = np.random.default_rng(1)
    cart = FakeRig(mount_scatter_deg=2, focal_error=0, height_m=1.2, random=random)
    places = random.uniform(-1, 1, (4, 3)) * (0.25, 0.2, 0.1)
    places -= places.mean(0)
    cart.true_cameras = [
        replace(camera, position=place)
        for camera, place in zip(cart.true_cameras, places, strict=True)
    ]
    found = calibrated(locator, [cart.views(room, *pose) for pose in STOPS])
    assert found.rig.offset == pytest.approx(places - (0, 0, 0.1), abs=0.03)
    for pose in LATER:
        estimate = locator.with_rig(found.rig).locate(Observation(None, cart.views(room, *pose)))
        assert (estimate.status, estimate.warnings) == ("fine", ())
        assert error_m(estimate, pose) < 0.02


def test_a_walk_shows_the_shutter_and_a_knocked_camera_behind_the_pusher(locator, room, rig):
    cart = rig.knocked(2, yaw_deg=6).but(
        readout_s=0.032, pusher=Pusher(), tilt_deg=0, height_scatter_m=0
    )

    def going_round(time_s):
        """At 1 m/s and 1 rad/s."""
        way = np.exp(1j * time_s)
        pose = 3.5 + way.imag, 2.5 - way.real, np.degrees(time_s)
        return frame_set(time_s, cart.views(room, *pose, (way.real, way.imag), 57.3, time_s))

    walk = Recording(map(going_round, np.arange(0, 3, 0.25)), moving=True)
    found = calibrate(locator, locator.rig, choose_stretches([walk]), quietly)
    assert found.timed
    assert found.rig.readout_s == pytest.approx([0.032] * 4, abs=0.008)
    turns_deg = np.degrees(wrap(found.rig.yaw - locator.rig.yaw))
    assert turns_deg == pytest.approx([0, 0, 6, 0], abs=0.7)


def test_one_lens_of_another_kind_is_found(locator, room, rig):
    cameras = list(rig.true_cameras)
    cameras[2] = replace(cameras[2], focal_px=1.45 * cameras[2].focal_px)
    repaired = rig.but(true_cameras=cameras)
    found = calibrated(locator, [repaired.views(room, *pose) for pose in STOPS])
    assert found.rig.lens[:, 0] / locator.rig.lens[:, 0] == pytest.approx([1, 1, 1.45, 1], rel=0.02)


def remounted(rig, seed):
    """Another trolley of the same make."""
    turns = turn(np.random.default_rng(seed).normal(0, 0.04, (len(rig), 3)) * (1, 1, 0))
    return replace(rig, rotation=turns @ rig.rotation)


def yaws_ahead(locator, rig, quarters, speed_m_s=0.0):
    """Its cameras' yaws in quarter turns, had it been fitted so many of them round."""
    way = speed_m_s * 1j**quarters
    twists, names = np.array([[way.real, way.imag, 0]]), locator.answers.camera_names
    ahead = facing_ahead(spun(rig, quarters * np.pi / 2), locator.rig, twists, names)
    return (np.round(ahead.yaw / (np.pi / 2)) % 4).tolist()


@pytest.mark.parametrize("quarters", range(4))
def test_the_heading_does_not_depend_on_the_frame_that_the_search_ended_in(locator, quarters):
    own, other = locator.rig, remounted(locator.rig, quarters)
    assert yaws_ahead(locator, other, quarters) == [0, 1, 2, 3]
    assert yaws_ahead(locator, other[np.array([1, 0, 2, 3])], quarters) == [1, 0, 2, 3]
    assert yaws_ahead(locator, own[np.array([2, 3, 0, 1])], quarters) == [2, 3, 0, 1]
    crossed = other[np.array([2, 1, 0, 3])]
    assert yaws_ahead(locator, crossed, quarters, speed_m_s=0.8) == [2, 1, 0, 3]
    with pytest.raises(
        NotCalibrated, match=r"cam\d and cam\d, or else cam\d and cam\d are swapped"
    ):
        yaws_ahead(locator, crossed, quarters)


def test_an_unknown_place_is_refused(locator, look_alike, rig, few_guesses):
    with pytest.raises(NotCalibrated, match="no surveyed place was recognised"):
        calibrated(locator, [rig.but().views(look_alike, *pose) for pose in STOPS[:3]])


def test_one_view_again_and_again_is_refused(locator, takes, few_guesses):
    with pytest.raises(NotCalibrated, match="too few different fine views: 1,"):
        calibrated(locator, [takes[0]] * 4)


def test_a_camera_that_sees_nothing_mapped_is_named(locator, look_alike, rig, takes):
    foreign = rig.but().views(look_alike, *STOPS[0])[1]
    with pytest.raises(NotCalibrated, match="cam1 saw too little"):
        calibrated(locator, [[a, foreign, c, d] for a, _, c, d in takes[:4]])
    with pytest.raises(NotCalibrated, match="cam1 gave no usable picture"):
        calibrated(locator, [[a, None, c, d] for a, _, c, d in takes])


def test_a_knock_on_the_way_is_not_averaged_in(locator, room, rig, takes):
    knocked = rig.knocked(3, yaw_deg=3)
    with pytest.raises(NotCalibrated, match="cam3 is not the same in all views"):
        calibrated(locator, takes + [knocked.views(room, *pose) for pose in LATER])


def test_a_long_recording_is_thinned_evenly_and_a_parked_rig_counts_once(takes):
    def seen(time_s):
        return takes[0] if time_s < 600 else takes[1 + int(time_s / 2) % 4]

    recording = Recording((frame_set(t, seen(t)) for t in np.arange(0, 800, 1 / 30)), moving=True)
    times_s = [
        each.time_s for stretch in choose_stretches([recording]) for each in stretch.frame_sets
    ]
    times_s = np.subtract(times_s, times_s[0])
    assert CHOICE.max_frame_sets / 2 <= len(times_s) <= CHOICE.max_frame_sets
    assert (times_s < 600).sum() <= 21
    assert times_s[-1] > 760
