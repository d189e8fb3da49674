"""`rigd serve --record`"""

import errno
import threading
from contextlib import closing
from dataclasses import replace

import pytest

from rigd import Fix, Model, locate_walk
from rigd.capture.sampler import Pace, Sampler
from rigd.capture.source import open_replay
from rigd.fix import Health, Update
from rigd.recorder import recorder as recorder_module
from rigd.recorder.archive import Archive
from rigd.recorder.recorder import Recorder
from rigd.recorder.scribe import Scribe
from rigd.recorder.tap import Tap
from rigd.site.walk import Walk
from rigd.site.walk_writer import WalkWriter
from tests.helpers import DEMO_SITE, contents, json_lines, rigd, wait_for

LIMIT_BYTES = 8 * 10**6


def test_a_recording_replays_to_the_same_places_and_times(demo_model, tmp_path):
    folder, walk = tmp_path / "past", DEMO_SITE / "walk"
    serve = ["serve", "--json", "--model", demo_model, "--replay", walk, "--speed", 0]
    served = json_lines(rigd(*serve, "--record", folder).stdout)
    (recorded,) = folder.iterdir()
    assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*")))
    assert json_lines((recorded / "fixes.jsonl").read_text()) == served
    assert (recorded / "csi.dat").read_bytes() == Walk(walk).packets().to_log()
    for again, fix in zip(locate_walk(Model.load(demo_model), recorded), served, strict=True):
        assert (again.frame, again.status) == (fix["frame"], fix["status"])
        assert [again.x, again.y] == pytest.approx([fix["x"], fix["y"]], abs=0.005)
        assert again.time == pytest.approx(fix["time"], abs=0.003)


def test_it_does_not_record_among_a_sites_walks(demo_model, site, played):
    done = rigd(
        "serve", "--model", demo_model, "--replay", played, "--record", site / "walks", code=1
    )
    assert "among the recordings" in done.stderr and not (site / "walks").exists()


@pytest.fixture(scope="module")
def sample(played):
    source = open_replay(played, 0)
    sampler = Sampler(source, Pace(0.05, 0.1))
    return next(s for readings in iter(source.rig.poll, None) for s in sampler.add(readings))


def at_second(sample, number, rate_hz=1):
    """One of a run of frame sets, with its fix."""
    second = number / rate_hz
    times_s = dict.fromkeys(sample.jpegs, second)
    place = {"sequence": number, "frame": number, "time_s": second, "wall_s": 1e9 + second}
    header = sample.header.model_copy(update={**place, "frame_times_s": times_s})
    return replace(sample, header=header), Fix(time=header.wall_s, frame=number, status="fine")


def record(folder, sample, seconds, change=lambda second: {}):
    with closing(Scribe(Archive(folder, LIMIT_BYTES))) as scribe:
        for second in seconds:
            dated, fix = at_second(sample, second)
            scribe.add_sample(dated, fix)
            scribe.add_fix(fix.model_copy(update=change(second)))
    assert sum(path.lstat().st_blocks * 512 for path in folder.rglob("*")) <= LIMIT_BYTES
    return {n for walk in folder.glob("0*") for n in Walk(walk).set_times_s}


@pytest.mark.parametrize(
    "trouble",
    [
        lambda second: {"status": "coarse"} if second == 40 else {},
        lambda second: {"warnings": (f"cam1 turned by {second / 9:.1f}",)} if second >= 40 else {},
    ],
)
def test_it_keeps_the_recent_past_and_the_seconds_round_a_troubles_onset(tmp_path, sample, trouble):
    record(tmp_path, sample, range(200), trouble)
    kept = record(tmp_path, sample, range(200, 300))  # after a restart
    assert kept >= {*range(30, 51), *range(260, 300)} and not kept & {0, 100, 150}


def test_of_thirty_sets_a_second_it_keeps_enough_and_the_one_that_went_wrong(tmp_path, sample):
    with closing(Scribe(Archive(tmp_path, 10**9))) as scribe:
        for number in range(50):
            dated, fix = at_second(sample, number, rate_hz=30)
            pose = {"x": min(number, 20) / 30, "y": 0, "heading_deg": 0}
            status = "coarse" if number == 47 else "fine"
            scribe.add_sample(dated, fix.model_copy(update={**pose, "status": status}))
    kept = list(Walk(*tmp_path.iterdir()).set_times_s)
    assert kept[:6] == [0, 4, 8, 12, 16, 20] and kept[-2:] == [47, 48] and len(kept) <= 11


def test_endless_trouble_crowds_out_neither_the_limit_nor_the_present(tmp_path, sample):
    kept = record(tmp_path, sample, range(250), lambda s: {"status": "none"} if s % 15 == 0 else {})
    assert kept >= set(range(200, 250)) and 0 not in kept


def test_it_deletes_nothing_that_somebody_else_wrote(tmp_path, sample):
    record(tmp_path, sample, range(40))
    noted, named, *_ = sorted(tmp_path.iterdir())
    (noted / "notes.txt").write_text("the lift")
    (named / "stops.csv").write_text("time_s,point\n1,7\n")
    (tmp_path / "holiday").mkdir()
    (tmp_path / "holiday/cam0_000.jpg").write_text("mine")
    before = {path: contents(path) for path in (noted, named, tmp_path / "holiday")}
    with closing(Scribe(Archive(tmp_path, LIMIT_BYTES // 8))) as scribe:
        for second in range(40, 80):
            scribe.add_sample(*at_second(sample, second))
    assert {path: contents(path) for path in before} == before
    assert not list(tmp_path.glob("000003-*"))


def test_a_stalled_or_full_disk_holds_up_nobody_and_recording_resumes(
    tmp_path, sample, monkeypatch
):
    stalled, freed, write = threading.Event(), threading.Event(), WalkWriter._write

    def failing_once(*arguments):
        if not freed.is_set():
            stalled.set()
            freed.wait(60)
            raise OSError(errno.ENOSPC, "No space left on device")
        write(*arguments)

    monkeypatch.setattr(WalkWriter, "_write", failing_once)
    monkeypatch.setattr(
        recorder_module, "SETTINGS", replace(recorder_module.SETTINGS, retry_after_s=0)
    )
    endpoint, seconds = f"inproc://{tmp_path.name}", iter(range(10**6))
    with (
        closing(Recorder(tmp_path, 1000, endpoint)) as recorder,
        closing(Tap(endpoint, None)) as tap,
    ):

        def serve_one():
            dated, fix = at_second(sample, next(seconds))
            tap.send(dated)
            recorder.publish(Update(fix, None, Health(time=fix.time)))

        wait_for(lambda: serve_one() or stalled.is_set())
        for _ in range(1500):  # more than any of its queues holds
            serve_one()
        freed.set()
        wait_for(lambda: serve_one() or any(tmp_path.glob("*/cam0_15??.jpg")))
    assert all(Walk(walk).set_times_s for walk in tmp_path.iterdir())
