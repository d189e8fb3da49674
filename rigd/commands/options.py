"""Options that several verbs share."""

import math
from pathlib import Path
from typing import Any

import click

# Unchecked by click: a path that does not exist is bad input (exit 1), not wrong usage (exit 2).
PATH = click.Path(path_type=Path, readable=False)


class FiniteRange(click.FloatRange):
    """click's own range lets "nan" and "inf" through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value!r} is not a finite number.", param, ctx)
        return number


site_option = click.option(
    "--site",
    type=PATH,
    default=".",
    envvar="RIGD_SITE",
    metavar="DIR",
    help="The site's folder.  [default: $RIGD_SITE, then the current folder]",
)
model_option = click.option(
    "--model", type=PATH, metavar="DIR", help="The model's folder.  [default: the site's model/]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
csi_option = click.option(
    "--csi",
    metavar="SOURCE",
    help="Where packets come from: netlink (the card), none, - (standard input), or the path of"
    " a FIFO or a growing log.  [default: source under [radio] in site.toml, then netlink]",
)
speed_option = click.option(
    "--speed",
    type=FiniteRange(min=0),
    default=1.0,
    show_default=True,
    help="Of a replay. 0 is as fast as possible, with nothing dropped.",
)


def model_folder(site: Path, model: Path | None) -> Path:
    """The folder that `--site` and `--model` name together."""
    return model or site / "model"
