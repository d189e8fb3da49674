"""`rigd init`"""

from pathlib import Path

import click

from rigd.commands.floor_options import Places, marks_option, rooms_option
from rigd.commands.options import FiniteRange, is_given, site_option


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
    collect = "`rigd collect --walk NAME`"
    if points and not typed:
        collect = f"`rigd collect` on every mark, or {collect} past four of them"
    click.echo(f"Next: check {CONFIG_FILE}, run `rigd doctor`, and then {collect}.")
