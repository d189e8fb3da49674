"""A walked site, its model, a rig file and a recording, as 0.2.0 wrote them."""

import json
import math

import pytest

from rigd.pipeline.methods import METHODS
from rigd.recorder.fixes import own_fixes
from rigd.site.walk import Walk
from tests.helpers import json_lines, rigd

LOG, TRUTH = "walks/survey/csi.dat", (2.7, 1.9)
pytestmark = pytest.mark.parametrize("site", ["0.2.0"], indirect=True)


def locate(site, recording, *options):
    return json_lines(rigd("locate", site / recording, "--json", *options).stdout)


def is_within(fix, place, distance_m):
    return math.dist((fix["x"], fix["y"]), place) < distance_m


def test_the_site_opens_whole(site):
    status = json.loads(rigd("status", "--site", site, "--json").stdout)
    (take,), (walk,) = status["takes"], status["walks"]
    assert (take["point"], take["packets"], take["frame_sets"]) == ("4", 48, 1)
    assert (walk["stops"], walk["packets"], walk["frame_sets"]) == (["1", "2", "3"], 605, 39)
    assert not take["problems"] + walk["problems"] + status["doubts"]
    assert status["model"].startswith("trained") and "changed" not in status["model"]


def test_every_method_still_answers(site):
    result = json.loads(rigd("evaluate", "--site", site, "--json").stdout)
    figures = {method: result["methods"][method]["overall"] for method in METHODS}
    assert figures["auto"]["fine"] == 1 and figures["auto"]["mean_m"] < 0.05
    assert all(each["mean_m"] < 1.2 for each in figures.values())
    assert result["training"][0]["losses"]


def test_the_walk_is_followed_past_its_stops_with_the_rig_file(site):
    fixes = locate(site, "walks/survey", "--rig", site / "cart.json")
    fine = [fix for fix in fixes if fix["status"] == "fine" and fix["rig"] == "cart"]
    assert len(fine) > 0.8 * len(fixes) and len(fixes) == 39
    for stop in Walk(site / "walks/survey").info.stops.values():
        assert any(is_within(fix, (stop.x, stop.y), 0.05) for fix in fine)


def test_the_walk_is_followed_by_wifi_alone(site):
    done = rigd("serve", "--site", site, "--replay", site / LOG, "--speed", 0, "--json")
    fixes = [fix for fix in json_lines(done.stdout) if fix["status"] == "coarse"]
    assert len(fixes) > 30 and is_within(fixes[-1], (3.4, 3.1), fixes[-1]["radius95_m"])


def test_the_recording_keeps_its_fix_and_replays_to_it(site):
    (recording,) = site.glob("past/*")
    (served,), (replayed,) = own_fixes(Walk(recording)), locate(site, recording)
    assert is_within(served.model_dump(), TRUTH, 0.05) and is_within(replayed, TRUTH, 0.05)
