"""Past a limit rigd refuses at once: each case runs with little memory and processor time."""

import os
import resource
import shutil

import pytest

from tests.helpers import DEMO_SITE, json_lines, rigd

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
