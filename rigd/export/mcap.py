"""Takes, walks and recordings as MCAP files of standard ROS 2 messages."""

import heapq
import math
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import SimpleNamespace as Fields
from typing import NamedTuple

import numpy as np
import structlog
from numpy.typing import NDArray

from rigd.drivers.csi.records import sender_text
from rigd.errors import InputError
from rigd.fix import Fix, Health
from rigd.pipeline.model import Model
from rigd.pipeline.playback import steps
from rigd.recorder.fixes import has_own_fixes, own_fixes
from rigd.ros.bag import Bag
from rigd.ros.cdr import as_first_field
from rigd.ros.messages import diagnostics, fix_messages, fix_topics, header
from rigd.ros.names import DIAGNOSTICS_TOPIC, Names, ros_names
from rigd.site.timing import frame_times_s, started_s
from rigd.site.walk import Walk
from rigd.system.atomic import blaming, replacing

_NAMES = Names()
_CSI_AXES = ("subcarrier", "antenna", "stream", "real_imaginary")
_COUNTED = {
    "sensor_msgs/CompressedImage": "pictures",
    "std_msgs/Float32MultiArray": "packets",
    "std_msgs/String": "fixes",
}
_LAST_STAMP_S = 2**31  # ROS 2 counts seconds in 32 bits
log = structlog.get_logger()


class _Entry(NamedTuple):
    time_s: float  # since 1970
    topic: str
    kind: str
    message: Fields


def write_mcap(out: Path, walks: list[Walk], model: Model | None, method: str) -> str:
    """In constant memory, and closed to other users. Says how much it holds."""
    if out.exists() and not out.is_file():
        raise InputError(f"{out}: not a plain file; give another name")
    counts, last_s = Counter[str](), time.time()
    with blaming(out), replacing(out.resolve(), private=True) as file:
        bag = Bag(file)
        for walk in walks:
            start_s = started_s(walk) or last_s + 1
            fixes = _fix_entries(_fixes(walk, start_s, model, method))
            streams = _pictures(walk, start_s), _packets(walk, start_s), fixes
            for entry in heapq.merge(*streams, key=lambda entry: entry.time_s):
                if not 0 <= entry.time_s < _LAST_STAMP_S:
                    raise InputError(f"{walk.path}: its date is not between 1970 and 2038")
                bag.add(*entry)
                counts[entry.kind] += 1
                last_s = max(last_s, entry.time_s)
            for warning in walk.warnings():
                log.warning(f"{walk.path}: {warning}")
        if not counts:
            raise InputError(f"{walks[0].path}: nothing in it is usable")
        bag.finish()
    return ", ".join(f"{counts[kind]} {what}" for kind, what in _COUNTED.items())


def _pictures(walk: Walk, start_s: float) -> Iterator[_Entry]:
    levels = ros_names(walk.cameras)
    for number, times_s in frame_times_s(walk).items():
        pictures = walk.pictures(number)
        for camera in sorted(pictures.keys() & times_s.keys(), key=lambda c: (times_s[c], c)):
            time_s, level = start_s + times_s[camera], levels[camera]
            data = np.frombuffer(pictures[camera].jpeg, np.uint8)
            image = Fields(header=header(time_s, level), format="jpeg", data=data)
            topic = _NAMES.topic("cameras", level, "compressed")
            yield _Entry(time_s, topic, "sensor_msgs/CompressedImage", image)


def _packets(walk: Walk, start_s: float) -> Iterator[_Entry]:
    for packets, times_s in walk.timed_packets():
        columns = packets.sender, packets.streams, packets.rss_dbm, start_s + times_s
        for csi, sender, streams, rss_dbm, time_s in zip(
            packets.csi(), *(column.tolist() for column in columns), strict=True
        ):
            topic = _NAMES.topic("csi", f"from_{sender_text(sender).replace(':', '')}")
            yield _Entry(time_s, topic, "std_msgs/Float32MultiArray", _array(csi[..., :streams]))
            yield _Entry(time_s, f"{topic}/rss_dbm", "std_msgs/Float32", Fields(data=rss_dbm))


def _array(csi: NDArray[np.complex64]) -> Fields:
    return Fields(layout=_layout(*csi.shape, 2), data=csi.ravel().view(np.float32))


@cache
def _layout(*shape: int) -> bytes:
    axes = [
        Fields(label=label, size=shape[axis], stride=math.prod(shape[axis:]))
        for axis, label in enumerate(_CSI_AXES)
    ]
    return as_first_field("std_msgs/MultiArrayLayout", Fields(dim=axes, data_offset=0))


def _fixes(
    walk: Walk, start_s: float, model: Model | None, method: str
) -> Iterator[tuple[Fix, Health]]:
    if has_own_fixes(walk):
        yield from ((fix, Health(time=fix.time)) for fix in own_fixes(walk))
    elif model:
        for step in steps(model, walk, method):
            fix = step.fix.model_copy(update={"time": round(start_s + step.moment.time_s, 3)})
            yield fix, Health(time=fix.time, sensors=step.moment.sensors)


def _fix_entries(fixes: Iterator[tuple[Fix, Health]]) -> Iterator[_Entry]:
    kinds = fix_topics(_NAMES)
    for fix, health in fixes:
        state = DIAGNOSTICS_TOPIC, diagnostics(fix, health, _NAMES)
        for topic, message in (*fix_messages(fix, _NAMES, _NAMES.base_frame), state):
            yield _Entry(fix.time, topic, kinds[topic], message)
