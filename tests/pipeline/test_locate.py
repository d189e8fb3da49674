import json
import math
import shutil
import subprocess
import sys

import numpy as np
import pytest

from rigd.fix import Fix
from rigd.pipeline.methods import TABLE
from rigd.site.site import Site
from tests.helpers import DEMO_SITE, contents, jpeg_of, json_lines, rigd
from tools.sim.logs import log_bytes

TAKE = DEMO_SITE / "surveys/between/105"
TRUTH = Site.open(DEMO_SITE).points["105"]
CAMERAS = ["cam0", "cam1", "cam2", "cam3"]


def locate(model, *arguments):
    return json_lines(rigd("locate", "--model", model, "--json", *arguments).stdout)


def error_m(fix):
    return math.hypot(fix["x"] - TRUTH.x, fix["y"] - TRUTH.y)


def test_a_fix_has_the_documented_fields_and_each_take_stands_alone(demo_model):
    other = DEMO_SITE / "surveys/between/130"
    fix, _, again = locate(demo_model, f"{TAKE}/", other, TAKE)
    assert list(fix) == [
        *("schema", "time", "frame", "status", "x", "y", "heading_deg", "radius95_m"),
        *("covariance", "velocity", "turn_rate_deg_s", "room", "point", "sensors", "warnings"),
        *("latency_ms", "rig", "model", "take"),
    ]
    assert (fix["take"], fix["status"], fix["room"]) == (f"{TAKE}/", "fine", "laboratory")
    assert error_m(fix) < 0.05 and (again["x"], again["y"]) == (fix["x"], fix["y"])


@pytest.mark.parametrize(
    ("method", "sensors"),
    [("lc-dnn", ["csi"]), ("sc-afn", CAMERAS), ("mi-frm", ["csi", *CAMERAS])],
)
def test_each_method_names_only_its_own_sensors(demo_model, method, sensors):
    (fix,) = locate(demo_model, "--method", method, TAKE)
    assert (fix["status"], fix["sensors"], fix["heading_deg"]) == ("coarse", sensors, None)


def test_unusable_files_are_left_out_one_by_one(demo_model, tmp_path):
    takes = [shutil.copytree(TAKE, tmp_path / name) for name in ("cut", "dark", "wide", "void")]
    cut, dark, wide, void = takes
    (cut / "cam1_000.jpg").write_bytes((TAKE / "cam1_000.jpg").read_bytes()[:5000])
    for frame in (*dark.glob("*.jpg"), *void.glob("*.jpg")):
        frame.write_bytes(jpeg_of(np.zeros((480, 640))))
    (wide / "csi.dat").write_bytes(log_bytes(80, rate=0x901))
    (void / "csi.dat").write_bytes(b"")
    cut, dark, wide, void = locate(demo_model, *takes)
    assert "cam1" not in cut["sensors"] and "cam1_000.jpg: truncated" in cut["warnings"]
    (radio,) = locate(demo_model, "--method", "coarse", TAKE / "csi.dat")
    for field in ("status", "x", "y", "radius95_m", "sensors"):
        assert dark[field] == radio[field]
    assert "csi" not in wide["sensors"] and "40 MHz" in str(wide["warnings"])
    assert (void["status"], void["x"], void["sensors"]) == ("none", None, [])


def test_a_file_swapped_into_a_recorded_take_is_not_trusted(demo_model, tmp_path):
    (tmp_path / "m.csv").write_text(f"file,point,x,y\n{TAKE},1,0,0\n")
    rigd("import", tmp_path / "m.csv", "--site", tmp_path / "site")
    take = tmp_path / "site/surveys/reference/1"
    for name in ("csi.dat", "cam0_000.jpg"):
        shutil.copy(DEMO_SITE / "surveys/reference/31" / name, take)
    (take / "cam3_000.jpg").unlink()
    (fix,) = locate(demo_model, take)
    assert set(fix["sensors"]) <= {"cam1", "cam2"}
    assert str(fix["warnings"]).count("swapped") == 2 and "cam3_000.jpg: missing" in fix["warnings"]


