"""Open what `collect` and `serve` read from: the rig itself, or a take of it."""

import time
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from rigd.drivers.replay import RecordedSet, ReplayRig
from rigd.drivers.rig import Rig
from rigd.errors import InputError
from rigd.site.config import SiteConfig
from rigd.site.take import Take
from rigd.site.timing import PERIOD_WITHOUT_A_LOG_S, frame_times_s, log_clock, set_time_s, started_s


@dataclass(frozen=True)
class Source:
    rig: Rig
    frame_period_s: float  # what to expect; cameras may turn out slower
    take: Take | None = None  # the recording, if it is one
    epoch_s: float | None = None  # when a recording's clock read 0, in seconds since 1970
    start_s: float = 0.0  # a recording's frames may precede its log

    def wall_s(self, time_s: float) -> float:
        """A time of the rig's clock in seconds since 1970.

        Only here does the wall clock come in, so that its steps disturb nothing.
        """
        return time_s + (time.time() - time.monotonic() if self.epoch_s is None else self.epoch_s)


def open_live(config: SiteConfig, site: Path, csi: str | None) -> Source:
    """The devices that `site.toml` names."""
    from rigd.capture.devices import open_rig

    slowest_fps = min((camera.fps for camera in config.cameras), default=30)
    return Source(open_rig(config, site, csi), 1 / slowest_fps)


def open_replay(path: Path, speed: float, after_s: float | None = None) -> Source:
    """A take's or walk's folder, or a `.dat` file."""
    return replay_take(Take(path), speed, after_s)


def replay_take(take: Take, speed: float, after_s: float | None = None) -> Source:
    """Refused if nothing in it can be played. One that has no date counts as begun just now."""
    path = take.path
    has_packets = next(take.stream_packets(), None) is not None
    if not has_packets and not take.frame_sets:
        cause = next(iter(take.warnings()), "it holds no csi.dat and no frames")
        raise InputError(f"{path}: nothing to replay: {cause.removeprefix(f'{path.name}: ')}")
    times_s = frame_times_s(take)
    sets = (RecordedSet(n, frames, partial(_jpeg, take, n)) for n, frames in times_s.items())
    steps_s = [b - a for a, b in pairwise([0.0, *map(set_time_s, times_s.values())]) if b > a]
    log = take.stream_packets() if has_packets else None
    rig = ReplayRig(log, sets, take.cameras, speed, after_s, log_clock(take))
    period_s = median(steps_s) if steps_s else PERIOD_WITHOUT_A_LOG_S
    start_s = min([0.0, *next(iter(times_s.values()), {}).values()])
    return Source(rig, period_s, take, started_s(take) or time.time(), start_s)


def _jpeg(take: Take, number: int, camera: str) -> bytes:
    """A file that can't be read is an empty frame, so that its set still has its turn."""
    return take.jpeg(take.frame_sets[number][camera]) or b""
