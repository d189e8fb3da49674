"""Options that say whose fixes they are, and which point of the trolley they are about."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rigd.commands.options import PATH, FiniteRange, Verb

if TYPE_CHECKING:
    from rigd.pipeline.trolley import Trolley

_METRES, _DEGREES = FiniteRange(-10, 10), FiniteRange(-360, 360)

rig_option = click.option(
    "--rig",
    type=PATH,
    metavar="RIG.json",
    help="This trolley's cameras, from `rigd calibrate`, in place of the survey's.",
)


def rig_name_option(default: str) -> Callable[[Verb], Verb]:
    """`--rig-name`."""
    return click.option(
        "--rig-name",
        metavar="NAME",
        envvar="RIGD_RIG_NAME",
        callback=_check_name,
        help=f"In fixes and MQTT topics.  [default: $RIGD_RIG_NAME, then {default}]",
    )


def trolley_options(verb: Verb) -> Verb:
    """`--rig`, `--rig-name` and `--base`."""
    base = click.option(
        "--base",
        metavar="X,Y[,YAW]",
        envvar="RIGD_BASE",
        callback=_check_base,
        help="The point that fixes are about, such as the axle: metres ahead and to the left of"
        " the point that stood over the marks, and degrees that it is turned to the left.",
    )
    named: Verb = rig_name_option("that in --rig, then after this laptop")(base(verb))
    return rig_option(named)


def trolley_of(rig: Path | None, rig_name: str | None, base: str | None) -> "Trolley":
    """What the three options say."""
    from rigd.pipeline.trolley import Base, Trolley, with_rig_file

    place = dict(zip(Base.model_fields, map(float, base.split(",") if base else ()), strict=False))
    given = {"base": Base(**place), **({"name": rig_name} if rig_name else {})}
    return with_rig_file(Trolley.model_validate(given), rig)


def _check_name(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    if name is None:
        return None
    from rigd.pipeline.rig_file import check_rig_name

    try:
        return check_rig_name(name)
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None


def _check_base(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text is not None:
        if len(numbers := text.split(",")) not in (2, 3):
            raise click.BadParameter("give two or three numbers with decimal points: -0.35,0")
        for number, kind in zip(numbers, (_METRES, _METRES, _DEGREES), strict=False):
            kind.convert(number, option, context)
    return text
