"""Talk to the surveyor: progress, verdicts, and the way through the missing marks."""

import sys
import time
from collections import deque

import click

from rigd.collect.collector import Collector
from rigd.collect.recording import Goal, Recording
from rigd.errors import EXPECTED_FAILURES, describe
from rigd.site.config import SiteConfig
from rigd.site.points import Point
from rigd.system.terminal import CLEAR_LINE, overwriting


class ProgressLine:
    """Counts for each transmitter and camera: in place on a terminal, else once a second."""

    def __init__(self, config: SiteConfig, goal: Goal) -> None:
        self._config, self._goal = config, goal
        self._in_place = sys.stderr.isatty()
        self._due_s = 0.0

    def __call__(self, recording: Recording) -> None:
        if time.monotonic() < self._due_s:
            return
        self._due_s = time.monotonic() + (0.1 if self._in_place else 1.0)
        total = recording.senders.total()
        words = [f"{total}/{self._goal.packets} packets"]
        for transmitter in self._config.transmitters:
            count = recording.senders[transmitter.address] if transmitter.address else total
            words.append(f"{transmitter.name}:{count}")
        words.append(f"| {len(recording.sets)}/{self._goal.frame_sets} sets")
        words += [f"{c.name}:{recording.frames[c.name]}" for c in self._config.cameras]
        line = " ".join(words)
        sys.stderr.write(overwriting(line) if self._in_place else f"{line}\n")
        sys.stderr.flush()


def collect_and_tell(collector: Collector, point: Point, redo: bool) -> bool:
    """Record one take and print its verdict. Returns whether it is good."""
    try:
        info, kept = collector.collect(point, redo)
    finally:
        if sys.stderr.isatty():
            click.echo(CLEAR_LINE, nl=False, err=True)
    click.echo(
        f"Point {point.id}: {'WEAK' if info.problems else 'good'}. Saved {info.packets} packets and"
        f" {len(info.frame_sets)} frame sets as a {info.role} take in {collector.path_of(point)}"
    )
    for problem in info.problems:
        click.echo(f"  - {problem}")
    if kept:
        click.echo(f"The take before is kept in {kept}; `rigd takes restore` puts it back.")
    return not info.problems


def missing_points(collector: Collector) -> list[Point]:
    """The marks that the survey lacks; for test takes, the test points if the site has any."""
    site = collector.site
    points = [point for point in site.points.values() if point.role == "reference"]
    if collector.as_test:
        points = [point for point in site.points.values() if point.role == "test"] or points
    role = "test" if collector.as_test else "reference"
    done = {
        take.point.id
        for take in site.takes()
        if (take.role == role if collector.survey is None else take.survey == collector.survey)
    }
    return [point for point in points if point.id not in done]


def guide(collector: Collector) -> None:
    """Lead through the missing points. The takes on disk are all the state that there is."""
    ahead = deque(missing_points(collector))
    last: Point | None = None
    while ahead or last:
        answer = _ask(collector.site.config, ahead[0] if ahead else None, len(ahead), last)
        if answer in ("q", "quit") or (not ahead and not answer):
            break
        if answer in ("r", "redo") and last:
            _attempt(collector, last, redo=True)
        elif answer in ("s", "skip") and ahead:
            ahead.popleft()
        elif answer:
            click.echo(f"{answer!r} is not one of the choices.", err=True)
        elif _attempt(collector, ahead[0], redo=False):
            last = ahead.popleft()
    left = len(missing_points(collector))
    click.echo(
        f"{left} points are still missing; the same command goes on with them."
        if left
        else "No point is missing. Next: `rigd status`, then `rigd train`."
    )


def _ask(config: SiteConfig, point: Point | None, left: int, last: Point | None) -> str:
    redo = [f"r: redo {last.id}"] if last else []
    if point:
        room = config.room_at(point.x, point.y)
        click.echo(
            f"\nStand the rig on point {point.id}{f' in {room}' if room else ''}: x {point.x:g},"
            f" y {point.y:g}, heading {point.heading_deg:g} ({left} to go).",
            err=True,
        )
    choices = ["Enter: record", "s: skip", *redo, "q: quit"] if point else ["Enter: finish", *redo]
    click.echo(f"{', '.join(choices)} > ", nl=False, err=True)
    line = sys.stdin.readline()
    return line.strip().lower() if line else "q"


def _attempt(collector: Collector, point: Point, redo: bool) -> bool:
    """A failure leaves the surveyor on the mark, free to mend it and try again."""
    try:
        if not collect_and_tell(collector, point, redo):
            click.echo("Mend that and answer r to record it again, or go on.", err=True)
    except EXPECTED_FAILURES as error:
        click.echo(f"Not taken: {describe(error)}", err=True)
        return False
    return True
