"""A recording's times, from its files to the fixes of `locate` and `serve`."""

import json
import shutil
import subprocess
import urllib.request
from itertools import islice, pairwise

import pytest

from rigd import Model, locate_walk
from rigd.pipeline.playback import moments
from rigd.site.take import Take
from tests.helpers import DEMO_SITE, RIGD, json_lines, rigd
from tests.walks.conftest import OFFSETS_S
from tools.sim.ports import free_port

SETS, STARTED_S = 8, 1_577_836_800


@pytest.fixture(scope="module")
def dated(tmp_path_factory):
    """The start of the office's walk, recorded in 2020; its first frames precede its log."""
    folder, rows = tmp_path_factory.mktemp("dated"), ["file,time_s"]
    (folder / "csi.dat").write_bytes((DEMO_SITE / "walk/csi.dat").read_bytes()[:60_000])
    for number in range(SETS):
        for camera, offset_s in OFFSETS_S.items():
            shutil.copy(DEMO_SITE / "walk" / (name := f"{camera}_{number:03d}.jpg"), folder)
            rows.append(f"{name},{number / 5 - 0.1 + offset_s}")
    (folder / "times.csv").write_text("\n".join(rows))
    (folder / "take.json").write_text('{"started": "2020-01-01T01:00:00+01:00"}')
    return folder


@pytest.fixture(scope="module")
def loaded(demo_model):
    return Model.load(demo_model)


def essence(fix):
    return {key: value for key, value in fix.items() if key not in ("latency_ms", "take")}


def test_locate_gives_a_walk_the_fixes_of_serve_at_its_own_times(demo_model, dated):
    located = json_lines(rigd("locate", "--json", "--model", demo_model, dated).stdout)
    served = rigd("serve", "--json", "--model", demo_model, "--replay", dated, "--speed", 0)
    assert [*map(essence, located)] == [*map(essence, json_lines(served.stdout))]
    assert [(fix["frame"], round(fix["time"] - STARTED_S, 3)) for fix in located] == [
        (number, round(number / 5 - 0.1, 3)) for number in range(SETS)
    ]


def test_each_view_comes_with_its_own_time(loaded, dated):
    observations = [moment.observation for moment in moments(loaded, Take(dated))]
    for observation in (*observations, loaded.read_take(Take(dated)).observation):
        assert observation.frame_offsets_s == pytest.approx([*OFFSETS_S.values()])


def test_a_set_that_is_all_damage_still_has_its_fix(loaded, dated, tmp_path):
    for frame in shutil.copytree(dated, tmp_path / "walk").glob("*_003.jpg"):
        frame.write_bytes(b"")
    fixes = list(locate_walk(loaded, tmp_path / "walk"))
    assert [fix.frame for fix in fixes] == list(range(SETS)) and "cam0" not in fixes[3].sensors


def test_a_collected_take_has_times_and_one_fix_even_if_they_are_spoilt(loaded, site, dated):
    rigd("collect", "--site", site, "--point", 1, "--replay", dated, "--speed", 0)
    take = site / "surveys/reference/1"
    rows = (take / "times.csv").read_text().splitlines()
    assert rows[:3] == ["file,time_s", "cam0_000.jpg,-0.0940", "cam1_000.jpg,-0.1060"]
    (take / "times.csv").write_text("file,time_s\ncam0_000.jpg,soon\n")
    fix = loaded.locate(take)
    assert fix.status == "fine" and fix.warnings[0].startswith("times.csv: line 2")


def test_an_old_recording_runs_on_through_its_laps_and_is_live_to_the_map(demo_model, dated):
    address = f"127.0.0.1:{free_port()}"
    serve = [RIGD, "serve", "--json", "--loop", "--speed=3", f"--http={address}"]
    command = [*serve, "--model", demo_model, "--replay", dated]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
        try:
            fixes = (fix for fix in map(json.loads, daemon.stdout) if fix["frame"] is not None)
            times_s = [fix["time"] - STARTED_S for fix in islice(fixes, 2 * SETS)]
            with urllib.request.urlopen(f"http://{address}/api/fix") as answer:
                newest = json.load(answer)
        finally:
            daemon.terminate()
    assert all(before <= after for before, after in pairwise(times_s)) and times_s[-1] > 2.7
    assert newest["status"] != "none" and newest["time"] < STARTED_S + 600
