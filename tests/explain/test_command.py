"""`rigd explain`, as users run it."""

import json
import shutil
import stat
from pathlib import Path

import pytest

from rigd.recorder.archive import FIXES_FILE
from tests.explain.conftest import TAKE
from tests.helpers import DEMO_SITE, contents, json_lines, rigd

RELEASED = Path(__file__).parent.parent / "released"


def test_it_explains_the_fix_that_locate_gives_in_a_private_page(demo_model, tmp_path):
    page, options = tmp_path / "page.html", ("--model", demo_model, "--base", "-0.3,0", "--json")
    page.write_text("an earlier page")
    page.chmod(0o644)
    facts = json.loads(rigd("explain", TAKE, "--out", page, *options).stdout)
    located = json.loads(rigd("locate", TAKE, *options).stdout)
    for key in facts["fix"].keys() - {"time", "latency_ms"}:
        assert facts["fix"][key] == located[key]
    assert sum(len(c["matched"]) for c in facts["cameras"]) == facts["landmarks"]["best"]["matched"]
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert page.read_text().count("data:image/jpeg") == 4


def test_a_recording_shows_the_served_fix_that_the_replay_contradicts(demo_model, walk, tmp_path):
    past, out = tmp_path / "past", tmp_path / "facts.json"
    replay = "--replay", walk, "--speed", 0, "--base=-0.35,0"
    rigd("serve", "--model", demo_model, *replay, "--record", past)
    (recording,) = past.glob("0*")
    served = json_lines((recording / FIXES_FILE).read_text())
    kept = sorted(int(file.stem.partition("_")[2]) for file in recording.glob("cam0_*"))
    wrong = next(fix for fix in served if fix["frame"] == kept[2])
    wrong["x"] += 4
    (recording / FIXES_FILE).write_text("".join(f"{json.dumps(fix)}\n" for fix in served) + '{"cut')
    said = rigd("explain", past, "--model", demo_model, "--out", out).stdout
    facts = json.loads(out.read_text())
    assert (facts["fix"]["frame"], facts["served"]["fix"]) == (kept[2], wrong)
    assert "can't both be right" in said
    assert facts["fix"]["x"] == pytest.approx(wrong["x"] - 4, abs=0.02)  # of the same base
    assert facts["fix"]["y"] == pytest.approx(wrong["y"], abs=0.02)


@pytest.mark.parametrize("version", ["map_1", "map_2"])
def test_released_models_are_explained(version):
    site = RELEASED / version
    take = min((site / "surveys").glob("*/*"))
    facts = json.loads(rigd("explain", take, "--json").stdout)  # by the site that it lies in
    assert facts["fix"]["status"] != "none"
    assert facts["reasons"]


def test_a_rig_file_is_used_and_never_overwritten(demo_model, tmp_path):
    file, model = tmp_path / "rig.json", ("--model", demo_model)
    rigd("calibrate", *model, "--rig-name", "second", "--out", file, DEMO_SITE / "walk")
    facts = json.loads(rigd("explain", TAKE, *model, "--rig", file, "--json").stdout)
    assert (facts["fix"]["rig"], facts["fix"]["status"]) == ("second", "fine")
    done = rigd("explain", TAKE, *model, "--rig", file, "--out", file, code=1)
    assert "not overwriting" in done.stderr


def test_no_input_is_overwritten(model, take, tmp_path):
    (tmp_path / "link.html").symlink_to(take / "csi.dat")
    before = contents(tmp_path)
    for out in (take / "cam0_000.jpg", model / "manifest.json", tmp_path / "link.html"):
        assert (
            "not overwriting"
            in rigd("explain", take, "--model", model, "--out", out, code=1).stderr
        )
    assert contents(tmp_path) == before


def test_a_frame_set_that_is_not_there_is_refused(demo_model, walk):
    error = rigd("explain", walk, "--model", demo_model, "--frame", 40, code=1).stderr
    assert "no frame set 40; it has 12, from 0 to 11" in error


def test_a_damaged_site_costs_only_its_floor_plan(demo_model, tmp_path):
    shutil.copy(DEMO_SITE / "site.toml", tmp_path)
    page = tmp_path / "page.html"
    done = rigd("explain", TAKE, "--site", tmp_path, "--model", demo_model, "--out", page)
    assert "without the floor plan" in done.stderr
    assert "data:image/svg" in page.read_text()
