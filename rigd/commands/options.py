"""Options that several verbs share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from rigd.pipeline.methods import METHODS
from rigd.recorder.settings import SETTINGS as RECORDER

Verb = TypeVar("Verb", bound=Callable[..., None])


class _TextPath(click.Path):
    """Paths go into JSON messages and files, so they must be text."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if (shown := click.format_filename(value)) != str(value):
            raise click.ClickException(f"{shown}: the name is not valid UTF-8; rename it")
        return super().convert(value, param, ctx)


# Unchecked by click: a path that does not exist is bad input (exit 1), not wrong usage (exit 2).
PATH = _TextPath(path_type=Path, readable=False)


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
method_option = click.option(
    "--method",
    type=click.Choice(METHODS, case_sensitive=False),
    default="auto",
    show_default=True,
    help="auto is the whole pipeline, and coarse all of it but the landmarks. mi-frm, sc-afn and"
    " lc-dnn are the paper's networks, and the others rigd's own estimators.",
)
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
record_option = click.option(
    "--record",
    type=PATH,
    metavar="DIR",
    help="Keep the recent past there, as walks with their fixes.",
)
record_mb_option = click.option(
    "--record-mb",
    type=click.IntRange(min=RECORDER.least_mb),
    metavar="MB",
    help=f"The most that --record keeps.  [default: {RECORDER.default_mb}]",
)
# With any `default`, click 8.3 would ask for the address.
http_option = click.option(
    "--http",
    metavar="[HOST:PORT]",
    is_flag=False,
    flag_value="127.0.0.1:8765",
    help="Serve the live map, /api/fix and /metrics. Alone, it means 127.0.0.1:8765.",
)


def model_folder(site: Path, model: Path | None) -> Path:
    """The folder that `--site` and `--model` name together."""
    return model or site / "model"


def check_page_name(path: Path | None) -> None:
    """Under the name of a plot, a web page would look like a damaged one."""
    if path and path.suffix.lower() in (".pdf", ".png", ".svg"):
        raise click.ClickException(f"{path}: it is a web page, so let its name end in .html")


def is_given(name: str) -> bool:
    """Whether the running verb's option of this name has more than its default."""
    return click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT
