"""`rigd export --out FILE.mcap`, read back by `rosbags`, which shares no code with the writer."""

import json
import shutil
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader

from rigd import read_log
from rigd.ros.names import ros_names
from tests.helpers import DEMO_SITE, contents, json_lines, rigd
from tests.outputs.dds import JAZZY

TAKE = DEMO_SITE / "surveys/between/105"


def read_bag(path):
    """By topic: times in seconds, and messages as ROS 2 Jazzy's own definitions decode them."""
    topics = defaultdict(list)
    with AnyReader([path]) as reader:
        for connection in reader.connections:
            kind = connection.msgtype
            assert reader.typestore.hash_rihs01(kind) == JAZZY.hash_rihs01(kind)
        for connection, time_ns, data in reader.messages():
            message = JAZZY.deserialize_cdr(data, connection.msgtype)
            topics[connection.topic].append((time_ns / 1e9, message))
    return topics


@pytest.fixture
def walk(tmp_path):
    """The first eight frame sets of the office's."""
    folder = tmp_path / "walks/short"
    shutil.copytree(DEMO_SITE / "walk", folder, ignore=shutil.ignore_patterns("*.csv"))
    for frame in folder.glob("*.jpg"):
        if int(frame.stem[-3:]) >= 8:
            frame.unlink()
    packets = read_log(folder / "csi.dat")
    (folder / "csi.dat").write_bytes(packets[: len(packets) * 8 // 58].to_log())
    return folder


def test_a_walk_comes_back_with_its_pictures_csi_and_fixes(walk, demo_model, tmp_path):
    (walk / "take.json").write_text('{"started": "2026-03-01T10:00:00+00:00"}')
    (walk / "cam2_003.jpg").write_bytes(b"\xff\xd8 cut")
    done = rigd("export", walk, "--model", demo_model, "--out", out := tmp_path / "walk.mcap")
    assert "cam2_003.jpg: truncated" in done.stderr and not out.stat().st_mode & 0o077
    bag = read_bag(out)
    frames = [path.read_bytes() for path in sorted(walk.glob("cam0_*.jpg"))]
    assert [image.data.tobytes() for _, image in bag["/rigd/cameras/cam0/compressed"]] == frames
    assert len(bag["/rigd/cameras/cam2/compressed"]) == 7

    packets = read_log(walk / "csi.dat")
    own = packets.sender == 0x020000000002
    times_s, arrays = zip(*bag["/rigd/csi/from_020000000002"], strict=True)
    csi = np.array([a.data.reshape([axis.size for axis in a.layout.dim]) for a in arrays]) @ [1, 1j]
    np.testing.assert_allclose(csi, packets.csi()[own], rtol=1e-6)
    due_s = 1772359200 + packets.steps_s().cumsum()[own]
    np.testing.assert_allclose(times_s, due_s, rtol=0, atol=1e-5)
    strengths = [rss.data for _, rss in bag["/rigd/csi/from_020000000002/rss_dbm"]]
    assert strengths == pytest.approx(packets.rss_dbm[own])

    located = json_lines(rigd("locate", walk, "--model", demo_model, "--json").stdout)
    poses = [(t, m.pose.pose.position.x, m.pose.pose.position.y) for t, m in bag["/rigd/pose"]]
    due = [(fix["time"], fix["x"], fix["y"]) for fix in located]
    np.testing.assert_allclose(poses, due, rtol=0, atol=1e-3)
    assert len(bag["/tf"]) == len(bag["/rigd/odometry"]) == len(bag["/diagnostics"]) == 8


def test_a_recorders_folder_keeps_the_fixes_of_the_time(walk, demo_model, tmp_path):
    options = ["--model", demo_model, "--replay", walk, "--speed", 0, "--rig-name", "then"]
    served = json_lines(rigd("serve", *options, "--json", "--record", tmp_path / "past").stdout)
    with next(tmp_path.glob("past/*/fixes.jsonl")).open("a") as fixes:
        fixes.write('{"schema": 1, "ti')
    done = rigd("export", tmp_path / "past", "--out", tmp_path / "past.mcap", cwd=tmp_path)
    bag = read_bag(tmp_path / "past.mcap")
    assert [json.loads(text.data) for _, text in bag["/rigd/fix"]] == served
    pictured_s = [time_s for time_s, _ in bag["/rigd/cameras/cam0/compressed"]]
    assert pictured_s == pytest.approx([fix["time"] for fix in served], abs=0.01)
    assert "no fix is left out" in done.stderr and "no model" not in done.stderr


@pytest.mark.parametrize(("take", "pictures"), [(TAKE, 4), (TAKE / "csi.dat", 0)])
def test_without_a_model_a_take_is_exported_without_fixes(tmp_path, take, pictures):
    done = rigd("export", take, "--out", "take.mcap", cwd=tmp_path)
    packets = len(read_log(TAKE / "csi.dat"))
    assert f"{pictures} pictures, {packets} packets, 0 fixes" in done.stdout
    assert "no model" in done.stderr
    assert sum(map(len, read_bag(tmp_path / "take.mcap").values())) == pictures + 2 * packets


@pytest.mark.parametrize(("name", "cause"), [(".", "neither a take"), ("a.dat", "is text")])
def test_a_failure_leaves_an_earlier_export_as_it_was(tmp_path, name, cause):
    (tmp_path / "a.dat").write_text("hello")
    (tmp_path / "out.mcap").write_bytes(b"\0earlier")
    before = contents(tmp_path)
    assert cause in rigd("export", name, "--out", "out.mcap", cwd=tmp_path, code=1).stderr
    assert contents(tmp_path) == before


@given(st.lists(st.text("a1_ é", min_size=1, max_size=4), unique=True))
def test_each_camera_gets_a_valid_topic_of_its_own(cameras):
    levels = set(ros_names(cameras).values())
    assert len(levels) == len(cameras)
    assert all(level.isidentifier() and level.isascii() and "__" not in level for level in levels)
