"""`rigd collect --walk`"""

import json
import os
import pty
import resource
import select
import shutil
import signal
import subprocess
import termios
from contextlib import closing

import numpy as np
import pytest

from rigd.capture.source import Source, open_replay
from rigd.collect.walking.lookout import Lookout
from rigd.collect.walking.naming import StopBook
from rigd.collect.walking.review import review
from rigd.collect.walking.session import collect_walk
from rigd.drivers.live import LiveRig
from rigd.site.site import Site
from rigd.site.walk import Walk
from rigd.system.keyboard import Keyboard
from tests.helpers import RIGD, contents, rigd, wait_for
from tests.walks.conftest import CAMERAS, turning_walk
from tools.sim.devices import Webcam, plug_in
from tools.sim.logs import log_bytes


def arguments(site, replay, *more):
    return ["collect", "--site", site, "--walk", "w", "--replay", replay, *more]


def collect(site, replay, *more, typed="1\n2\n4\n", **options):
    return rigd(*arguments(site, replay, "--speed", 0, *more), input=typed, **options)


def stops_of(site):
    return [stop.point for stop in Walk(site / "walks/w").stops("1234")]


def test_a_walk_holds_what_was_sensed_and_the_stops_and_is_private(site, played):
    assert "Walk w: good" in collect(site, played).stdout
    walk = site / "walks/w"
    assert contents(played).items() < contents(walk).items() and stops_of(site) == ["1", "2", "4"]
    assert Walk(walk).info.stops["4"] == (3, 4, 0) and Walk(walk).role == "reference"
    assert not any(path.stat().st_mode & 0o077 for path in (walk, *walk.iterdir()))
    assert review(Site.open(site), Walk(walk)).problems == []


def test_a_rehearsal_says_where_its_recording_stops(site, played):
    stopped = shutil.copytree(played, site.with_name("stopped"))
    (stopped / "stops.csv").write_text("time_s,point\n3,4\n")
    assert "stops on point 4: name it now" in collect(site, stopped, typed="").stderr


@pytest.mark.parametrize("more, is_told", [((), True), (("--test",), False)])
def test_a_surveyor_is_told_before_the_walk_gets_too_long_to_map(site, played, more, is_told):
    long = shutil.copytree(played, site.with_name("long"))
    for camera in CAMERAS:
        shutil.copy(long / f"{camera}_000.jpg", long / f"{camera}_999.jpg")
        with (long / "times.csv").open("a") as times:
            times.write(f"{camera}_999.jpg,1510\n")
    assert ("nearly too long to map" in collect(site, long, *more).stderr) == is_told


def test_status_lists_walks_and_what_is_wrong_with_them(site, played):
    for name in ("row", "spoilt"):
        shutil.copytree(played, site / "walks" / name)
    (site / "walks/row/stops.csv").write_text("time_s,point\n1,1\n2,2\n3,3\n3.5,5\n")
    (site / "walks/row/cam0_007.jpg").write_bytes(b"\xff\xd8")
    (site / "walks/spoilt/times.csv").write_text("file,when\n")
    lines = rigd("status", "--site", site).stdout.splitlines()
    assert ["row", "reference", "4", "3", "400", "29"] in map(str.split, lines)
    assert [line.removeprefix("weak: walks/") for line in lines if "weak: " in line] == [
        "row: the stops are all in a row: add one well off their line",
        "row: 1 frames are damaged, and left out",
        "row: stops.csv, line 5: left out, as points.csv has no id '5'",
        "spoilt: times.csv, line 1: no header with the column 'time_s'; it has 'file', 'when'",
    ]
    assert lines[0].endswith("surveyed by walking") and not any("missing" in line for line in lines)


