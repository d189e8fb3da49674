"""Walks on disk."""

import shutil
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.drivers.csi.reader import LogReader
from rigd.errors import InputError
from rigd.site import walk as walk_module
from rigd.site.site import Site
from rigd.site.take import Take
from rigd.site.take_info import TakeInfo
from rigd.site.truth import read_truth
from rigd.site.walk import Walk, is_walk
from rigd.site.walk_writer import WalkWriter
from tests.helpers import DEMO_SITE, ROOT, contents, rigd
from tests.walks.conftest import OFFSETS_S
from tools.sim.logs import frame_record, log_bytes


@pytest.fixture
def walk(site, played):
    return shutil.copytree(played, site / "walks/round")


def test_a_sets_time_is_the_mean_of_its_frames(played):
    walk = Walk(played)
    assert walk.frame_times_s[2] == pytest.approx({c: 0.4 + s for c, s in OFFSETS_S.items()})
    assert walk.set_times_s[2] == pytest.approx(0.4)


def test_tables_are_read_as_a_spreadsheet_saves_them(walk, played):
    (walk / "stops.csv").write_text("time_s,point\n3.5,4\n0.5,1\n")
    (walk / "truth.csv").write_text("frame,t,x,y,heading_deg\n0,0.1333,1.5,-2.25,90.5\n")
    for table in walk.glob("*.csv"):
        header, *rows = table.read_text().replace(",", ";").splitlines()
        rows = [row.replace(".", ",").replace(",jpg", ".jpg") for row in reversed(rows)]
        table.write_text("\r\n".join(["Tuesday", header.upper(), *rows, ";"]), "utf-16")
    saved = Walk(walk)
    assert saved.frame_times_s == Walk(played).frame_times_s
    assert [(stop.time_s, stop.point) for stop in saved.stops("14")] == [(0.5, "1"), (3.5, "4")]
    assert (read_truth(saved)[0].y, saved.problems) == (-2.25, {})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda name, time_s: f"{name},{1000 * time_s}", "are the times in seconds"),
        (lambda name, time_s: f"{name},{time_s + 1.8e9}", "line 2: time_s"),
        (lambda name, time_s: f"{name},{time_s // 1}", "were the times rounded"),
        (lambda name, time_s: f"x{name},{time_s}", "names none of the frames"),
        (lambda name, time_s: f"{name},{time_s}\n{name},9", "line 3: 'cam0_000.jpg' has another"),
    ],
)
def test_wrong_times_are_refused_with_their_cause(walk, change, cause):
    header, *rows = [row.split(",") for row in (walk / "times.csv").read_text().splitlines()]
    lines = [",".join(header), *(change(name, float(time_s)) for name, time_s in rows)]
    (walk / "times.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match=cause):
        assert Walk(walk).set_times_s


@pytest.mark.parametrize(
    ("cut", "tail"), [(3, b""), (6, b""), (12, b""), (3, bytes(900)), (20, bytes(900))]
)
def test_a_torn_last_time_costs_only_its_frame(walk, played, cut, tail):
    (walk / "times.csv").write_bytes((played / "times.csv").read_bytes()[:-cut] + tail)
    whole, torn = Walk(played).frame_times_s, Walk(walk)
    del whole[max(whole)]["cam3"]
    assert torn.frame_times_s == whole and "cam3_028.jpg" in torn.warnings()[0]


def test_a_stray_stop_and_an_untimed_frame_are_left_out_and_named(walk):
    (walk / "stops.csv").write_text("time_s,point\n1,1\n2,7\n60,1\n")
    shutil.copy(walk / "cam0_000.jpg", walk / "cam0_999.jpg")
    opened = Walk(walk)
    assert len(opened.stops("1")) == 1 and 999 not in opened.set_times_s
    untimed, unknown, outside = opened.warnings()
    assert "cam0_999.jpg" in untimed and "no id '7'" in unknown and "line 4" in outside


def test_a_walk_with_a_truth_or_in_doubt_never_reaches_training(site, walk):
    for name, file, text in (("a", "truth.csv", ""), ("b", "take.json", '{"role": "test"}')):
        (shutil.copytree(walk, site / "walks" / name) / file).write_text(text)
    assert [walk.name for walk in Site.open(site).walks("reference")] == ["round"]
    (site / "walks/b/take.json").write_text('{"role": "te')
    with pytest.raises(InputError, match="damaged"):
        Site.open(site).walks("reference")


def test_nothing_that_trains_reads_a_truth():
    trainers = [*ROOT.glob("models/**/*.py"), *ROOT.glob("rigd/pipeline/*.py")]
    assert len(trainers) > 50
    assert not [path for path in trainers if "site.truth" in path.read_text()]


def test_a_walk_is_told_from_a_take_wherever_it_lies(played, tmp_path):
    assert is_walk(Take(played)) and is_walk(Take(DEMO_SITE / "walk"))
    assert not is_walk(Take(played / "csi.dat"))
    assert not is_walk(Take(shutil.copytree(played, tmp_path / "surveys/reference/1")))
    (shutil.copytree(played, tmp_path / "copy") / "take.json").write_text('{"point": "1"}')
    assert not is_walk(Take(tmp_path / "copy"))


@pytest.fixture(scope="module")
def long_log(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("long")).joinpath("csi.dat").write_bytes(log_bytes(5000))
    return folder


@given(st.lists(st.tuples(st.integers(-9, 5000), st.integers(0, 900)), max_size=4))
def test_packets_between_two_times_in_any_order(long_log, monkeypatch, spans):
    monkeypatch.setattr(walk_module, "_HELD_PACKETS", 1500)
    walk = Walk(long_log)
    for first, count in spans:
        packets = walk.packets_between((first - 0.5) / 800, (first + count - 0.5) / 800)
        assert packets.head["count"].tolist() == [*range(max(first, 0), min(first + count, 5000))]


def test_packets_keep_their_times_through_a_restart_and_a_long_pause_of_the_card(tmp_path):
    times_s = []
    with closing(WalkWriter(tmp_path, TakeInfo(), origin_s=100)) as writer:
        for first, start_s in ((5000, 103), (5080, 103.1), (0, 110), (80_080, 210.1)):
            times_s.append(start_s + np.arange(80) / 800)
            writer.add_packets(LogReader().feed(log_bytes(80, first=first)), times_s[-1])
    read_s = np.concatenate([times_s for _, times_s in Walk(tmp_path).timed_packets()])
    assert read_s == pytest.approx(np.concatenate(times_s) - 100, abs=1e-3)
    assert len((tmp_path / "clock.csv").read_text().splitlines()) == 1 + 3


def test_no_set_is_written_that_would_make_the_walk_unreadable(tmp_path):
    with closing(WalkWriter(tmp_path, TakeInfo(), origin_s=0)) as writer:
        for number, times_s in enumerate([{"a": 1}, {"b": 1.00001}, {"a": 2, "b": 3.5}, {"a": 4}]):
            writer.add_set(number, dict.fromkeys(times_s, b"frame"), times_s)
    assert Walk(tmp_path).set_times_s == {0: 1, 3: 4}


def test_import_copies_a_walk_privately_once_and_without_the_neighbours(site, played, tmp_path):
    source = shutil.copytree(played, tmp_path / "found")
    with (source / "csi.dat").open("ab") as log:
        log.write(frame_record(9, to=bytes(range(6)), payload=b"a neighbour's secret"))
    assert "reference walk found is imported" in rigd("import", source, "--site", site).stdout
    assert contents(played).items() < contents(site / "walks/found").items()
    assert not (site / "walks/found").stat().st_mode & 0o077
    assert "already there" in rigd("import", source, "--site", site).stdout
    (source / "truth.csv").write_text("frame,t,x,y,heading_deg\n")
    refused = rigd("import", source, "--site", site, "--walk", "check", code=1)
    assert "has it as the reference walk" in refused.stderr
    assert [path.name for path in (site / "walks").iterdir()] == ["found"]
