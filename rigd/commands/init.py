"""`rigd init`"""

import re
from pathlib import Path

import click

from rigd.commands.options import FiniteRange, site_option

_SIZE, _OFFSET = r"(\d{1,6}(?:\.\d+)?)", r"(-?\d{1,6}(?:\.\d+)?)"
_CORNER = rf"\(?{_OFFSET}\s*,\s*{_OFFSET}\)?"
_ROOM = re.compile(r"(.{1,200})[:=]\s*(.*?)\s*")
_RECTANGLE = re.compile(rf"{_SIZE}\s*x\s*{_SIZE}(?:\s*@\s*{_CORNER})?")
_POLYGON = re.compile(rf"{_CORNER}(?:(?:[\s;/]+|(?<=\)),\s*){_CORNER}){{2,}}")
Outline = tuple[tuple[float, float], ...]


def _parse_rooms(_: click.Context, __: click.Parameter, texts: tuple[str]) -> dict[str, Outline]:
    rooms: dict[str, Outline] = {}
    free_x = 0.0
    for text in texts:
        match = _ROOM.fullmatch(text)
        if not (match and text.isprintable() and (outline := _outline(match[2], free_x))):
            raise click.BadParameter(
                f"{text!r} is not like lab:16.4x4.4, hall:16.4x4@0,4.4 or, by its corners,"
                " 'wing:0,0 8,0 8,3 3,3 3,7 0,7'"
            )
        if match[1] in rooms:
            raise click.BadParameter(f"two rooms are named {match[1]!r}")
        rooms[match[1]] = outline
        free_x = max(free_x, *(x for x, _ in outline))
    return rooms


def _outline(shape: str, free_x: float) -> Outline | None:
    if _POLYGON.fullmatch(shape):
        corners = [(float(x), float(y)) for x, y in re.findall(_CORNER, shape)]
        return tuple(corners[:-1] if corners[3:] and corners[-1] == corners[0] else corners)
    match = _RECTANGLE.fullmatch(shape)
    if not (match and float(match[1]) and float(match[2])):
        return None
    left, bottom = (float(match[3]), float(match[4])) if match[3] else (free_x, 0.0)
    right, top = round(left + float(match[1]), 3), round(bottom + float(match[2]), 3)
    return (left, bottom), (right, bottom), (right, top), (left, top)


@click.command("init")
@site_option
@click.option("--name", help="The site's name.  [default: its folder's]")
@click.option(
    "--room",
    "rooms",
    multiple=True,
    callback=_parse_rooms,
    metavar="NAME:SHAPE",
    help="A room, in metres. A rectangle is WxD[@X,Y], with its lower left corner (without one, to"
    " the right of the rooms before). Any other shape is its corners in order: 'wing:0,0 8,0 8,3"
    " 3,3 3,7 0,7'. Repeat it for each room.",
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
    from rigd.site.mark_grid import grid_of_marks
    from rigd.site.points import POINTS_FILE
    from rigd.system.atomic import make_folder, write_file

    if (site / CONFIG_FILE).exists():
        raise InputError(f"{site / CONFIG_FILE} already exists; not overwriting it")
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
    marks = grid_of_marks(config.rooms, spacing)
    table, rows = site / POINTS_FILE, create.points_text(marks).encode()
    if table.exists() and table.read_bytes() != rows:  # the same is left by a run that was killed
        raise InputError(f"{table} already exists; not overwriting it")
    text = create.config_text(config)
    radio = (
        "# channel = 36  # the transmitters' Wi-Fi channel" if transmitters else 'source = "none"'
    )
    text += f"\n[radio]\n{radio}\n"
    if cameras:
        text += create.evenly_spread_cameras([f"cam{n}" for n in range(cameras)])
    make_folder(site)
    write_file(table, rows)
    write_file(site / CONFIG_FILE, text.encode())
    click.echo(f"{site}: a new site with {len(marks)} marks.")
    if not marks:
        click.echo(f"Type the marks into {POINTS_FILE}; --room would have laid out a grid.")
    click.echo(f"Next: check {CONFIG_FILE}, then run `rigd doctor` and `rigd collect`.")
