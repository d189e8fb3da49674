import json
import os
import resource
import shutil
import signal
import subprocess

import cv2
import numpy as np
import pytest

from rigd.site.site import Site
from rigd.site.take import Take
from rigd.system import atomic
from tests.helpers import DEMO_SITE, RIGD, contents, jpeg_of, rigd, wait_for
from tools.sim.logs import frame_record, log_bytes

CAMERAS = ["cam0", "cam1", "cam2", "cam3"]


def standing_take(folder, spoil=lambda camera, number, pixels: pixels, log=None):
    """Four noisy frame sets of one place."""
    folder.mkdir()
    (folder / "csi.dat").write_bytes(log or log_bytes(200))
    noise = np.random.default_rng(0)
    for camera in CAMERAS:
        pixels = cv2.imread(str(DEMO_SITE / f"surveys/reference/6/{camera}_000.jpg"))
        for number in range(4):
            spoilt = spoil(camera, number, pixels) + noise.normal(0, 1, pixels.shape[:2])[..., None]
            (folder / f"{camera}_{number:03d}.jpg").write_bytes(jpeg_of(spoilt))
    return folder


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return standing_take(tmp_path_factory.mktemp("recorded") / "take")


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    shutil.copy(DEMO_SITE / "site.toml", tmp_path / "site")
    (tmp_path / "site/points.csv").write_text("id,x,y\n1,1,1\n2,2,1\n3,3,1\n")
    return tmp_path / "site"


def arguments(site, replay, *more):
    return ["collect", "--site", site, "--replay", replay, "--packets", 150, "--frames", 4, *more]


def collect(site, replay, *more, **options):
    return rigd(*arguments(site, replay, "--speed", 0, *more), **options)


def test_a_take_holds_the_cameras_own_bytes_and_an_unbroken_run(site, recorded):
    done = collect(site, recorded, "--point", 2)
    assert "good" in done.stdout and "tx4:" in done.stderr and "cam3:" in done.stderr
    take = site / "surveys/reference/2"
    info = json.loads((take / "take.json").read_text())
    own = ("take.json", "times.csv")
    assert {p: c for p, c in contents(take).items() if p.name not in own} == contents(recorded)
    assert (info["role"], info["packets"], len(info["frame_sets"])) == ("reference", 200, 4)


