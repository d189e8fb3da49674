"""Judge a walk on disk, as `collect` judges one that is under way."""

from contextlib import closing
from dataclasses import dataclass, field

from rigd.capture.source import replay_take
from rigd.collect.walking.lookout import Lookout
from rigd.collect.walking.stops import points_of_other_surveys, stops_problem
from rigd.errors import EXPECTED_FAILURES, describe
from rigd.site.site import Site
from rigd.site.truth import read_truth
from rigd.site.walk import Walk

_POLL_S = 0.5


@dataclass
class WalkStatus:
    name: str
    role: str = "test"  # also while it is in doubt
    duration_s: float = 0.0
    packets: int = 0
    frame_sets: int = 0
    stops: list[str] = field(default_factory=list)  # their points, in the order of time
    problems: list[str] = field(default_factory=list)


def review(site: Site, walk: Walk) -> WalkStatus:
    """Reads every file, and never raises: what can't be read is one of its problems."""
    status = WalkStatus(walk.name)
    for part in (_check_tables, _play):
        try:
            part(site, walk, status)
        except EXPECTED_FAILURES as error:
            status.problems.append(describe(error).removeprefix(f"{walk.path}/"))
    info = walk.info
    if info.started and info.duration_s is None:
        status.problems.append(f"cut off at {status.duration_s:.0f} s; all before that is sound")
    if overruns := info.skipped.get("overruns"):
        status.problems.append(f"{overruns} buffer overruns lost data")
    status.problems = list(dict.fromkeys([*status.problems, *walk.warnings()]))
    return status


def _check_tables(site: Site, walk: Walk, status: WalkStatus) -> None:
    status.role = walk.role
    stops = walk.stops(site.points)
    status.stops = [stop.point for stop in stops]
    if not read_truth(walk):
        others = points_of_other_surveys(site, walk.name)
        status.problems += filter(None, [stops_problem(site, walk.role, stops, others)])


def _play(site: Site, walk: Walk, status: WalkStatus) -> None:
    source = replay_take(walk, speed=0)
    # A test walk may well be brisk on purpose.
    lookout = Lookout(site.config, source, minds_speed=status.role == "reference")
    with closing(source.rig):
        while readings := source.rig.poll(_POLL_S):
            lookout.see(readings)
            status.packets += len(readings.packets)
            status.frame_sets += bool(readings.frames)
            status.duration_s = round(readings.time_s, 1)
    status.problems += lookout.problems(0)
    if lookout.damaged_frames:
        status.problems.append(f"{lookout.damaged_frames} frames are damaged, and left out")
    if unlisted := set(walk.cameras) - {camera.name for camera in site.config.cameras}:
        status.problems.append(f"{', '.join(sorted(unlisted))}: not among the site's cameras")
