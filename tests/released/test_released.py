"""Sites and models as released versions wrote them. Every later one must open them as they are."""

import json
import math

import pytest

from rigd.pipeline.methods import METHODS
from tests.helpers import json_lines, rigd

TAKE, TRUTH = "surveys/between/104", (5.726, 1.842)
PACKETS = {"map_1": (120, 120, 120, 120), "map_2": (119, 119, 119, 120)}
pytestmark = pytest.mark.parametrize("site", PACKETS, indirect=True)


def test_the_site_opens_whole(site):
    status = json.loads(rigd("status", "--site", site, "--json").stdout)
    takes = [(t["point"], t["role"], t["packets"], t["frame_sets"]) for t in status["takes"]]
    counts = zip(("4", "5", "16", "17"), PACKETS[site.name], strict=True)
    marks = [(point, "reference", packets, 1) for point, packets in counts]
    assert sorted(takes) == sorted([("104", "test", 120, 1), *marks])
    assert not any(take["problems"] for take in status["takes"])
    assert status["model"].startswith("trained") and "changed" not in status["model"]


@pytest.mark.parametrize(
    ("method", "status", "within_m"),
    [("auto", "fine", 0.1), *((name, "coarse", 0.9) for name in METHODS[1:])],
)
def test_the_model_still_locates(site, method, status, within_m):
    done = rigd("locate", "--site", site, "--method", method, "--json", site / TAKE)
    (fix,) = json_lines(done.stdout)
    assert fix["status"] == status and math.dist((fix["x"], fix["y"]), TRUTH) < within_m


def test_a_collected_take_still_replays(site):
    take = site / "surveys/reference/16"
    done = rigd("serve", "--site", site, "--replay", take, "--speed", 0, "--json")
    assert [fix["point"] for fix in json_lines(done.stdout)] == ["16"]
