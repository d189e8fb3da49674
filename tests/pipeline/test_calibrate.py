import csv
import json
import math
import os
import shutil
import signal
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd import Model
from rigd.commands.trolley_options import trolley_of
from rigd.daemon.plan import Request, read_plan
from rigd.drivers.live import LiveRig
from rigd.errors import InputError
from rigd.models.rig_fitting.stretches import choose_stretches
from rigd.pipeline.calibration import watched
from rigd.pipeline.rig_file import cameras_of, read_rig_file
from rigd.site.take import Take
from tests.daemon.test_serve import running
from tests.helpers import DEMO_SITE, contents, json_lines, rigd
from tools.bench.trials import frames_of
from tools.sim import spoilers
from tools.sim.devices import Webcam, plug_in

POINTS = {row["id"]: row for row in csv.DictReader((DEMO_SITE / "points.csv").open())}
CART = spoilers.lasting(
    spoilers.another_cart(1),
    spoilers.swapped((1, 2)),
    spoilers.turned((0, 0, 180)),
    spoilers.reframed((800, 500)),
)


def as_the_cart(source, target, sets=None, cart=CART):
    take = Take(source)
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("*.jpg"))
    for number in list(take.frame_sets)[:sets]:
        for camera, jpeg in cart(frames_of(take, number), 0).items():
            (target / take.frame_sets[number][camera]).write_bytes(jpeg)
    return target


@pytest.fixture(scope="module")
def site(tmp_path_factory, demo_model):
    """The office's slice, with tests that the second cart took."""
    site = tmp_path_factory.mktemp("second") / "site"
    shutil.copytree(DEMO_SITE, site, ignore=shutil.ignore_patterns("between", "walk"))
    shutil.copytree(demo_model, site / "model")
    for take in sorted((DEMO_SITE / "surveys/between").iterdir())[:3]:
        as_the_cart(take, site / "surveys/between" / take.name)
    return site


@pytest.fixture(scope="module")
def calibrated(site):
    """The rig file, and what was said. Any import of TensorFlow would end the command."""
    walk = as_the_cart(DEMO_SITE / "walk", site.parent / "recorded/first", sets=14)
    (site.parent / "tensorflow.py").write_text("raise SystemExit('imported TensorFlow')")
    out, before = site.parent / "cart 2.json", contents(site)
    env = os.environ | {"PYTHONPATH": str(site.parent)}
    said = rigd("calibrate", "--model", site / "model", "--out", out, walk.parent, env=env).stdout
    assert contents(site) == before
    return out, said


@pytest.fixture
def edited(calibrated, tmp_path):
    def edit(camera=None, **changes):
        content = json.loads(calibrated[0].read_text())
        (content if camera is None else content["cameras"][camera]).update(changes)
        (tmp_path / "rig.json").write_text(json.dumps(content))
        return tmp_path / "rig.json"

    return edit


def test_it_says_what_it_found(calibrated):
    _, said = calibrated
    assert said.count("800x500") == 4
    assert "cam0 is upside down" in said
    assert "cam1 is swapped: it looks where cam2 did" in said


def test_the_second_cart_is_located_as_the_first(site, calibrated):
    takes = sorted((site / "surveys/between").iterdir())
    done = rigd("locate", "--site", site, "--rig", calibrated[0], "--json", *takes)
    for take, fix in zip(takes, json_lines(done.stdout), strict=True):
        x, y, heading = (float(POINTS[take.name][key]) for key in ("x", "y", "heading_deg"))
        assert (fix["status"], fix["rig"], fix["warnings"]) == ("fine", "cart 2", [])
        assert math.hypot(fix["x"] - x, fix["y"] - y) < min(0.05, fix["radius95_m"])
        assert abs((fix["heading_deg"] - heading + 180) % 360 - 180) < 3
    assert Model.load(site / "model", rig=calibrated[0]).locate(takes[-1]).x == fix["x"]
    assert "rigd calibrate" in Model.load(site / "model").locate(takes[0]).warnings[0]


def test_a_camera_that_faces_a_flat_wall_stays_in_its_place(site, loaded, tmp_path):
    """The walk runs along a whiteboard, whose frame the map holds partly at a wrong depth."""
    cart = spoilers.lasting(spoilers.another_cart(3), spoilers.reframed((800, 500)))
    walk = as_the_cart(DEMO_SITE / "walk", tmp_path / "walk", sets=14, cart=cart)
    rigd("calibrate", "--model", site / "model", "--out", tmp_path / "rig.json", walk)
    places = [camera.position_m for camera in read_rig_file(tmp_path / "rig.json").cameras]
    assert places == pytest.approx(loaded.locator.rig.offset, abs=0.02)


def test_the_calibrations_doubt_is_in_the_radius(site, edited):
    sure, doubtful = (
        Model.load(site / "model", rig=edited(doubt_m=doubt_m)).locate(site / "surveys/between/102")
        for doubt_m in (0, 0.1)
    )
    assert doubtful.covariance[0][0] - sure.covariance[0][0] == pytest.approx(0.005, rel=0.01)
    assert doubtful.radius95_m == pytest.approx(math.hypot(sure.radius95_m, 0.173), rel=0.03)


