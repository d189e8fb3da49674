"""`rigd init`"""

import re
from pathlib import Path

import click

from rigd.commands.options import FiniteRange, site_option

_SIZE, _OFFSET = r"(\d{1,6}(?:\.\d+)?)", r"(-?\d{1,6}(?:\.\d+)?)"
_ROOM = re.compile(rf"(.{{1,200}})[:=]\s*{_SIZE}\s*x\s*{_SIZE}(?:\s*@\s*{_OFFSET},\s*{_OFFSET})?")
Outline = tuple[tuple[float, float], ...]


def _parse_rooms(_: click.Context, __: click.Parameter, texts: tuple[str]) -> dict[str, Outline]:
    rooms: dict[str, Outline] = {}
    free_x = 0.0
    for text in texts:
        match = _ROOM.fullmatch(text)
        if not (match and text.isprintable() and float(match[2]) and float(match[3])):
            raise click.BadParameter(f"{text!r} is not like lab:16.4x4.4 or hall:16.4x4@0,4.4")
        if match[1] in rooms:
            raise click.BadParameter(f"two rooms are named {match[1]!r}")
        left, bottom = (float(match[4]), float(match[5])) if match[4] else (free_x, 0.0)
        right, top = round(left + float(match[2]), 3), round(bottom + float(match[3]), 3)
        rooms[match[1]] = (left, bottom), (right, bottom), (right, top), (left, top)
        free_x = max(free_x, right)
    return rooms


@click.command("init")
@site_option
@click.option("--name", help="The site's name.  [default: its folder's]")
@click.option(
    "--room",
    "rooms",
    multiple=True,
    callback=_parse_rooms,
    metavar="NAME:WxD[@X,Y]",
    help="A room's width and depth in metres, and its lower left corner (without one, to the"
    " right of the rooms before). Repeat it for each room.",
)
@click.option(
    "--spacing",
    type=FiniteRange(min=0.05),
    default=1.2,
    show_default=True,
    help="Metres between marks.",
)
@click.option("--transmitters", type=click.IntRange(0, 32), default=4, show_default=True)
@click.option("--cameras", type=click.IntRange(0, 8), default=4, show_default=True)
def command(
    site: Path,
    name: str | None,
    rooms: dict[str, Outline],
    spacing: float,
    transmitters: int,
    cameras: int,
) -> None:
    """Write a new site, with a grid of marks in the given rooms."""
    from rigd.errors import InputError
    from rigd.site import create
    from rigd.site.config import CONFIG_FILE, Room, SiteConfig, Transmitter
    from rigd.site.points import POINTS_FILE
    from rigd.system.atomic import make_folder, write_file

    for table in (CONFIG_FILE, POINTS_FILE):
        if (site / table).exists():
            raise InputError(f"{site / table} already exists; not overwriting it")
    name = name or create.name_after(site)
    if len(name) > 200 or not name.isprintable():
        raise InputError("--name: give at most 200 printable characters")
    config = SiteConfig(
        name=name,
        rooms=tuple(Room(name=room, outline=outline) for room, outline in rooms.items()),
        transmitters=tuple(
            Transmitter(name=f"tx{n}", address=f"02:00:00:00:00:{n:02x}")
            for n in range(1, transmitters + 1)
        ),
    )
    marks = create.grid_of_marks(config.rooms, spacing)
    text = create.config_text(config)
    radio = (
        "# channel = 36  # the transmitters' Wi-Fi channel" if transmitters else 'source = "none"'
    )
    text += f"\n[radio]\n{radio}\n"
    if cameras:
        text += create.evenly_spread_cameras([f"cam{n}" for n in range(cameras)])
    make_folder(site)
    write_file(site / POINTS_FILE, create.points_text(marks).encode())
    write_file(site / CONFIG_FILE, text.encode())
    click.echo(f"{site}: a new site with {len(marks)} marks.")
    if not marks:
        click.echo(f"Type the marks into {POINTS_FILE}; --room would have laid out a grid.")
    click.echo(f"Next: check {CONFIG_FILE}, then run `rigd doctor` and `rigd collect`.")
