"""`rigd takes`, and a `points.csv` that changes under the takes."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigd.errors import InputError
from rigd.pipeline.survey import load_reference, load_survey
from rigd.site import editing
from rigd.site.site import Site
from tests.helpers import contents, rigd
from tools.sim.logs import log_bytes


def takes(site, *arguments, code=0):
    return rigd("takes", *arguments, "--site", site, code=code)


def held(site):
    """For each take in use, the number of the log that it holds, and its role."""
    logs = {log_bytes(200, first=1000 * n): n for n in range(1, 5)}
    entries = Site.open(site).takes()
    return {t.name: (logs[(t.path / "csi.dat").read_bytes()], t.role) for t in entries}


def write_marks(site, *rows):
    (site / "points.csv").write_text("\n".join(["id,x,y,role,heading_deg", *rows, "4,4,0,test"]))


def test_a_take_is_set_aside_listed_and_restored(small_site):
    before = contents(small_site / "surveys")
    rigd("takes", "--site", small_site, "set-aside", "2", small_site / "surveys/test/4")
    assert list(held(small_site)) == ["reference/1", "reference/3"]
    rows = json.loads(takes(small_site, "--json").stdout)
    assert [(row["take"], row["state"], row["role"], row["x"]) for row in rows[1:]] == [
        ("reference/3", "in use", "reference", 3),
        ("reference/2.1", "set aside", "reference", 2),
        ("test/4.1", "set aside", "test", 4),
    ]
    done = rigd("import", small_site.parent / "manifest.csv", "--site", small_site)
    assert "0 takes imported" in done.stdout
    assert "'9' is none" in takes(small_site, "restore", "reference/2", "9", code=1).stderr
    takes(small_site, "restore", "reference/2", "test/4.1")
    assert contents(small_site / "surveys") == before


def test_a_take_moves_only_to_a_free_point_or_by_a_swap(small_site):
    assert "has a take already" in takes(small_site, "move", "1", "2", code=1).stderr
    takes(small_site, "move", "1", "2", "--swap")
    (small_site / "surveys/test/4/take.json").unlink()  # a test take by its point alone
    takes(small_site, "move", "test/4", "may/3")
    assert held(small_site) == {
        "may/3": (4, "test"),
        "reference/1": (2, "reference"),
        "reference/2": (1, "reference"),
        "reference/3": (3, "reference"),
    }
    assert not Site.open(small_site).misplaced()
    assert "may mean any of" in takes(small_site, "set-aside", "3", code=1).stderr


def test_a_role_changes_without_touching_an_archive(small_site, tmp_path):
    archive = (small_site / "surveys/reference/1").rename(tmp_path / "archive")
    (small_site / "surveys/reference/1").symlink_to(archive)
    before = contents(archive)
    takes(small_site, "role", "1", "2", "test")
    assert [role for _, role in held(small_site).values()] == ["test", "test", "reference", "test"]
    assert contents(archive) == before
    assert "is a test point" in takes(small_site, "role", "4", "reference", code=1).stderr


@pytest.mark.parametrize("row", ["2,2.5,0", "2,2,0,,90"])
def test_a_corrected_table_is_named_and_settled(small_site, row):
    write_marks(small_site, "1,1,0", row, "3,3.001,0")
    for verb, code in (("status", 0), ("train", 1)):
        done = rigd(verb, "--site", small_site, code=code)
        said = done.stdout + done.stderr
        assert "reference/2" in said and "reference/3" not in said and "--trust table" in said
    takes(small_site, "settle", "--trust", "table")
    assert len(load_survey(Site.open(small_site)).visits) == 3


def test_renumbered_points_are_named_and_their_takes_follow(small_site):
    write_marks(small_site, "2,1,0", "3,2,0", "door,3,0")
    assert "--trust takes" in rigd("train", "--site", small_site, code=1).stderr
    takes(small_site, "settle", "--trust", "takes")
    assert {name: log for name, (log, _) in held(small_site).items()} == {
        **{"reference/2": 1, "reference/3": 2, "reference/door": 3, "test/4": 4}
    }


@settings(max_examples=15)
@given(st.permutations("123567"))
def test_takes_follow_any_renumbering(small_site, tmp_path, ids):
    site = shutil.copytree(small_site, Path(tempfile.mkdtemp(dir=tmp_path), "site"))
    write_marks(site, *(f"{name},{x},0" for x, name in enumerate(ids[:3], 1)))
    opened = Site.open(site)
    list(editing.trust_takes(opened, opened.misplaced()))
    assert [held(site)[f"reference/{name}"][0] for name in ids[:3]] == [1, 2, 3]
    assert len(opened.takes("reference")) == 3


def test_walks_are_managed_and_their_stops_follow_a_renumbering(small_site):
    (walk := small_site / "walks/round").mkdir(parents=True)
    (walk / "csi.dat").write_bytes(log_bytes(50))
    (walk / "stops.csv").write_text("time_s,point\n0.01,1\n0.05,2\n")
    (walk / "take.json").write_text('{"stops": {"1": [1, 0, 0], "2": [2, 0, 0]}}')
    write_marks(small_site, "2,1,0", "1,2,0", "3,3,0")
    with pytest.raises(InputError, match="stop '1' of walks/round"):
        Site.open(small_site).walks("reference")
    takes(small_site, "settle", "--trust", "takes")
    assert (walk / "stops.csv").read_text() == "time_s,point\n0.01,2\n0.05,1\n"
    takes(small_site, "role", "round", "test")
    takes(small_site, "set-aside", "walks/round")
    assert not Site.open(small_site).walks()
    takes(small_site, "restore", "walks/round")
    assert [walk.name for walk in Site.open(small_site).walks("test")] == ["round"]


def test_visits_are_ordered_by_when_they_were_recorded(small_site):
    dates = {
        "april": "2031-04-01T12:00+02:00",
        "zed": "2031-04-01T11:00+00:00",
        "old": "2001-01-01",
    }
    for survey, started in dates.items():
        take = shutil.copytree(
            small_site / "surveys/reference/1", small_site / f"surveys/{survey}/1"
        )
        (take / "take.json").write_text(json.dumps({"started": started}))
    days = [visit.day for visit in load_survey(Site.open(small_site)).visits if visit.mark == 0]
    assert days == ["old", "reference", "april", "zed"]
    assert "is the same recording as" in rigd("status", "--site", small_site).stdout
    site = Site.open(small_site)
    (warning,) = load_reference(site, site.takes("reference")).warnings()
    assert "is the same recording as" in warning
