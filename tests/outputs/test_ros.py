"""The ROS 2 output, heard by another DDS participant with the real message definitions."""

import json
import math
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from rigd.ros.messages import fix_topics
from rigd.ros.names import Names
from tests.helpers import DEMO_SITE, RIGD, json_lines, rigd, wait_for
from tests.outputs.dds import JAZZY, TOPICS, Node

DOMAIN = 1 + os.getpid() % 100  # not that of any other run, nor a robot's 0
COVARIANCE = ((4e-4, 1e-4, 2e-5), (1e-4, 9e-4, 3e-5), (2e-5, 3e-5, 1e-5))
MOVING = {"covariance": COVARIANCE, "velocity": (0.1, 0.8), "turn_rate_deg_s": 18, "rig": "cart"}


@pytest.fixture
def node():
    node = Node(DOMAIN)
    yield node
    node.close()


@pytest.fixture
def daemon(node):
    """Publishes what it is given from another process, once all six topics are heard."""
    script = f"""import json, sys
from contextlib import closing
from rigd.outputs.ros import RosOutput
from rigd.ros.names import Names, RosSettings
from tests.outputs.samples import update
with closing(RosOutput(RosSettings(Names(), {DOMAIN}, "lo"))) as output:
    for line in sys.stdin:
        output.publish(update(**json.loads(line)))"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as process:

        def publish(**fields):
            os.write(process.stdin.fileno(), f"{json.dumps(fields)}\n".encode())

        wait_for(lambda: publish(**MOVING) or all(map(node.heard, TOPICS)))
        yield publish
    assert process.returncode == 0


def stamp_s(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def yaw_deg(turn):
    return math.degrees(2 * math.atan2(turn.z, turn.w))


def test_frames_units_and_covariances_are_those_of_the_reps(node, daemon):
    odometry, pose = node.heard("/rigd/odometry")[0], node.heard("/rigd/pose")[0]
    assert (odometry.header.frame_id, odometry.child_frame_id) == ("map", "base_link")
    assert odometry.pose == pose.pose and yaw_deg(pose.pose.pose.orientation) == pytest.approx(90)
    covariance = np.reshape(pose.pose.covariance, (6, 6))
    assert np.array_equal(covariance[np.ix_([0, 1, 5], [0, 1, 5])], COVARIANCE)
    assert (np.diag(covariance)[2:5] >= 1e6).all()
    linear, angular = odometry.twist.twist.linear, odometry.twist.twist.angular
    assert (linear.x, linear.y, angular.z) == pytest.approx((0.8, -0.1, math.pi / 10))
    (link,) = node.heard("/tf")[0].transforms
    assert (link.header.frame_id, link.child_frame_id) == ("map", "base_link")
    assert (link.transform.translation.x, link.transform.translation.y) == (4, 1.6)
    hashes = {f"typehash={JAZZY.hash_rihs01(kind)};".encode() for kind in TOPICS.values()}
    assert node.user_data() == hashes and len(hashes) == len(fix_topics(Names()))

    daemon(x=5, covariance=COVARIANCE)
    wait_for(lambda: node.heard("/rigd/odometry")[-1].pose.pose.position.x == 5)
    assert min(node.heard("/rigd/odometry")[-1].twist.covariance[::7]) >= 1e6


def test_only_a_pose_is_published_as_one(node, daemon):
    daemon(status="coarse", x=7, heading_deg=None, silent=["tx2"])
    daemon(status="none", warnings=["capture down"])
    daemon(x=9, **MOVING)
    for topic in ("/rigd/pose", "/rigd/odometry"):
        wait_for(lambda: node.heard(topic)[-1].pose.pose.position.x == 9)  # noqa: B023
        assert {message.pose.pose.position.x for message in node.heard(topic)} == {4, 9}
    assert 7 not in {tf.transforms[0].transform.translation.x for tf in node.heard("/tf")}
    wait_for(lambda: {message.point.x for message in node.heard("/rigd/position")} == {4, 7, 9})
    said = {
        ("rigd: position", 0, "fine"),
        ("rigd: position", 1, "coarse"),
        ("rigd: position", 2, "none; capture down"),
        ("rigd: tx2", 1, "silent"),
    }
    # Each topic arrives by itself.
    heard = partial(node.heard, "/diagnostics")
    wait_for(lambda: said <= {(s.name, s.level, s.message) for d in heard() for s in d.status})


def test_the_base_is_left_to_a_robot_that_places_it(node, daemon):
    odometer, theirs = node.writer("/tf"), node.heard("/tf").pop()
    theirs.transforms[0].header.frame_id = "odom"

    def children():
        odometer.write(theirs)
        daemon(**MOVING)
        return {tf.transforms[0].child_frame_id for tf in node.heard("/tf")}

    wait_for(lambda: "rigd/base_link" in children())


def test_serve_publishes_its_fixes_and_stays_on_loopback(node, demo_model):
    command = [RIGD, "serve", "--model", demo_model, "--replay", DEMO_SITE / "walk", "--loop"]
    env = os.environ | {"ROS_DOMAIN_ID": str(DOMAIN), "CYCLONEDDS_URI": "<not to be read"}
    options = ["--json", "--ros", "--ros-base-frame", "axle"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, env=env) as daemon:
        try:
            wait_for(lambda: len(node.heard("/rigd/odometry")) > 2, 60)
            own = {str(fd.readlink()) for fd in Path(f"/proc/{daemon.pid}/fd").iterdir()}
            rows = [row.split() for row in Path("/proc/net/udp").read_text().splitlines()]
        finally:
            daemon.terminate()
        fixes = {fix["time"]: fix for fix in json_lines(daemon.stdout.read())}
    assert {row[1][:8] for row in rows if f"socket:[{row[9]}]" in own} == {"0100007F"}
    for odometry in node.heard("/rigd/odometry"):
        fix, pose = fixes[round(stamp_s(odometry), 3)], odometry.pose.pose
        assert (pose.position.x, pose.position.y) == (fix["x"], fix["y"])
        assert yaw_deg(pose.orientation) == pytest.approx(fix["heading_deg"])
        assert odometry.child_frame_id == "axle"
    assert json.loads(node.heard("/rigd/fix")[0].data) in fixes.values()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--ros-domain", 3], "--ros-domain needs --ros"),
        (["--ros", "--ros-namespace", "my cart"], "a ROS name has"),
        (["--ros", "--ros-domain", 233], "233"),
    ],
)
def test_wrong_options_are_named(options, cause):
    assert cause in rigd("serve", *options, code=2).stderr
