"""Options that say whose fixes they are, and which point of the trolley they are about."""

from typing import TYPE_CHECKING

import click

from rigd.commands.options import FiniteRange, Verb

if TYPE_CHECKING:
    from rigd.pipeline.trolley import Trolley

_MAX_NAME_LENGTH = 64
_METRES, _DEGREES = FiniteRange(-10, 10), FiniteRange(-360, 360)


def trolley_options(verb: Verb) -> Verb:
    """`--rig-name` and `--base`."""
    name = click.option(
        "--rig-name",
        metavar="NAME",
        envvar="RIGD_RIG_NAME",
        callback=_check_name,
        help="In fixes and MQTT topics.  [default: $RIGD_RIG_NAME, then after this laptop]",
    )
    base = click.option(
        "--base",
        metavar="X,Y[,YAW]",
        envvar="RIGD_BASE",
        callback=_check_base,
        help="The point that fixes are about, such as the axle: metres ahead and to the left of"
        " the point that stood over the marks, and degrees that it is turned to the left.",
    )
    return name(base(verb))


def trolley_of(rig_name: str | None, base: str | None) -> "Trolley":
    """What the two options say."""
    from rigd.pipeline.trolley import Base, Trolley, laptop_name

    place = dict(zip(Base.model_fields, map(float, base.split(",") if base else ()), strict=False))
    return Trolley(name=rig_name or laptop_name(), base=Base(**place))


def _check_name(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    if name is None or (name.strip() and name.isprintable() and len(name) <= _MAX_NAME_LENGTH):
        return name
    raise click.BadParameter(f"a name has 1 to {_MAX_NAME_LENGTH} printable characters.")


def _check_base(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text is not None:
        if len(numbers := text.split(",")) not in (2, 3):
            raise click.BadParameter("give two or three numbers with decimal points: -0.35,0")
        for number, kind in zip(numbers, (_METRES, _METRES, _DEGREES), strict=False):
            kind.convert(number, option, context)
    return text