def on(name, change):
    return lambda camera, number, pixels: change(pixels) if camera == name else pixels


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"log": log_bytes(200, senders=3)}, "tx4 silent"),
        ({"log": log_bytes(200, senders=0)}, "connector_log=0x5"),
        ({"log": log_bytes(100)}, "short: 100 of 150 packets"),
        ({"spoil": on("cam1", lambda pixels: pixels / 7)}, "cam1 dark"),
        ({"spoil": on("cam1", lambda pixels: pixels * 0)}, "cam1 black"),
        ({"spoil": on("cam1", lambda p: cv2.GaussianBlur(p, (0, 0), 4))}, "cam1 blurred"),
        ({"spoil": lambda _, number, pixels: np.roll(pixels, 4 * number, 1)}, "the rig moved"),
        ({"spoil": on("cam1", lambda pixels: pixels * 0 + 170)}, None),
        ({"spoil": lambda c, n, p: np.roll(p, 30 * n * (c == "cam1"), 1)}, None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_weak_take_is_kept_with_its_verdict(site, tmp_path, options, verdict):
    done = collect(site, standing_take(tmp_path / "take", **options), "--point", 1)
    problems = Take(site / "surveys/reference/1").info.problems
    assert [verdict in problem and problem in done.stdout for problem in problems] == (
        [True] if verdict else []
    )


def test_a_neighbours_frames_are_not_stored(site, tmp_path):
    log = log_bytes(100) + frame_record(9, b"NEIGHB", b"private") + log_bytes(100, first=100)
    collect(site, standing_take(tmp_path / "take", log=log), "--point", 1)
    assert (site / "surveys/reference/1/csi.dat").read_bytes() == log_bytes(200)


def test_a_take_is_replaced_only_with_redo_and_stays_a_test_take(site, recorded):
    collect(site, recorded, "--point", 1, "--survey", "may", "--test")
    before = contents(site)
    assert "--redo" in collect(site, recorded, "--point", 1, "--survey", "may", code=1).stderr
    assert contents(site) == before
    other = DEMO_SITE / "surveys/reference/1"
    collect(site, other, "--point", 1, "--survey", "may", "--redo", "--frames", 1)
    (take,) = Site.open(site).takes()
    assert (take.role, len(Take(take.path).frame_sets)) == ("test", 1)


def test_nothing_usable_or_a_full_disk_leaves_the_old_take(site, recorded, tmp_path):
    collect(site, recorded, "--point", 1)
    before = contents(site)
    (tmp_path / "dark").mkdir()
    (tmp_path / "dark/cam0_000.jpg").write_bytes(jpeg_of(np.zeros((48, 64))))
    done = collect(site, tmp_path / "dark", "--point", 1, "--redo", code=1)
    assert "nothing usable" in done.stderr and "cam0 black" in done.stderr

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    for more in (["--point", 1, "--redo"], ["--point", 2, "--survey", "new"]):
        assert "can't write" in collect(site, recorded, *more, code=1, preexec_fn=small_disk).stderr
    assert contents(site) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_second_collector_is_told_who_holds_the_take_and_a_stop_loses_nothing(
    site, recorded, stop
):
    collect(site, recorded, "--point", 1)
    take = site / "surveys/reference/1"
    before = contents(take)
    slow = arguments(site, recorded, "--point", 1, "--redo", "--speed", 0.001)
    with subprocess.Popen([RIGD, *map(str, slow)], stderr=subprocess.PIPE, text=True) as first:
        try:
            assert "packets" in first.stderr.readline()
            second = collect(site, recorded, "--point", 1, "--redo", code=1)
            assert f"process {first.pid}" in second.stderr
        finally:
            first.send_signal(stop)
        assert "Traceback" not in first.stderr.read()
    assert contents(take) == before
    assert [t.path for t in Site.open(site).takes()] == [take]
    collect(site, recorded, "--point", 1, "--redo")
    assert list(take.parent.iterdir()) == [take]


def test_a_replacement_cut_short_is_undone_where_folders_cant_be_exchanged(
    site, recorded, monkeypatch
):
    collect(site, recorded, "--point", 1)
    take = site / "surveys/reference/1"
    before = contents(take)
    monkeypatch.setattr(atomic, "_RENAMEAT2", None)
    take.rename(take.with_name(".1.replaced"))
    assert len(Site.open(site).takes()) == 1 and contents(take) == before
    shelf = Site.open(site).shelf(take)
    with shelf.staging() as draft:
        atomic.fill(draft, {"new": b"take"}, take)
        kept = shelf.replace(draft)
    assert [path.name for path in take.parent.rglob("*")] == ["1", "new"]
    # As after a kill just before the last of the three steps.
    kept.rename(take.with_name(".1.replaced"))
    assert len(Site.open(site).takes()) == 1 and contents(kept) == before


def test_the_guide_skips_redoes_quits_and_goes_on_another_day(site, recorded):
    def recorded_points():
        return [take.point.id for take in Site.open(site).takes()]

    first = collect(site, recorded, input="s\nwhat\n\nr\nq\n")
    assert (first.stdout.count("Point 2: good"), recorded_points()) == (2, ["2"])
    second = collect(site, recorded, input="\n\n")
    assert "point 2" not in second.stderr and "No point is missing" in second.stdout
    assert recorded_points() == ["1", "2", "3"]


@pytest.mark.parametrize("more", [["--point", "9"], ["--point", "1", "--survey", "../../x"]])
def test_an_unknown_point_or_a_bad_survey_writes_nothing(site, recorded, tmp_path, more):
    before = contents(tmp_path)
    assert repr(more[-1]) in collect(site, recorded, *more, code=1).stderr
    assert contents(tmp_path) == before


def test_packets_from_a_fifo_are_recorded_and_a_second_reader_is_refused(site, tmp_path):
    (site / "site.toml").write_text('name = "radio only"')
    os.mkfifo(fifo := tmp_path / "csi")
    command = ["collect", "--site", site, "--csi", fifo, "--packets", 100, "--point"]
    with subprocess.Popen([RIGD, *map(str, command), "1"], stderr=subprocess.PIPE) as first:
        first.stderr.readline()
        assert f"process {first.pid}" in rigd(*command, 2, code=1).stderr
        fifo.write_bytes(log_bytes(120))
        assert wait_for(lambda: first.poll() is not None) and first.returncode == 0
    assert log_bytes(120).startswith((site / "surveys/reference/1/csi.dat").read_bytes())
    assert Take(site / "surveys/reference/1").info.packets >= 100


def test_a_whole_log_on_standard_input_is_recorded(site, recorded):
    with (recorded / "csi.dat").open("rb") as log:
        rigd("collect", "--site", site, "--point", 1, "--csi", "-", stdin=log)
    assert (site / "surveys/reference/1/csi.dat").read_bytes() == log_bytes(200)
