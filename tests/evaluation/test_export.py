"""Trajectories and arrays, as other tools read them."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.evaluation.conftest import FRAMES
from tests.helpers import rigd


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
