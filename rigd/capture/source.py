"""Open what `collect` and `serve` read from: the rig itself, or a take of it."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from rigd.drivers.csi.summary import LogSummary
from rigd.drivers.replay import RecordedSet, ReplayRig
from rigd.drivers.rig import Rig
from rigd.errors import InputError
from rigd.site.config import SiteConfig
from rigd.site.take import Take

_PERIOD_WITHOUT_A_LOG_S = 0.2


@dataclass(frozen=True)
class Source:
    rig: Rig
    frame_period_s: float  # what to expect; cameras may turn out slower
    take: Take | None = None  # the recording, if it is one


def open_live(config: SiteConfig, site: Path, csi: str | None) -> Source:
    """The devices that `site.toml` names."""
    from rigd.capture.devices import open_rig

    slowest_fps = min((camera.fps for camera in config.cameras), default=30)
    return Source(open_rig(config, site, csi), 1 / slowest_fps)


def open_replay(path: Path, speed: float, after_s: float | None = None) -> Source:
    """A take's folder or a `.dat` file; refused if nothing in it can be played."""
    take = Take(path)
    has_packets = next(take.stream_packets(), None) is not None
    if not has_packets and not take.frame_sets:
        cause = next(iter(take.warnings()), "it holds no csi.dat and no frames")
        raise InputError(f"{path}: nothing to replay: {cause.removeprefix(f'{path.name}: ')}")
    times_s = _frame_times_s(take)
    sets = (RecordedSet(n, time_s, partial(_jpegs, take, n)) for n, time_s in times_s.items())
    steps_s = [later - earlier for earlier, later in pairwise([0.0, *times_s.values()])]
    rig = ReplayRig(
        take.stream_packets() if has_packets else None, sets, take.cameras, speed, after_s
    )
    return Source(rig, median(steps_s) if steps_s else _PERIOD_WITHOUT_A_LOG_S, take)


def _frame_times_s(take: Take) -> dict[int, float]:
    """As `take.json` has them; otherwise spread evenly, each at the end of its share of the log."""
    numbers, recorded = list(take.frame_sets), take.info.frame_sets
    if not numbers or numbers[-1] < len(recorded):
        return {number: recorded[number].time_s for number in numbers}
    summary = LogSummary()
    for packets in take.stream_packets():
        summary.add(packets)
    # A gap in the numbers is a time without frames.
    slots = numbers[-1] - numbers[0] + 1
    period_s = (summary.duration_s or _PERIOD_WITHOUT_A_LOG_S * len(numbers)) / slots
    return {number: (number - numbers[0] + 1) * period_s for number in numbers}


def _jpegs(take: Take, number: int) -> dict[str, bytes]:
    found = {camera: take.jpeg(name) for camera, name in take.frame_sets[number].items()}
    return {camera: jpeg for camera, jpeg in found.items() if jpeg is not None}
