"""Fixes and health as ROS 2 messages, in the frames and units of REP 103 and 105."""

import math
from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace as Fields

import numpy as np

from rigd.fix import Fix, Health
from rigd.ros.names import DIAGNOSTICS_TOPIC, TF_TOPIC, Names

TRANSFORMS = "tf2_msgs/TFMessage"
_UNMEASURED = 1e6  # a variance that gives a value no weight in a filter
_X_Y_YAW = np.ix_((0, 1, 5), (0, 1, 5))  # among x, y, z, roll, pitch and yaw
# A fix has no covariance of its motion, so these cautious ones stand for it.
_VELOCITY_VARIANCE, _TURN_RATE_VARIANCE = 0.1**2, math.radians(5) ** 2
_OK, _WARN, _ERROR = range(3)


def fix_topics(names: Names) -> dict[str, str]:
    """The kind of message on each topic that this module writes."""
    return {
        names.topic("fix"): "std_msgs/String",
        names.topic("position"): "geometry_msgs/PointStamped",
        names.topic("pose"): "geometry_msgs/PoseWithCovarianceStamped",
        names.topic("odometry"): "nav_msgs/Odometry",
        TF_TOPIC: TRANSFORMS,
        DIAGNOSTICS_TOPIC: "diagnostic_msgs/DiagnosticArray",
    }


def nanoseconds(time_s: float) -> int:
    """Through microseconds, as a float of today's date holds no more."""
    return round(time_s * 10**6) * 1000


def header(time_s: float, frame: str) -> Fields:
    sec, nanosec = divmod(nanoseconds(time_s), 10**9)
    return Fields(stamp=Fields(sec=sec, nanosec=nanosec), frame_id=frame)


def fix_messages(fix: Fix, names: Names, tf_child: str) -> Iterator[tuple[str, Fields]]:
    """By topic, as much as the fix knows: only one with a heading is a pose."""
    yield names.topic("fix"), Fields(data=fix.model_dump_json())
    if fix.x is None or fix.y is None:
        return
    stamped, position = header(fix.time, names.map_frame), _xyz(fix.x, fix.y)
    yield names.topic("position"), Fields(header=stamped, point=position)
    if fix.heading_deg is None or fix.covariance is None:
        return
    yaw = math.radians(fix.heading_deg)
    turn = Fields(x=0.0, y=0.0, z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    pose = Fields(
        pose=Fields(position=position, orientation=turn), covariance=_six_by_six(fix.covariance)
    )
    yield names.topic("pose"), Fields(header=stamped, pose=pose)
    odometry = Fields(
        header=stamped, child_frame_id=names.base_frame, pose=pose, twist=_twist(fix, yaw)
    )
    yield names.topic("odometry"), odometry
    transform = Fields(translation=position, rotation=turn)
    link = Fields(header=stamped, child_frame_id=tf_child, transform=transform)
    yield TF_TOPIC, Fields(transforms=[link])


def diagnostics(fix: Fix, health: Health, names: Names) -> Fields:
    """One status for the position, and one for each sensor."""

    def status(level: int, name: str, message: str, values: Mapping[str, object]) -> Fields:
        return Fields(
            level=level,
            name=f"{names.namespace}: {name}",
            message=message,
            hardware_id=fix.rig or "",
            values=[Fields(key=k, value=str(v)) for k, v in values.items() if v is not None],
        )

    is_sound = fix.status == "fine" and not fix.warnings
    level = _OK if is_sound else _ERROR if fix.status == "none" else _WARN
    facts = fix.model_dump(include={"radius95_m", "room", "latency_ms", "model"})
    facts |= health.model_dump(
        include={"overruns", "dropped_samples", "restarts"}, exclude_unset=True
    )
    statuses = [status(level, "position", "; ".join((fix.status, *fix.warnings)), facts)]
    for sensor in health.sensors:
        rates = sensor.model_dump(include={"rate_hz", "rss_dbm"})
        statuses += [
            status(_OK if sensor.state == "ok" else _WARN, sensor.name, sensor.state, rates)
        ]
    return Fields(header=header(fix.time, ""), status=statuses)


def _twist(fix: Fix, yaw: float) -> Fields:
    """In the base's own frame."""
    vx, vy = fix.velocity or (0, 0)
    ahead, left = vx * math.cos(yaw) + vy * math.sin(yaw), vy * math.cos(yaw) - vx * math.sin(yaw)
    linear = _UNMEASURED if fix.velocity is None else _VELOCITY_VARIANCE
    angular = _UNMEASURED if fix.turn_rate_deg_s is None else _TURN_RATE_VARIANCE
    spin = _xyz(0.0, 0.0, math.radians(fix.turn_rate_deg_s or 0))
    return Fields(
        twist=Fields(linear=_xyz(ahead, left), angular=spin),
        covariance=_six_by_six(np.diag([linear, linear, angular]).tolist()),
    )


def _xyz(x: float, y: float, z: float = 0.0) -> Fields:
    return Fields(x=x, y=y, z=z)


def _six_by_six(planar: Sequence[Sequence[float | None]]) -> list[float]:
    covariance = np.eye(6) * _UNMEASURED
    covariance[_X_Y_YAW] = planar
    return list(covariance.ravel().tolist())