def test_no_walk_is_overwritten_nor_replaced_by_a_clearly_worse_one(site, played):
    collect(site, played, "--test")
    first = contents(site / "walks/w")
    assert "already recorded" in collect(site, played, code=1).stderr
    assert "clearly worse" in collect(site, played, "--redo", "--timeout", 0.5, code=1).stderr
    assert contents(site / "walks/w") == first and (site / "walks.set-aside/w.1/csi.dat").exists()
    collect(site, played, "--redo", typed="4\n3\n2\n")
    assert contents(site / "walks.set-aside/w.2") == first and stops_of(site) == ["4", "3", "2"]
    assert Walk(site / "walks/w").role == "test"


@pytest.mark.parametrize(
    ("more", "code"), [(["--point", 1], 2), (["--frames", 9], 2), (["--walk", "../out"], 1)]
)
def test_wrong_options_write_nothing(site, played, more, code):
    before = contents(site.parent)
    collect(site, played, *more, code=code)
    assert contents(site.parent) == before


def test_the_keys_on_a_terminal(site, tmp_path):
    played = turning_walk(tmp_path / "long", 30, rate_hz=3)
    keys, terminal = pty.openpty()
    before, shown = termios.tcgetattr(terminal), bytearray()

    def press(typed, answer):
        shown.clear()
        os.write(keys, typed)
        while answer not in shown:
            assert select.select([keys], [], [], 20)[0], shown
            shown.extend(os.read(keys, 4096))

    command = [
        RIGD,
        *map(
            str,
            arguments(
                site,
                played,
            ),
        ),
    ]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        try:
            press(b"", b"point [1]: ")
            wait_for((site / "walks/w/cam3_000.jpg").exists)
            press(b"\r", b"point [2]: ")
            press(b"7\x7f\x1b[D3", b"point [2]: 3")
            press(b"\r9\r", b"no point '9'")
            press(b"2\rq\r", b"\aNot yet: the stops are all in a row")
            press(b"u\r4\rq\r", b"Walk w: good")
        except BaseException:
            process.kill()
            raise
    assert stops_of(site) == ["1", "3", "4"] and termios.tcgetattr(terminal) == before
    os.close(keys)
    os.close(terminal)


def test_a_second_enter_on_the_same_spot_names_no_second_point(site):
    book = StopBook(Site.open(site), "w", "reference")
    book.name("", 1.0)
    book.follow(is_moving=False)
    assert "has not moved" in book.name("", 1.2)
    book.follow(is_moving=True)
    assert "was moving" in book.name("", 5.0)
    assert [stop.point for stop in book.stops] == ["1", "2"] and "too few" in book.problem


def test_a_later_walk_needs_no_stops(site, played):
    collect(site, played)
    assert StopBook(Site.open(site), "later", "reference").problem is None


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGHUP])
def test_a_signal_loses_nothing(site, played, number):
    walk, command = site / "walks/w", [RIGD, *map(str, arguments(site, played, "--speed", 0.5))]
    with subprocess.Popen([*command, "--test"], stdin=subprocess.PIPE) as process:
        process.stdin.write(b"2\n")
        process.stdin.flush()
        wait_for((walk / "cam3_001.jpg").exists)
        process.send_signal(number)
    status = review(Site.open(site), Walk(walk))
    assert (status.role, status.stops) == ("test", ["2"]) and status.frame_sets >= 2
    assert (played / "csi.dat").read_bytes().startswith((walk / "csi.dat").read_bytes())
    is_killed = number == signal.SIGKILL
    assert [problem[:7] for problem in status.problems] == ["cut off"] * is_killed
    assert is_killed or process.returncode == 0


def test_a_failing_disk_keeps_all_that_was_written(site, played):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    done = collect(site, played, code=1, preexec_fn=small_files)
    assert "can't write: File too large" in done.stderr and "cut off at 2 s" in done.stdout
    walk, log = Walk(site / "walks/w"), (site / "walks/w/csi.dat").read_bytes()
    assert len(log) > 55_000 and log == walk.packets().to_log() and len(walk.set_times_s) > 12
    assert stops_of(site) == ["1", "2", "4"] and not walk.problems


