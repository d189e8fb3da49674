"""`rigd init`"""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rigd.commands.floor_options import Places, marks_option, rooms_option
from rigd.commands.options import FiniteRange, is_given, site_option

if TYPE_CHECKING:
    from rigd.site.config import SiteConfig
    from rigd.site.points import Point


@click.command("init")
@site_option
@click.option("--name", help="The site's name.  [default: its folder's]")
@rooms_option
@marks_option
@click.option(
    "--spacing",
    type=FiniteRange(min=0.05),
    default=1.2,
    show_default=True,
    help="Metres between the marks of a grid.",
)
@click.option("--transmitters", type=click.IntRange(0, 32), default=4, show_default=True)
@click.option("--cameras", type=click.IntRange(0, 8), default=4, show_default=True)
def command(
    site: Path,
    name: str | None,
    rooms: dict[str, Places],
    marks: Places,
    spacing: float,
    transmitters: int,
    cameras: int,
) -> None:
    """Write a new site.

    It has the --marks for a survey walk, or else a grid of marks in its rooms, to stand on.
    """
    if marks and is_given("spacing"):
        raise click.UsageError("--spacing is for a grid, so it can't go with --marks")
    import structlog

    from rigd.site.config import CONFIG_FILE, Room
    from rigd.site.create import create_site, new_config
    from rigd.site.layout import check_layout
    from rigd.site.mark_grid import check_outline, grid_of_marks
    from rigd.site.points import POINTS_FILE, Point

    outlined = [Room(name=room, outline=outline) for room, outline in rooms.items()]
    for room in outlined:
        check_outline(room)
    config = new_config(site, name, outlined, transmitters)
    typed = [Point(id=str(n), x=x, y=y) for n, (x, y) in enumerate(marks, 1)]
    check_layout(typed, config, {point.id for point in typed}, "--marks")
    points = typed or grid_of_marks(config.rooms, spacing)
    create_site(site, config, points, cameras)
    click.echo(f"{site}: a new site with {len(points)} marks.")
    if not points:
        click.echo(f"Type the marks into {POINTS_FILE}; --marks or --room would have done that.")
    for doubt in _doubts(typed, config):
        structlog.get_logger().warning(f"{doubt}; you can still edit {site / POINTS_FILE}")
    there = f" --site {shlex.quote(str(site))}" if is_given("site") else ""
    collect = f"`rigd collect{there} --walk NAME`"
    if points and not typed:
        collect = f"`rigd collect{there}` on every mark, or {collect} past four of them"
    click.echo(f"Next: check {site / CONFIG_FILE}, run `rigd doctor{there}`, and then {collect}.")


def _doubts(marks: Sequence["Point"], config: "SiteConfig") -> Iterator[str]:
    """What would otherwise show only once the floor has been walked."""
    from rigd.collect.walking.stops import layout_problem
    from rigd.site.layout import layout_flaws

    yield from (flaw.text for flaw in layout_flaws(marks, config))
    if marks and layout_problem(marks):
        yield "the marks are all in a row, so no walk can be mapped: add one well off their line"
    for mark in marks if config.rooms else ():
        if not config.room_at(mark.x, mark.y):
            yield f"mark {mark.id} at {mark.x:g},{mark.y:g} lies in no room"
