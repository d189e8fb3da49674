"""Past a limit rigd refuses at once: each case runs with little memory and processor time."""

import os
import resource
import shutil

import pytest

from rigd.models.vision.mapping.walks.settings import FRAMES
from rigd.pipeline.survey_walks import too_long
from rigd.recorder.fixes import own_fixes
from rigd.site.walk import Walk
from tests.helpers import DEMO_SITE, json_lines, rigd
from tests.walks.conftest import turning_walk

HUGE_BYTES = 20 * 2**30


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.fixture
def site(tmp_path):
    return shutil.copytree(DEMO_SITE, tmp_path / "site", ignore=shutil.ignore_patterns("walk"))


@pytest.mark.parametrize("name", ["site.toml", "points.csv", "surveys/reference/4/csi.dat"])
def test_a_huge_file_of_a_site_is_refused(site, name):
    os.truncate(site / name, HUGE_BYTES)
    error = rigd("train", "--site", site, code=1, preexec_fn=capped).stderr
    assert name in error and "limit" in error


def test_too_many_marks_are_refused(site):
    (site / "points.csv").write_text("id,x,y\n" + "".join(f"{n},{n},0\n" for n in range(100_000)))
    assert "limit" in rigd("train", "--site", site, code=1, preexec_fn=capped).stderr


@pytest.mark.parametrize("name", ["times.csv", "stops.csv", "truth.csv", "cam1_002.jpg"])
def test_a_huge_file_of_a_walk_is_refused(site, tmp_path, name):
    walk = turning_walk(tmp_path / "walk", 1)
    (walk / name).touch()
    os.truncate(walk / name, HUGE_BYTES)
    error = rigd("import", walk, "--site", site, code=1, preexec_fn=capped).stderr
    assert name in error and "limit" in error and not (site / "walks/walk").exists()


def test_a_walk_that_is_too_long_to_map_is_refused_with_a_way_to_keep_its_beginning(site):
    (walk := site / "walks/long").mkdir(parents=True)
    rows = ["file,time_s"]
    for number in range(FRAMES.max_sets + 100):
        (walk / f"cam0_{number}.jpg").touch()
        rows.append(f"cam0_{number}.jpg,{number / 5}")
    (walk / "times.csv").write_text("\n".join(rows))
    error = rigd("train", "--site", site, code=1, preexec_fn=capped).stderr
    assert "too long to map" in error and "after 1799 s" in error
    (walk / "times.csv").write_text("\n".join(rows[: 2 + 5 * 1799]))
    assert too_long(Walk(walk)) is None


def test_a_recordings_fixes_end_at_a_huge_line(tmp_path):
    (tmp_path / "fixes.jsonl").write_text('{"time": 1}\n')
    os.truncate(tmp_path / "fixes.jsonl", HUGE_BYTES)
    walk = Walk(tmp_path)
    assert [fix.time for fix in own_fixes(walk)] == [1] and "limit" in walk.warnings()[0]


def test_a_huge_file_of_a_model_is_refused(model):
    os.truncate(model / "landmarks.npz", HUGE_BYTES)
    error = rigd("locate", "--model", model, DEMO_SITE / "walk", code=1, preexec_fn=capped).stderr
    assert "landmarks.npz" in error and "limit" in error


def test_a_huge_frame_is_left_out(site, demo_model):
    take = site / "surveys/between/105"
    os.truncate(take / "cam1_000.jpg", HUGE_BYTES)
    done = rigd("locate", "--model", demo_model, "--json", take, preexec_fn=capped)
    (fix,) = json_lines(done.stdout)
    assert "cam1_000.jpg: over the limit of 16 MB" in fix["warnings"]
    assert fix["status"] != "none" and "cam1" not in fix["sensors"]
