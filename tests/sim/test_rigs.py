"""The rendered rig's effects have the size and sign that geometry gives them."""

import numpy as np
import pytest

from tools.sim.pusher import Pusher
from tools.sim.rooms import FakeRig, Room

FOCAL_PX, ROWS = 160, [20, 120, 220]
ROW_SHARES = (np.array(ROWS) + 0.5) / 240 - 0.5


class StripedRoom(Room):
    """Dark, but for an upright stripe 2 m ahead of the origin."""

    def paint(self, texels, points, level):
        return 200 * np.exp(-((points[1] / 0.02) ** 2)) * (points[0] > 0)


@pytest.fixture(scope="module")
def room():
    return StripedRoom([((-2, -3, -2), (2, 3, 5))], clusters=0)


def front_rig(**options):
    exact = {"focal_error": 0, "barrel": 0, "tilt_deg": 0, "mount_scatter_deg": 0}
    return FakeRig((0,), 90, (320, 240), **exact, **options)


def stripe(rig, room, *pose, **motion):
    """Its column and variance in each of ROWS."""
    rows = rig.views(room, *pose, **motion)[0].colour(320)[ROWS, :, 0].astype(float)
    weights = rows * (rows > 8) / (rows * (rows > 8)).sum(1, keepdims=True)
    columns = weights @ np.arange(320)
    return columns, weights @ np.arange(320) ** 2 - columns**2


@pytest.mark.parametrize(
    ("motion", "rightwards_px_s"),
    [({"turn_rate_deg_s": 120}, FOCAL_PX * np.radians(120)), ({"velocity": (0, -3)}, -240)],
)
def test_each_row_is_seen_at_its_own_time(room, motion, rightwards_px_s):
    rig = front_rig(readout_s=0.03)
    moving, _ = stripe(rig, room, 0, 0, 0, offsets_s=[0.01], **motion)
    expected = rightwards_px_s * (0.01 + 0.03 * ROW_SHARES)
    assert moving - stripe(rig, room, 0, 0, 0)[0] == pytest.approx(expected, abs=0.25)


def test_an_exposure_smears_the_picture_without_moving_it(room):
    sharp, blurred = (
        stripe(front_rig(exposure_s=exposure_s), room, 0, 0, 0, turn_rate_deg_s=120)
        for exposure_s in (0, 0.03)
    )
    smear_px = FOCAL_PX * np.radians(120) * 0.03
    assert blurred[0] == pytest.approx(sharp[0], abs=0.25)
    assert np.sqrt(12 * (blurred[1] - sharp[1])) == pytest.approx(smear_px, rel=0.15)


def test_a_knock_and_a_new_focus_move_the_picture(room):
    rig = front_rig()
    middle, _ = stripe(rig, room, 0, 0, 0)
    aside = stripe(rig.knocked(0, yaw_deg=4), room, 0, 0, 0)[0] - middle
    assert aside == pytest.approx(FOCAL_PX * np.tan(np.radians(4)), abs=0.25)
    longer = stripe(rig.refocused(1.1), room, 0, 0, 20)[0] - middle
    assert longer == pytest.approx(1.1 * FOCAL_PX * np.tan(np.radians(20)), rel=0.02)


def test_the_pusher_fills_half_of_the_rear_view_alone():
    room, rig = Room([((-2, -2, 0), (2, 2, 3))], clusters=0), FakeRig(size=(320, 240))
    alone, pushed = (
        np.array([view.colour(320) for view in rig.but(pusher=pusher).views(room, 0, 0, 45)], int)
        for pusher in (None, Pusher())
    )
    covered = (np.abs(pushed - alone) > 6).mean((1, 2, 3))
    assert covered == pytest.approx([0, 0, 0.5, 0], abs=0.1)


def test_the_floors_renderer_places_edges_and_textures_as_the_rooms_does(room):
    pytest.importorskip("numba", reason="the floors need the `tools` extra")
    from tools.sim.floors.scene import Face, Scene

    dark, bright = (np.full((256, 256, 3), level, np.float32) for level in (0, 200))
    painted = dark.copy()
    painted[:, 126:130] = 200
    right, down = np.array([0, -1, 0]), np.array([0, 0, -4])
    wall = (2, 1.5, 3.3), 3 * right, down
    post = Face((1.999, 0.02, 3.3), 0.04 * right, down, bright)
    rig, motion = front_rig(readout_s=0.03), {"velocity": (1, 3), "turn_rate_deg_s": 60}
    expected, _ = stripe(rig.but(), room, 0, 0, 5, **motion)
    for faces in [Face(*wall, painted)], [Face(*wall, dark), post]:
        columns, _ = stripe(rig.but(), Scene(faces, 1), 0, 0, 5, **motion)
        assert columns == pytest.approx(expected, abs=0.2)
