import csv
import io
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

from rigd.evaluation.plots.errors import distribution_plots
from rigd.evaluation.plots.places import floor_plots
from rigd.evaluation.printing import as_json
from rigd.evaluation.report import report_html
from rigd.evaluation.saving import errors_csv, save_plots
from rigd.evaluation.tables import verdict
from rigd.plots.figure import PAGE_IN, PHONE_IN, house_style
from tests.helpers import wait_for
from tests.outputs.chromium import emulate, screenshot
from tests.outputs.samples import AWKWARD, MARKUP, OFFICE, evaluation

SURVEYS = ("_$\\x$ <b>", "-2+3;=4")
ODD = evaluation(AWKWARD, {"mi-frm": 0.4, "sc-afn": None, "wknn": 0}, SURVEYS)
TABLES = """return Object.fromEntries([...document.querySelectorAll("table")].map((table) => [
  table.parentElement.previousElementSibling.textContent,
  [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent))]))"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(report_html(ODD))
    return path.as_uri()


def test_the_figures_equal_the_json_and_names_stay_text(browser, report):
    browser.get(report)
    assert browser.title == f"Evaluation of {MARKUP}"
    assert not browser.find_elements("css selector", "b, script, img[onerror]")
    tables = browser.execute_script(TABLES)
    figures = as_json(ODD)["methods"]["mi-frm"]
    titled = {f"Survey {name}: 3 takes": each for name, each in figures["surveys"].items()}
    for title, expected in (titled | {"All surveys: 6 takes": figures["overall"]}).items():
        row = dict(zip(*tables[title][:2], strict=True))
        for name in ("mean", "std", "median", "p90", "worst"):
            assert row[f"{name} m"] == f"{expected[f'{name}_m']:.3f}"
    worst = [float(row[1]) for row in tables["mi-frm"][1:]]
    assert worst == sorted(worst, reverse=True)
    assert worst[0] == pytest.approx(figures["overall"]["worst_m"], abs=0.001)
    assert tables["sc-afn (6 without a position)"][1][-1] == "nothing usable"


def test_plots_show_and_everything_saves_from_the_page(browser, report, tmp_path):
    saving = {"behavior": "allow", "downloadPath": str(tmp_path)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    browser.get(report)
    widths = browser.execute_script("return [...document.images].map((i) => i.naturalWidth)")
    assert len(widths) == 6
    assert all(widths)
    script = "return [...document.querySelectorAll('[src], [href]')].map((e) => e.src ?? e.href)"
    assert all(address.startswith("data:") for address in browser.execute_script(script))
    starts = {"errors.csv": errors_csv(ODD).encode(), "radius.pdf": b"%PDF", "radius.svg": b"<?xml"}
    for name, start in starts.items():
        browser.find_element("css selector", f"[download='{name}']").click()
        wait_for(lambda: (tmp_path / name).exists() and (tmp_path / name).stat().st_size)  # noqa: B023
        assert (tmp_path / name).read_bytes().startswith(start)


def test_the_report_says_which_method_is_best_and_what_each_is(browser, report):
    browser.get(report)
    said = browser.find_element("css selector", ".verdict").text
    assert said.startswith("wknn is best") and "auto, which rigd serve runs" in said
    assert browser.find_element("css selector", ".best th").text == "wknn"
    assert "nearest neighbours" in browser.find_elements("css selector", "dd")[2].text


def test_a_method_does_not_win_by_answering_only_the_easy_takes():
    steady = evaluation(OFFICE, {"auto": 0.5}, ["a", "b"]).outcomes
    picky = [
        evaluation(OFFICE, {"wknn": s}, [name]).outcomes for name, s in (("a", 0), ("b", None))
    ]
    said = verdict(replace(ODD, outcomes=[*steady, *picky[0], *picky[1]]))
    assert said.startswith("auto is best") and said.endswith("It is what rigd serve runs.")


def test_on_a_dark_phone_rows_keep_their_names_and_plots_are_dark_and_legible(browser, report):
    emulate(browser, 390, 844, "dark")
    browser.get(report)
    assert browser.execute_script("return document.documentElement.scrollWidth") == 390
    assert browser.find_element("css selector", ".swipe").is_displayed()
    script = """const table = document.querySelector(".scroll"); table.scrollLeft = 999;
        return [table.scrollLeft, table.querySelector("tbody th").getBoundingClientRect().left]"""
    swiped, name_left = browser.execute_script(script)
    assert swiped > 300 and 0 < name_left < 20
    scales = browser.execute_script(
        "return [...document.images].map((i) => i.width/i.naturalWidth)"
    )
    assert min(scales) * 7 * 96 / 72 > 10  # the smallest text has 7 points
    browser.execute_script("document.images[0].scrollIntoView()")
    assert np.median(screenshot(browser)[:200]) < 0.15


@pytest.mark.parametrize("width_in", [PAGE_IN, PHONE_IN])
def test_the_floor_names_the_rooms_and_the_take_that_was_not_fine(width_in):
    outcomes = evaluation(OFFICE, {"auto": 0.01}, ["a"]).outcomes
    fine = [replace(o, fix=o.fix.model_copy(update={"status": "fine"})) for o in outcomes[1:]]
    with house_style():
        plot = next(floor_plots(replace(ODD, floor=OFFICE, outcomes=[outcomes[0], *fine])))
        (figure := plot.draw(width_in)).draw_without_rendering()
    axes = figure.axes[0]
    shown = {text.get_text(): text.get_window_extent() for text in axes.texts if text.get_visible()}
    assert {"a/1", "laboratory", "corridor", "tx4"} <= shown.keys()
    assert not any(one.overlaps(other) for one, other in combinations(shown.values(), 2))
    assert len(np.unique(axes.collections[0].get_facecolors(), axis=0)) > 10
    legend = [text.get_text() for text in figure.legends[0].texts]
    assert legend == ["transmitter", "truth", "way to the fix", "not fine"]


def test_the_csv_gives_the_same_mean_and_holds_no_formula():
    rows = list(csv.DictReader(io.StringIO(errors_csv(ODD))))
    assert len(rows) == len(ODD.outcomes)
    errors = [float(row["error_m"]) for row in rows if row["method"] == "mi-frm"]
    assert np.mean(errors) == pytest.approx(ODD.figures("mi-frm").mean_m, abs=1e-4)
    assert {row["error_m"] for row in rows if row["method"] == "sc-afn"} == {""}
    assert {row["point"] for row in rows} == {"'=1+1", "__proto__", "实验室"}
    assert {row["survey"] for row in rows} == {SURVEYS[0], "'-2+3;'=4"}


def test_a_negative_number_stays_a_number():
    outcome = replace(ODD.outcomes[0], truth=replace(ODD.outcomes[0].truth, x=-1.5))
    assert ",-1.5," in errors_csv(replace(ODD, outcomes=[outcome]))


def test_the_cdf_counts_a_take_without_a_position_as_beyond_every_distance():
    placed, lost = (evaluation(OFFICE, {"auto": spread}, ["a"]).outcomes for spread in (0.5, None))
    with house_style():
        figure = next(distribution_plots(replace(ODD, outcomes=[*placed, *lost]))).draw(PAGE_IN)
    distances, shares = figure.axes[0].lines[0].get_data()
    assert list(distances[1:-1]) == sorted(outcome.error_m for outcome in placed)
    assert (shares[0], shares[-1]) == (0, 0.5)


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_plots_are_vector_files_even_where_nothing_was_placed(tmp_path):
    save_plots(evaluation(OFFICE, {"lc-dnn": None}, ["only"]), tmp_path / "new")
    files = {path.name: path.read_bytes() for path in (tmp_path / "new").iterdir()}
    assert files.keys() == {
        f"{name}.{suffix}" for name in ("error-cdf", "errors-on-floor") for suffix in ("svg", "pdf")
    }
    assert ElementTree.fromstring(files["error-cdf.svg"]).tag.endswith("svg")
    assert b"<image" not in files["errors-on-floor.svg"]
    assert b"/Type3" not in files["error-cdf.pdf"]
