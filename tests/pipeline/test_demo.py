import math
import signal
import subprocess

import numpy as np

from rigd.commands.demo import DEMO_SITE
from tests.helpers import RIGD, contents, json_lines, rigd


def test_the_demo_maps_one_walk_follows_another_and_starts_again_from_what_it_kept(tmp_path):
    demo = "demo", "--keep", tmp_path / "demo", "--json", "--speed", 0
    done = rigd(*demo)
    assert "simulated" in done.stderr and "http://127.0.0.1:" in done.stderr
    assert "warning" not in done.stderr
    truth = np.loadtxt(DEMO_SITE / "walks/errand/truth.csv", delimiter=",", skiprows=1)
    fine = [fix for fix in json_lines(done.stdout) if fix["status"] == "fine"]
    errors_m = [math.dist((fix["x"], fix["y"]), truth[fix["frame"], 2:4]) for fix in fine]
    assert len(fine) > 0.9 * len(truth) and np.percentile(errors_m, 90) < 0.05

    before = contents(tmp_path)
    again = rigd(*demo)
    assert "Training" not in again.stderr and '"fine"' in again.stdout
    assert contents(tmp_path) == before


def test_the_demo_leaves_nothing_behind_when_it_is_ended(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([RIGD, "demo"], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as demo:
        next(line for line in demo.stderr if line.endswith("...\n"))
        assert contents(tmp_path)
        demo.send_signal(signal.SIGTERM)
        assert demo.wait(60) == 0
    assert not [path for path in contents(tmp_path) if path.parts[0].startswith("rigd")]


def test_the_demo_keeps_out_of_other_folders(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "name a new one" in rigd("demo", "--keep", tmp_path, code=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
