"""Test walks, scored by the installed command."""

import json
import math
import shlex

import numpy as np
import pytest

from rigd.site.truth import read_truth
from rigd.site.walk import Walk
from tests.evaluation.conftest import FRAMES
from tests.helpers import json_lines, rigd


def evaluate(site, model, *more):
    done = rigd("evaluate", "--site", site, "--model", model, "--method", "auto", "--json", *more)
    return json.loads(done.stdout)


def test_a_walk_is_scored_on_the_fixes_that_locate_gives(site, demo_model, tmp_path):
    walk = site / "walks/errand"
    fixes = json_lines(rigd("locate", walk, "--model", demo_model, "--json").stdout)
    truth = read_truth(Walk(walk))
    errors = [math.hypot(f["x"] - truth[f["frame"]].x, f["y"] - truth[f["frame"]].y) for f in fixes]
    result = evaluate(site, demo_model, "--plots", tmp_path / "plots")
    figures = result["methods"]["auto"]["walks"]["errand"]
    assert (figures["takes"], figures["misleading"]) == (FRAMES, 0)
    assert figures["mean_m"] == pytest.approx(np.mean(errors), abs=1e-4)
    assert figures == result["methods"]["auto"]["overall"]
    assert result["walks"]["errand"]["worst_stretch"]["frame"] == fixes[np.argmax(errors)]["frame"]
    assert "worst stretch" in (tmp_path / "plots/walk-1.svg").read_text()


def test_the_command_that_it_offers_explains_the_worst_fix_with_the_same_model(site, demo_model):
    said = rigd("evaluate", "--site", site, "--model", demo_model, "--method", "auto").stdout
    _, *offered = shlex.split(next(line for line in said.splitlines() if "--frame" in line))
    assert "It is fine" in rigd(*offered).stdout


def test_a_walk_without_truth_is_scored_at_its_stops(site, demo_model, tmp_path):
    walk = site / "walks/errand"
    pose = read_truth(Walk(walk))[8]
    (walk / "truth.csv").unlink()
    (walk / "take.json").write_text('{"role": "test"}')
    (walk / "stops.csv").write_text(f"time_s,point\n{pose.t + 0.03},door\n")
    with (site / "points.csv").open("a") as points:
        points.write(f"door,{pose.x + 0.3},{pose.y + 0.4},test,123\n")
    result = evaluate(site, demo_model, "--plots", tmp_path / "plots")
    figures = result["methods"]["auto"]["walks"]["errand"]
    assert result["walks"]["errand"]["scored_by"] == "stops.csv"
    assert (figures["takes"], figures["median_heading_error_deg"]) == (1, None)
    assert figures["mean_m"] == pytest.approx(0.5, abs=0.05)


def test_a_truth_in_centimetres_is_not_held_against_the_fixes(site):
    (site / "walks/errand/truth.csv").write_text(
        "frame,t,x,y,heading_deg\n0,0,160,220,0\n9,2,310,220,0"
    )
    assert "centimetres" in rigd("evaluate", "--site", site, code=1).stderr


def test_a_walk_without_frames_is_matched_to_its_truth_by_time(site, demo_model):
    for file in (*site.glob("walks/errand/*.jpg"), site / "walks/errand/times.csv"):
        file.unlink()
    figures = evaluate(site, demo_model)["methods"]["auto"]["overall"]
    assert (figures["takes"], figures["answered"], figures["fine"]) == (FRAMES, 1, 0)
