"""`rigd collect`"""

import math
import signal
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rigd.commands.options import PATH, FiniteRange, csi_option, is_given, site_option, speed_option

if TYPE_CHECKING:
    from rigd.capture.source import Source


@click.command("collect")
@site_option
@click.option("--point", metavar="ID", help="Record this one point, without a prompt.")
@click.option("--walk", metavar="NAME", help="Record while you push the rig, and name your stops.")
@click.option("--survey", metavar="NAME", help="[default: reference, or test for a test take]")
@click.option("--packets", type=click.IntRange(0, 100_000), default=1000, show_default=True)
@click.option("--frames", type=click.IntRange(0, 1000), default=40, show_default=True)
@click.option("--test", "as_test", is_flag=True, help="A test take: training never sees it.")
@click.option(
    "--redo",
    is_flag=True,
    help="Replace the take or walk, unless the new one is clearly worse. Both are kept.",
)
@click.option(
    "--timeout",
    type=FiniteRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Then it ends, however short.  [default: 20, more for a large take, none for a walk]",
)
@csi_option
@click.option("--replay", type=PATH, metavar="TAKE", help="Record from a take, not from the rig.")
@speed_option
def command(
    site: Path,
    point: str | None,
    walk: str | None,
    survey: str | None,
    packets: int,
    frames: int,
    as_test: bool,
    redo: bool,
    timeout: float | None,
    csi: str | None,
    replay: Path | None,
    speed: float,
) -> None:
    """Record a survey walk, or takes at the marks.

    Without --walk or --point, it leads through the points that are still missing.
    """
    if walk is not None:
        _refuse_options_of_takes()
    elif point is None and (redo or csi == "-"):
        raise click.UsageError(f"{'--redo' if redo else '--csi -'} needs --point or --walk")
    if replay and csi:
        raise click.UsageError("--replay brings its own packets, so it can't go with --csi")
    if not packets and not frames:
        raise click.UsageError("--packets and --frames can't both be 0")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    import structlog

    from rigd.capture.devices import STANDARD_INPUT, csi_source
    from rigd.capture.source import open_live, open_replay
    from rigd.collect.recording import Goal
    from rigd.collect.session import collect_takes
    from rigd.collect.walking.session import collect_walk
    from rigd.site.layout import layout_flaws
    from rigd.site.points import POINTS_FILE
    from rigd.site.site import Site
    from rigd.system.keyboard import open_keyboard

    opened = Site.open(site)
    for flaw in layout_flaws(list(opened.points.values()), opened.config):
        structlog.get_logger().warning(f"{site / POINTS_FILE}: {flaw.text}")

    def open_source() -> "Source":
        return open_replay(replay, speed) if replay else open_live(opened.config, site, csi)

    if walk is None:
        timeout = timeout or (math.inf if replay else max(20, packets / 100, frames / 5))
        goal = Goal(packets, frames, timeout)
        collect_takes(opened, point, survey, goal, open_source, as_test=as_test, redo=redo)
        return
    source = open_source()
    takes_stdin = not replay and csi_source(opened.config, site, csi) == STANDARD_INPUT
    with closing(source.rig), open_keyboard("/dev/tty" if takes_stdin else None) as keyboard:
        limit_s = timeout or math.inf
        collect_walk(opened, walk, source, keyboard, as_test=as_test, redo=redo, timeout_s=limit_s)


def _refuse_options_of_takes() -> None:
    for name in ("point", "survey", "packets", "frames"):
        if is_given(name):
            raise click.UsageError(f"--{name} is for a standing take, so it can't go with --walk")
