"""`collect` of standing takes, from start to end."""

from collections.abc import Callable
from contextlib import closing

from rigd.capture.source import Source
from rigd.collect.collector import Collector
from rigd.collect.guide import ProgressLine, collect_and_tell, guide
from rigd.collect.recording import Goal
from rigd.errors import InputError
from rigd.site.points import POINTS_FILE
from rigd.site.site import Site


def collect_takes(
    site: Site,
    point: str | None,
    survey: str | None,
    goal: Goal,
    open_source: Callable[[], Source],
    *,
    as_test: bool,
    redo: bool,
) -> None:
    """At this point, or else at each that is missing."""
    if point is not None and point not in site.points:
        raise InputError(f"{site.path / POINTS_FILE} has no point {point!r}; add it there first")
    if not site.points:
        raise InputError(f"{site.path / POINTS_FILE} has no points yet; type them in first")
    source = open_source()

    def ready() -> Source:
        """The devices stay open between takes; a replay starts anew for each."""
        if source.take:
            return open_source()
        if point is None:
            source.rig.poll()  # discards what was sensed on the way to the mark
        return source

    with closing(source.rig):
        collector = Collector(site, survey, as_test, goal, ready, ProgressLine(site.config, goal))
        if point is None:
            guide(collector)
        else:
            collect_and_tell(collector, site.points[point], redo)
