"""The options that describe a floor: its rooms, and its marks."""

import re

import click

_SIZE, _OFFSET = r"(\d{1,6}(?:\.\d+)?)", r"(-?\d{1,6}(?:\.\d+)?)"
_CORNER = rf"\(?{_OFFSET}\s*,\s*{_OFFSET}\)?"
_ROOM = re.compile(r"(.{1,200})[:=]\s*(.*?)\s*")
_RECTANGLE = re.compile(rf"{_SIZE}\s*x\s*{_SIZE}(?:\s*@\s*{_CORNER})?")
_PLACES = re.compile(rf"{_CORNER}(?:(?:[\s;/]+|(?<=\)),\s*){_CORNER}){{2,}}")
Places = tuple[tuple[float, float], ...]


def _parse_rooms(_: click.Context, __: click.Parameter, texts: tuple[str]) -> dict[str, Places]:
    rooms: dict[str, Places] = {}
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


def _outline(shape: str, free_x: float) -> Places | None:
    if corners := _places(shape):
        return corners[:-1] if corners[3:] and corners[-1] == corners[0] else corners
    match = _RECTANGLE.fullmatch(shape)
    if not (match and float(match[1]) and float(match[2])):
        return None
    left, bottom = (float(match[3]), float(match[4])) if match[3] else (free_x, 0.0)
    right, top = round(left + float(match[1]), 3), round(bottom + float(match[2]), 3)
    return (left, bottom), (right, bottom), (right, top), (left, top)


def _parse_marks(_: click.Context, __: click.Parameter, text: str | None) -> Places:
    if text is not None and not _places(text.strip()):
        raise click.BadParameter(f"{text!r} is not three places or more, like '1,1 15,1 15,3.4'")
    return _places((text or "").strip())


def _places(text: str) -> Places:
    """Three or more, or none."""
    found = re.findall(_CORNER, text) if _PLACES.fullmatch(text) else ()
    return tuple((float(x), float(y)) for x, y in found)


rooms_option = click.option(
    "--room",
    "rooms",
    multiple=True,
    callback=_parse_rooms,
    metavar="NAME:SHAPE",
    help="A room, in metres. A rectangle is WxD[@X,Y], with its lower left corner (without one, to"
    " the right of the rooms before). Any other shape is its corners in order: 'wing:0,0 8,0 8,3"
    " 3,3 3,7 0,7'. Repeat it for each room.",
)
marks_option = click.option(
    "--marks",
    callback=_parse_marks,
    metavar="'X,Y X,Y X,Y...'",
    help="The taped marks on which a survey walk will stop, in place of a grid.",
)