def test_evaluate_takes_the_rig(site, calibrated):
    done = rigd("evaluate", "--site", site, "--rig", calibrated[0], "--method", "auto", "--json")
    assert "with the rig 'cart 2'" in done.stdout
    assert json.loads(done.stdout)["methods"]["auto"]["surveys"]["between"]["mean_m"] < 0.05


def test_sighup_reads_the_rig_anew_and_a_bad_one_changes_nothing(site, edited):
    take, file = site / "surveys/between/102", edited()
    with running("serve", "--site", site, "--rig", file, "--replay", take, "--loop") as daemon:
        assert daemon.next_fix(lambda fix: fix["status"] == "fine")["rig"] == "cart 2"
        file.write_text("{")
        daemon.process.send_signal(signal.SIGHUP)
        assert "not valid JSON" in daemon.wait_to_say("stays in use")
        edited(name="repaired")
        daemon.process.send_signal(signal.SIGHUP)
        daemon.next_fix(lambda fix: (fix["status"], fix["rig"]) == ("fine", "repaired"))


def test_serve_opens_the_cameras_at_the_rigs_size_whatever_the_site_says(site, calibrated):
    plan = read_plan(
        Request(site, site / "model", trolley=partial(trolley_of, calibrated[0], "a", None))
    )
    plan.model_file.close()
    assert {(camera.width, camera.height) for camera in plan.capture.config.cameras} == {(800, 500)}
    assert (plan.inference.trolley.name, plan.misfits) == ("a", ())


def test_install_passes_the_rig_on_and_refuses_a_bad_one(site, edited, tmp_path):
    options = ["install", "receiver", "--site", site, "--csi", "none", "--root", tmp_path, "--rig"]
    assert "has the cameras front" in rigd(*options, edited(0, name="front"), code=1).stderr
    rigd(*options, edited().name, cwd=tmp_path)
    assert (
        f"--rig={tmp_path}/rig.json" in (tmp_path / "etc/systemd/system/rigd.service").read_text()
    )


def test_a_refusal_keeps_the_old_file_and_no_input_is_overwritten(site, edited):
    take, file = site / "surveys/between/102", edited()
    before = file.read_bytes(), contents(site)
    options = ["calibrate", "--site", site, "--out"]
    assert "no usable picture" in rigd(*options, file, take / "csi.dat", code=1).stderr
    assert "not overwriting" in rigd(*options, site / "model/manifest.json", take, code=1).stderr
    assert (file.read_bytes(), contents(site)) == before


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 2}, "its format is 2"),
        ({"name": "a\nb"}, "printable"),
        ({"camera": 1, "yaw": 3}, "entry 2 of the cameras: unknown key 'yaw'"),
        ({"camera": 0, "focal_px": 0}, "focal_px does not fit"),
        ({"camera": 0, "pitch_deg": math.nan}, "pitch_deg"),
        ({"camera": 0, "width": 1280}, "for another size, calibrate again"),
        ({"camera": 2, "name": "cam1"}, "cam0, cam1, cam1, cam3, but the model has"),
    ],
)
def test_a_faulty_rig_file_is_refused_with_the_cause(demo_model, edited, changes, cause):
    with pytest.raises(InputError, match=cause):
        Model.load(demo_model, rig=edited(**changes))


@pytest.fixture(scope="module")
def loaded(demo_model):
    return Model.load(demo_model)


@given(st.floats(-179, 179), st.floats(-60, 60), st.floats(-179, 179), st.permutations(range(4)))
def test_a_rig_survives_its_file_in_any_order(loaded, calibrated, yaw, pitch, roll, order):
    file, manifest = read_rig_file(calibrated[0]), loaded.manifest
    angles = {"yaw_deg": yaw, "pitch_deg": pitch, "roll_deg": roll}
    cameras = [camera.model_copy(update=angles) for camera in file.cameras]
    rig = file.model_copy(update={"cameras": [cameras[k] for k in order]}).rig_for(manifest)
    assert np.degrees(rig.yaw) == pytest.approx([yaw] * 4, abs=1e-6)
    assert rig.rotation[0, 2, 2] == pytest.approx(math.sin(math.radians(pitch)), abs=1e-6)
    rounded = {key: pytest.approx(angle, abs=1e-3) for key, angle in angles.items()}
    for again, camera in zip(cameras_of(rig, manifest.cameras), cameras, strict=True):
        assert again.model_dump() == camera.model_dump() | rounded


def test_the_live_rig_is_watched_for_a_while_and_then_let_go(loaded, tmp_path, monkeypatch):
    walk = Take(DEMO_SITE / "walk")
    webcams = {
        name: Webcam(lambda n, name=name: frames_of(walk, n % 50)[name], fps=10)
        for name in loaded.manifest.cameras
    }
    settings, open_stream = plug_in(tmp_path, **webcams)
    monkeypatch.setattr(
        "rigd.capture.devices.open_rig", lambda *_: LiveRig(settings, None, open_stream)
    )
    stretches = choose_stretches(watched(loaded, loaded.manifest.site, tmp_path, "none", 1.5))
    assert all(stretch.moving for stretch in stretches)
    assert {camera for stretch in stretches for camera, _ in stretch.sizes} == {0, 1, 2, 3}
    assert [webcam.closed for webcam in webcams.values()] == [1] * 4
