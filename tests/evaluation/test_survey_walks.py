"""What is shown and exported of a walk that a model was trained on."""

import json
from dataclasses import replace

import numpy as np
import pytest

from rigd import Model, export_arrays
from rigd.daemon.plan import Request, read_plan
from rigd.export.tum import survey_poses
from rigd.outputs.web.scene import Scene
from rigd.pipeline.model_store import TrainedWalk, read_model
from rigd.pipeline.walked_floor import surveyed_floor
from rigd.site.site import Site
from rigd.site.walk import Walk
from tests.helpers import rigd


@pytest.fixture
def walked(site, demo_model):
    """The site's walk as its survey, and a model whose path for it breaks off and turns round."""
    walk = Walk(site / "walks/errand")
    (walk.path / "truth.csv").unlink()
    times_s = list(walk.set_times_s.values())
    (walk.path / "stops.csv").write_text(f"time_s,point\n{times_s[0]},1\n{times_s[4]},2\n")
    piece = (times_s[0], 1, 2, 170), (times_s[4], 5, 2, -170)
    trained = TrainedWalk(
        name="errand",
        fingerprint=walk.fingerprint(),
        pieces=[piece],
        stops=["1"],
        rejected_stops=["2"],
    )
    stored = read_model(demo_model)
    manifest = stored.manifest.model_copy(update={"walks": (trained,), "takes": ()})
    (site / "model").mkdir()
    for name, content in replace(stored, manifest=manifest).with_manifest().items():
        (site / "model" / name).write_bytes(content)
    return site


def test_status_draws_the_path_once_there_is_a_model(walked, tmp_path):
    rigd("status", "--site", walked, "--plot", plot := tmp_path / "plot.svg")
    for words in ("walk errand", "stops: 1", "contradict the walk: 1", "not covered"):
        assert words in plot.read_text()
    assert "missing" not in plot.read_text()
    (untrained,) = surveyed_floor(Site.open(walked), tmp_path / "none").walks
    assert (untrained.pieces, untrained.stops) == ((), ["1", "2"])


def test_the_live_map_gets_the_path_its_stops_and_the_gaps(walked):
    plan = read_plan(Request(walked, walked / "model"))
    plan.model_file.close()
    scene = json.loads(Scene.of(plan.floor).json)
    assert scene["walks"][0]["pieces"] == [[[1, 2], [5, 2]]]
    states = {mark["id"]: mark["state"] for mark in scene["marks"]}
    assert [states[mark] for mark in "123"] == ["stop", "rejected", "on-the-way"]
    assert 0.1 < scene["covered"] < 0.2 and scene["uncovered"]


def test_the_path_labels_the_frame_sets_that_it_holds(walked):
    poses = np.array(survey_poses(Model.load(walked / "model"), Walk(walked / "walks/errand")))
    assert poses[:, 1] == pytest.approx([1, 2, 3, 4, 5], abs=0.01)
    assert poses[:, 3] % 360 == pytest.approx([170, 175, 180, 185, 190], abs=0.1)
    arrays = export_arrays(walked, image_width=0)
    assert arrays["xy"] == pytest.approx(poses[:, 1:3])
    assert set(arrays["role"]) == {"reference"}


def test_a_walk_that_training_has_seen_is_no_test(walked):
    (walked / "walks/errand/take.json").write_text('{"role": "test"}')
    assert "train again" in rigd("evaluate", "--site", walked, code=1).stderr
