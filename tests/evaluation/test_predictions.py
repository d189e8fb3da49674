"""Someone else's positions, scored beside rigd's."""

import json
import runpy
import shutil

import pytest

from rigd.errors import InputError
from rigd.evaluation.predictions import read_guests
from rigd.site.site import Site
from tests.helpers import DEMO_SITE, rigd
from tests.test_manual import examples

ASKED = [("later", "007"), ("later", "8"), ("monday", "8"), ("walks/errand", "7")]


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "mine.csv").write_text(text, encoding)
    return read_guests([path], ASKED, [("reference", "1"), ("reference", "007")])


@pytest.mark.parametrize(
    "text",
    [
        "take,x,y\nlater/007,1.5,-2\nmonday/8,,\n",
        "take,x,y\nC:\\site\\surveys\\later\\007\\,1.5,-2\n/site/surveys/monday/8/,NaN,nan\n",
        "My results\r\n\r\nSurvey;Point;X;Y\r\nLater;7;1,5;-2\r\nmonday;8;#N/A;#N/A\r\n",
        ",survey,id,x,y\n0,,7.0,1.5,-2.0\n1,monday,8.0,NA,NA\n2,reference,1,0,0\n",
        "survey\tpoint\tx\ty\nlater\t7.000e+00\t1.5e+00\t-2e0\nmonday\t8\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    (guest,) = read(tmp_path, text, encoding)
    places = {key: estimate.xy for key, estimate in guest.estimates.items()}
    assert (guest.name, places) == ("mine", {("later", "007"): (1.5, -2), ("monday", "8"): None})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("point,x,y\n8,1,2", "line 2: '8' may be later/8 or monday/8"),
        ("take,x,y\nlater/9,1,2", "line 2: the site has no take 'later/9'"),
        ("take,x,y\nlater/8,1,2\nlater/8.0,1,3", "line 3: later/8 was already predicted on line 2"),
        ("take,x,y\nlater/8,1,", "both x and y"),
        ("take,x,y\nlater/8,inf,1", "line 2: x"),
        ("x,y\n1,2", "no column 'take'"),
        ("take,x,y,pred_x,pred_y\nlater/8,1,2,3,4", "is the prediction in 'pred_x'"),
        ("take,x,y\nreference/1,1,2", "no row is about a take that is scored"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_predictions_are_scored_on_the_same_takes_as_rigds_own(demo_model, tmp_path):
    _, *takes = Site.open(DEMO_SITE).takes("test")
    rows = [f"{t.point.id},{t.point.x + 0.3},{t.point.y - 0.4},0.6" for t in takes]
    (mine := tmp_path / "mine.csv").write_text("\n".join(["point,x,y,radius95_m", *rows]))
    evaluate = "evaluate", "--site", DEMO_SITE, "--model", demo_model, "--method", "lc-dnn"
    rigd(*evaluate, "--csv", own := tmp_path / "own.csv")
    done = rigd(*evaluate, "--json", "--predictions", mine, "--predictions", own)
    figures = {name: each["overall"] for name, each in json.loads(done.stdout)["methods"].items()}
    assert figures["lc-dnn (own.csv)"] == figures["lc-dnn"]
    scored = [figures["mine"][key] for key in ("takes", "answered", "mean_m", "inside_radius")]
    assert scored == pytest.approx([6, 5 / 6, 0.5, 1], abs=1e-4)
    assert "not overwriting" in rigd(*evaluate, "--predictions", own, "--csv", own, code=1).stderr


def test_the_manuals_example_writes_predictions_for_every_test_take(
    demo_model, tmp_path, monkeypatch
):
    monkeypatch.chdir(site := shutil.copytree(DEMO_SITE, tmp_path / "site"))
    (site / "model").symlink_to(demo_model)
    (script := tmp_path / "example.py").write_text(*examples("research.md", "python"))
    runpy.run_path(str(script))
    tests = [(take.survey, take.point.id) for take in Site.open(site).takes("test")]
    (guest,) = read_guests([site / "mine.csv"], tests, [])
    assert all(guest.estimate(take).xy for take in tests)
