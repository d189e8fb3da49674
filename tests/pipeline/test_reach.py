"""The accuracy that rigd promises, through the installed command, on the shared recordings."""

import json

import pytest

from tests.helpers import json_lines, rigd

SURVEYS = ("revisit", "between", "later")
MEAN_ERROR_LIMITS_M = {
    "auto": (0.015, 0.015, 0.015),
    "coarse": (0.10, 0.32, 0.60),
    "mi-frm": (0.35, 0.80, 1.10),
    "sc-afn": (0.35, 0.90, 1.80),
    "lc-dnn": (1.40, 1.60, 1.70),
    "belief-product": (0.35, 0.80, 1.10),
    "view-match": (0.35, 1.00, 2.00),
    "csi-match": (1.40, 1.60, 1.70),
}


def evaluate(*where):
    return json.loads(rigd("evaluate", *where, "--json").stdout)["methods"]


@pytest.fixture(scope="module")
def office_model(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("office") / "model"
    rigd("train", "--site", shared_data / "office", "--out", folder, timeout=900)
    return folder


@pytest.fixture(scope="module")
def office(shared_data, office_model):
    methods = evaluate("--site", shared_data / "office", "--model", office_model)
    return {method: figures["surveys"] for method, figures in methods.items()}


@pytest.mark.parametrize("method", MEAN_ERROR_LIMITS_M)
def test_each_method_keeps_its_limits_on_the_office(office, method):
    for survey, limit_m in zip(SURVEYS, MEAN_ERROR_LIMITS_M[method], strict=True):
        figures = office[method][survey]
        assert figures["answered"] == 1
        assert figures["mean_m"] <= limit_m, survey
        assert figures["inside_radius"] >= 0.85, survey
        assert figures["median_radius_m"] < (5 if method in ("lc-dnn", "csi-match") else 3), survey


def test_fine_fixes_are_the_rule_and_never_far_off(office):
    for figures in office["auto"].values():
        assert figures["fine"] >= 0.95 and figures["worst_m"] <= 0.1
        assert figures["median_radius_m"] < 0.06 and figures["median_heading_error_deg"] <= 0.5


@pytest.mark.parametrize("survey", ["between", "later"])
def test_off_the_marks_the_fusion_beats_each_sensor_alone(office, survey):
    alone_m = min(office[method][survey]["mean_m"] for method in ("view-match", "csi-match"))
    assert office["belief-product"][survey]["mean_m"] < alone_m


def test_after_things_have_moved_mi_frm_beats_its_parts_and_mds_knn(office):
    others_m = (office[method]["later"]["mean_m"] for method in ("sc-afn", "lc-dnn", "mds-knn"))
    assert office["mi-frm"]["later"]["mean_m"] < min(others_m)


def test_real_logs_go_from_import_to_live_fixes(shared_data, tmp_path):
    rigd("import", shared_data / "polyu/manifest.csv", "--site", tmp_path)
    rigd("train", "--site", tmp_path, timeout=900)
    figures = evaluate("--site", tmp_path)["auto"]["overall"]
    # Better than the nearest neighbour on scaled amplitudes.
    assert figures["right_mark"] > 0.736 and figures["mean_m"] < 0.127
    assert figures["inside_radius"] >= 0.85
    log = shared_data / "polyu/d10_p03_l07.dat"
    done = rigd("serve", "--site", tmp_path, "--replay", log, "--speed", 0, "--json")
    points = [fix["point"] for fix in json_lines(done.stdout)]
    assert points.count("l07") > len(points) / 2 > 100
