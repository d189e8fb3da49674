"""The demo, and the manual's programs on the site that it leaves."""

import math
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from tests.helpers import RIGD, contents, examples, json_lines, rigd


def run_demo(folder):
    return rigd("demo", "--keep", folder, "--json", "--speed", 0, timeout=900)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Its folder, and what its first run printed."""
    folder = tmp_path_factory.mktemp("kept") / "demo"
    return folder, run_demo(folder)


def test_it_maps_one_walk_and_follows_another(demo):
    folder, done = demo
    assert "simulated" in done.stderr and "http://127.0.0.1:" in done.stderr
    assert "warning" not in done.stderr
    truth = np.loadtxt(folder / "walks/errand/truth.csv", delimiter=",", skiprows=1)
    fine = [fix for fix in json_lines(done.stdout) if fix["status"] == "fine"]
    errors_m = [math.dist((fix["x"], fix["y"]), truth[fix["frame"], 2:4]) for fix in fine]
    assert len(fine) > 0.9 * len(truth) and np.percentile(errors_m, 90) < 0.05


def test_it_starts_again_from_what_it_kept_and_the_manuals_programs_run_there(demo):
    folder, _ = demo
    programs = [*examples("integrating.md", "python"), *examples("research.md", "python")]
    again = [RIGD, "demo", "--keep", folder, "--loop"]
    with subprocess.Popen(again, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as daemon:
        try:
            for program in programs:
                subprocess.run([sys.executable, "-c", program], cwd=folder, timeout=300, check=True)
        finally:
            daemon.terminate()
        assert b"Training" not in daemon.stderr.read()
    assert len((folder / "mine.csv").read_text().splitlines()) > 6


def test_on_a_terminal_the_maps_address_stays_in_sight(demo):
    command = [RIGD, "demo", "--keep", str(demo[0]), "--no-loop", "--speed", "0"]
    screen, terminal = pty.openpty()
    with subprocess.Popen(command, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how a terminal ends
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    after = shown.partition(b"live map: ")[2]
    assert after.count(b"fine") > 80 and after.count(b"\n") <= 3


def test_its_model_is_said_to_be_of_a_walk(demo):
    assert rigd("status", "--site", demo[0]).stdout.endswith(" on 1 walk\n")


def test_it_leaves_nothing_behind_when_it_is_ended(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([RIGD, "demo"], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as demo:
        next(line for line in demo.stderr if "Training" in line)
        assert contents(tmp_path)
        demo.send_signal(signal.SIGTERM)
        assert demo.wait(120) == 0
    assert not [path for path in contents(tmp_path) if path.parts[0].startswith("rigd")]


def test_it_keeps_out_of_other_folders(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "name a new one" in rigd("demo", "--keep", tmp_path, code=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
