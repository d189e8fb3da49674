"""The fix's covariance, motion and names, and the point of the trolley that it is about."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd import Model
from rigd.models.estimate import Estimate
from rigd.pipeline import trolley
from rigd.pipeline.trolley import Base, about_base, laptop_name
from tests.helpers import DEMO_SITE, json_lines, rigd

COVARIANCE = np.array([[4e-4, 1e-4, 2e-4], [1e-4, 2e-4, -1e-4], [2e-4, -1e-4, 9e-4]])
MOVING = Estimate("fine", (3, 2), 90, covariance=COVARIANCE, velocity=(0, 1), turn_rate_deg_s=45)
TAKE = DEMO_SITE / "surveys/between/105"


def share_within(points, estimate):
    return np.mean(np.hypot(*(points - estimate.xy).T) <= estimate.radius95_m)


def places_of(base, x, y, heading):
    arm = (base.forward_m + 1j * base.left_m) * np.exp(1j * heading)
    return np.column_stack([x + arm.real, y + arm.imag])


@given(st.floats(-2, 2), st.floats(-2, 2), st.floats(-180, 180))
def test_the_base_scatters_as_its_covariance_and_radius_say(forward_m, left_m, heading_deg):
    base = Base(forward_m=forward_m, left_m=left_m)
    moved = about_base(replace(MOVING, heading_deg=heading_deg), base)
    mean = [3, 2, np.radians(heading_deg)]
    x, y, heading = np.random.default_rng(0).multivariate_normal(mean, COVARIANCE, 10_000).T
    places = places_of(base, x, y, heading)
    np.testing.assert_allclose(np.cov([*places.T, heading]), moved.covariance, 0.05, 1e-4)
    assert share_within(places, moved) == pytest.approx(0.95, abs=0.01)


def test_an_axle_behind_swings_out_in_a_turn():
    axle = Base(forward_m=-0.4, yaw_deg=180)
    moved = about_base(MOVING, axle)
    assert (*moved.xy, moved.heading_deg) == pytest.approx((3, 1.6, 270))
    assert moved.velocity == pytest.approx((0.4 * np.pi / 4, 1))
    assert about_base(replace(MOVING, turn_rate_deg_s=None), axle).velocity is None


@pytest.mark.parametrize("radius95_m", [0.05, 0.5, 3])
def test_without_a_heading_the_position_stays_and_its_radius_covers_the_base(radius95_m):
    base, random = Base(forward_m=0.4, left_m=0.3), np.random.default_rng(0)
    moved = about_base(Estimate("coarse", (3, 2), radius95_m=radius95_m), base)
    x, y = random.normal((3, 2), radius95_m / 2.448, (10_000, 2)).T
    places = places_of(base, x, y, random.uniform(0, 2 * np.pi, len(x)))
    assert moved.xy == (3, 2) and share_within(places, moved) > 0.94


def test_a_fix_carries_what_is_known_and_no_more(demo_model):
    model = Model.load(demo_model)
    fine = model.fix(MOVING, 0, None, ())
    assert np.array_equal(fine.covariance, COVARIANCE)
    assert (fine.velocity, fine.turn_rate_deg_s) == ((0, 1), 45)
    coarse = model.fix(Estimate("coarse", (3, 2), radius95_m=2.4477), 0, None, ())
    one = pytest.approx(1, 1e-4)
    assert coarse.covariance == ((one, 0, None), (0, one, None), (None, None, None))
    none = model.fix(Estimate(), 0, None, ())
    assert (none.covariance, none.rig, none.model) == (None, laptop_name(), fine.model)


def test_laptops_of_one_name_differ(tmp_path, monkeypatch):
    monkeypatch.setattr(trolley, "_MACHINE_ID", tmp_path / "id")
    (tmp_path / "id").write_text("one")
    first = laptop_name()
    (tmp_path / "id").write_text("another")
    assert laptop_name() != first


def test_locate_and_serve_speak_of_the_named_rig_and_its_base(demo_model):
    plain = Model.load(demo_model).locate(TAKE)
    options = ["--model", demo_model, "--json", "--rig-name", "cart 2", "--base", "-0.5,0.2"]
    located = json.loads(rigd("locate", TAKE, *options).stdout)
    (served,) = json_lines(rigd("serve", "--replay", TAKE, "--speed", 0, *options).stdout)
    base = Base(forward_m=-0.5, left_m=0.2)
    (due,) = places_of(base, plain.x, plain.y, np.radians(plain.heading_deg))
    for fix in (located, served):
        assert (fix["rig"], fix["model"]) == ("cart 2", plain.model)
        assert [fix["x"], fix["y"]] == pytest.approx(due, abs=0.02)


@pytest.mark.parametrize("base", ["0.3", "0,35,0,1", "35,0", "nan,0"])
def test_a_base_that_cant_be_meant_is_refused(base):
    assert "--base" in rigd("locate", TAKE, "--base", base, code=2).stderr
