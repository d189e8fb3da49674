"""Trajectories and arrays, as other tools read them."""

import shutil

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rigd import Model, export_arrays, read_log
from rigd.errors import InputError
from rigd.site.take import Take
from tests.evaluation.conftest import FRAMES
from tests.helpers import DEMO_SITE, rigd


def test_fixes_and_truth_export_as_trajectories_that_agree(site, demo_model, tmp_path):
    export = "export", site / "walks/errand", "--model", demo_model, "--out"
    rigd(*export, tmp_path / "fixes.tum")
    rigd(*export, tmp_path / "truth.txt", "--poses", "truth")
    fixes, truth = (np.loadtxt(tmp_path / name) for name in ("fixes.tum", "truth.txt"))
    table = np.loadtxt(site / "walks/errand/truth.csv", delimiter=",", skiprows=1)
    assert truth.shape == (FRAMES, 8)
    assert truth[:, :3] == pytest.approx(table[:, 1:4], abs=1e-4)
    turns = Rotation.from_quat(truth[:, 4:]).as_euler("xyz", degrees=True)
    assert turns == pytest.approx(np.outer(table[:, 4], (0, 0, 1)), abs=1e-3)
    assert fixes[:, 0] == pytest.approx(truth[:, 0], abs=1e-4)
    assert fixes == pytest.approx(truth, abs=0.1)


def test_no_heading_is_made_up_unasked(site, demo_model, tmp_path):
    out = tmp_path / "wifi.tum"
    export = "export", site / "walks/errand", "--model", demo_model, "--method", "lc-dnn"
    assert "--all-positions" in rigd(*export, "--out", out, code=1).stderr
    assert not out.exists()
    rigd(*export, "--out", out, "--all-positions")
    assert len(np.loadtxt(out)) == FRAMES


def test_arrays_hold_each_samples_readings_features_and_labels(site, demo_model, tmp_path):
    for take in ("reference/3", "between/102"):
        shutil.copytree(DEMO_SITE / "surveys" / take, site / "surveys" / take)
    for frame in site.glob("surveys/reference/3/cam[01]_000.jpg"):
        shutil.copy(frame, frame.with_name(frame.name.replace("000", "001")))
    (site / "surveys/reference/4").mkdir()
    shutil.copy(DEMO_SITE / "surveys/reference/4/csi.dat", site / "surveys/reference/4")
    rigd("export", "--site", site, "--model", demo_model, "--out", out := tmp_path / "a.npz")
    assert out.stat().st_mode & 0o077 == 0  # it holds pictures
    arrays, model = np.load(out), Model.load(demo_model)
    takes = ["reference/3", "reference/3", "reference/4", "between/102", "walks/errand/0"]
    assert arrays["take"][:5].tolist() == takes
    assert arrays["role"].tolist() == ["reference"] * 3 + ["test"] * (1 + FRAMES)
    assert arrays["marks"][arrays["mark"][:3]].tolist() == ["3", "3", "4"]
    assert arrays["xy"][0].tolist() == [4, 1.6]
    assert arrays["images"].shape[:2] == (4 + FRAMES, 4) and arrays["images"].shape[3:] == (160, 3)
    assert arrays["has_image"][:3].sum(axis=1).tolist() == [4, 2, 0]
    assert (arrays["images"].any(axis=(2, 3, 4)) == arrays["has_image"]).all()
    packets = read_log(site / "surveys/reference/3/csi.dat")
    own = packets[model.manifest.radio.transmitter_of(packets) >= 0]
    assert np.array_equal(arrays["csi"][arrays["csi_sample"] < 2], own.csi())
    seen = model.read_take(Take(site / "surveys/between/102")).observation
    for method, name in (("lc-dnn", "lc_dnn_feature"), ("mi-frm", "fingerprint")):
        assert np.allclose(arrays[name][3], model.coarse.networks.answer(method, seen).feature)
    assert np.isnan(arrays["fingerprint"][2]).all() and np.isfinite(arrays["lc_dnn_feature"]).all()
    in_python = export_arrays(site, model, image_width=0)
    assert {*arrays} - {*in_python} == {"images"}
    assert np.array_equal(in_python["sc_afn_feature"], arrays["sc_afn_feature"], equal_nan=True)


def test_arrays_beyond_the_limit_are_refused(demo_model, monkeypatch):
    monkeypatch.setattr("rigd.export.arrays.MAX_BYTES", 10**5)
    with pytest.raises(InputError, match=r"over the limit.*after 1 samples"):
        export_arrays(DEMO_SITE, Model.load(demo_model))
