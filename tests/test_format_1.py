"""A site and model that version 0.1.0 wrote. They must open in every later version as they are."""

import json
import math

import pytest

from tests.conftest import ROOT
from tests.helpers import json_lines, rigd

SITE = ROOT / "tests" / "format_1"
TAKE, TRUTH = SITE / "surveys/between/104", (5.726, 1.842)


def test_the_site_opens_whole():
    status = json.loads(rigd("status", "--site", SITE, "--json").stdout)
    takes = [(t["point"], t["role"], t["packets"], t["frame_sets"]) for t in status["takes"]]
    marks = [(point, "reference", 120, 1) for point in ("4", "5", "16", "17")]
    assert takes == [("104", "test", 120, 1), *marks]
    assert not any(take["problems"] for take in status["takes"])
    assert status["model"].startswith("trained") and "changed" not in status["model"]


@pytest.mark.parametrize(
    ("method", "status", "within_m"),
    [("auto", "fine", 0.1), *((name, "coarse", 0.9) for name in ("mi-frm", "sc-afn", "lc-dnn"))],
)
def test_the_model_still_locates(method, status, within_m):
    done = rigd("locate", "--site", SITE, "--method", method, "--json", TAKE)
    (fix,) = json_lines(done.stdout)
    assert fix["status"] == status and math.dist((fix["x"], fix["y"]), TRUTH) < within_m


def test_a_collected_take_still_replays():
    take = SITE / "surveys/reference/16"
    done = rigd("serve", "--site", SITE, "--replay", take, "--speed", 0, "--json")
    assert [fix["point"] for fix in json_lines(done.stdout)] == ["16"]