def test_a_path_that_does_not_exist_is_an_error_before_any_answer(demo_model):
    done = rigd("locate", "--model", demo_model, TAKE, "nowhere", code=1)
    assert (done.stdout, done.stderr) == ("", "Error: nowhere: No such file or directory\n")


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: (m / "lc_dnn.tflite").unlink(), "lc_dnn.tflite: the model is damaged"),
        (lambda m: (m / "landmarks.npz").write_bytes(b"PK"), "landmarks.npz: the model is damaged"),
        (lambda m: shutil.copy(m / "lc_dnn.tflite", m / "mi_frm.tflite"), "mi_frm.tflite"),
        (lambda m: (m / "manifest.json").write_text("{"), "manifest.json: the model is damaged"),
        (lambda m: replace_in(m / "manifest.json", '"x": 1.6', '"x": 7.6'), "checksum"),
        (lambda m: replace_in(m / "manifest.json", '"format": 2', '"format": 3'), "newer"),
        (shutil.rmtree, "rigd train"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_by_name(model, damage, message):
    damage(model)
    for verb in (["locate"], ["serve", "--replay"]):
        done = rigd(*verb, TAKE, "--model", model, code=1)
        assert message in done.stderr and len(done.stderr.splitlines()) == 1


def test_training_never_replaces_a_folder_that_holds_something_else(model, tmp_path):
    (model / "results.json").write_text("mine")
    before = contents(tmp_path)
    for out in (model, tmp_path):
        assert "would be lost" in rigd("train", "--site", DEMO_SITE, "--out", out, code=1).stderr
    assert contents(tmp_path) == before


def test_locating_serving_and_collecting_never_import_tensorflow(demo_model):
    program = f"""
import sys, rigd, rigd.daemon.serve, rigd.daemon.inference, rigd.collect.guide, rigd.capture.devices
rigd.Model.load({str(demo_model)!r}).locate({str(TAKE)!r})
sys.exit(bool({{"tensorflow", "keras", "matplotlib"}} & sys.modules.keys()))"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_help_imports_nothing_heavy():
    program = """
import sys, rigd.cli
rigd.cli.main(["--help"], standalone_mode=False)
sys.exit(bool({"numpy", "pydantic", "structlog", "zmq"} & sys.modules.keys()))"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


def test_evaluate_gives_the_figures_of_locates_own_fixes(demo_model, tmp_path):
    where = ["--site", DEMO_SITE, "--model", demo_model]
    files = ["--report", tmp_path / "r.html", "--csv", tmp_path / "e.csv"]
    methods = json.loads(rigd("evaluate", *where, "--json", *files).stdout)["methods"]
    assert list(methods) == [name for name in TABLE if name != "vgg16"]
    tests = Site.open(DEMO_SITE).takes("test")
    fixes = map(
        Fix.model_validate, locate(demo_model, "--method", "mi-frm", *(t.path for t in tests))
    )
    errors = [
        math.hypot(f.x - t.point.x, f.y - t.point.y) for f, t in zip(fixes, tests, strict=True)
    ]
    figures = methods["mi-frm"]["surveys"]["between"]
    assert [figures[key] for key in ("mean_m", "std_m", "worst_m")] == pytest.approx(
        [np.mean(errors), np.std(errors), max(errors)], abs=1e-4
    )
    text = rigd("evaluate", *where).stdout
    for shown in (text, (tmp_path / "r.html").read_text()):
        assert f"{figures['mean_m']:.3f}" in shown and "Images alone" in shown
    assert len((tmp_path / "e.csv").read_text().splitlines()) == 1 + len(methods) * len(tests)


def test_evaluate_refuses_a_test_take_that_the_model_has_seen(demo_model, tmp_path):
    site = shutil.copytree(DEMO_SITE, tmp_path / "site")
    (site / "surveys/reference").rename(site / "surveys/monday")
    (site / "surveys/monday/4/take.json").write_text('{"role": "test"}')
    assert "train again" in rigd("evaluate", "--site", site, "--model", demo_model, code=1).stderr


def test_without_test_takes_marks_are_left_out_in_turn(tmp_path):
    logs = [DEMO_SITE / f"surveys/reference/{n}/csi.dat" for n in (1, 2, 3, 4)]
    rows = [f"{log},{n},{1.2 * n:.1f},0" for n, log in enumerate(logs)]
    (tmp_path / "m.csv").write_text("\n".join(["file,point,x,y", *rows]))
    rigd("import", tmp_path / "m.csv", "--site", tmp_path / "site")
    result = json.loads(rigd("evaluate", "--site", tmp_path / "site", "--json").stdout)
    figures = result["methods"]["lc-dnn"]["overall"]
    assert (result["protocol"], figures["takes"]) == ("marks left out", 4)
    assert figures["worst_m"] >= 1.19  # an end mark that training had seen would be found