def looked_over(site, played):
    """What was said on the spot and when, the verdict, and the times of the sets that are kept."""
    source, said, kept_s = open_replay(played, 0), {}, []
    lookout = Lookout(Site.open(site).config, source)
    for readings in iter(source.rig.poll, None):
        kept_s += [frame_set.time_s for frame_set in lookout.see(readings)]
        said |= {trouble.what: readings.time_s for trouble in lookout.stretches.begun}
    return said, list(lookout.problems(0)), kept_s


def from_one_second(camera, change):
    return lambda name, time_s, pixels: (
        change(pixels) if (name == camera and time_s > 1) else pixels
    )


def losing_tx4(**strength):
    heard = log_bytes(100, interval_us=10_000, **strength)
    return heard + log_bytes(300, 3, first=100, interval_us=10_000)


@pytest.mark.parametrize(
    ("fault", "what", "by_s"),
    [
        ({"turn_deg_s": lambda time_s: 130 if time_s > 1 else 65}, "too fast", 1.4),
        ({"spoil": from_one_second("cam1", lambda pixels: pixels / 8)}, "cam1 dark", 2.2),
        ({"spoil": from_one_second("cam1", lambda pixels: pixels * 0)}, "cam1 dark", 2.2),
        ({"spoil": from_one_second("cam2", lambda pixels: None)}, "cam2 lost", 1.5),
        ({"log": losing_tx4()}, "tx4 lost", 3.6),
        ({"log": log_bytes(100, interval_us=10_000)}, "no packets", 3.1),
    ],
)
def test_what_spoils_a_walk_is_said_at_once_and_in_the_verdict(site, tmp_path, fault, what, by_s):
    said, (problem,), _ = looked_over(site, turning_walk(tmp_path / "walk", 4, **fault))
    assert list(said) == [what] and 1 < said[what] < by_s and problem.startswith(f"{what} at ")


def test_a_transmitter_that_fades_with_distance_spoils_nothing(site, tmp_path):
    played = turning_walk(tmp_path / "walk", 4, log=losing_tx4(rssi=(3, 3, 3)))
    said, problems, _ = looked_over(site, played)
    assert (list(said), problems) == (["tx4 silent"], [])


def test_of_thirty_sets_a_second_those_are_kept_that_mapping_needs(site, tmp_path):
    played = turning_walk(tmp_path / "walk", 3, lambda time_s: 65 * (time_s > 1.5), rate_hz=30)
    kept_s = np.array(looked_over(site, played)[2])
    assert np.diff(kept_s[(kept_s > 0.2) & (kept_s < 1.5)]) == pytest.approx(8 / 30, abs=1e-3)
    assert np.diff(kept_s[kept_s > 1.6]) == pytest.approx(4 / 30, abs=1e-3)


def test_the_rings_survey_walk_is_sound(shared_data):
    site = Site.open(shared_data / "ring")
    status = review(site, Walk(site.path / "walks/survey"))
    assert (status.problems, status.frame_sets, status.stops) == ([], 582, [*"12341"])


def test_free_running_cameras_each_keep_their_own_times(site, played, tmp_path, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    frames = [path.read_bytes() for path in sorted(played.glob("cam0*"))]
    webcams = {camera: Webcam(lambda n: frames[n % len(frames)], 30) for camera in CAMERAS}
    webcams["cam1"].lag_s = 0.008
    settings, open_stream = plug_in(tmp_path, **webcams)
    with closing(LiveRig(settings, None, open_stream)) as rig:
        options = {"as_test": False, "redo": False, "timeout_s": 1}
        collect_walk(Site.open(site), "w", Source(rig, 1 / 30), Keyboard(None), **options)
    times_s = Walk(site / "walks/w").frame_times_s.values()
    duration_s = json.loads((site / "walks/w/take.json").read_text())["duration_s"]
    assert all(-0.5 < time_s <= duration_s for frames in times_s for time_s in frames.values())
    assert any(len(set(frames.values())) > 1 for frames in times_s)
