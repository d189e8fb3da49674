"""`rigd locate`"""

import json
from pathlib import Path

import click

from rigd.commands.options import (
    json_option,
    method_option,
    model_folder,
    model_option,
    site_option,
)


@click.command("locate")
@click.argument("takes", nargs=-1, required=True)
@site_option
@model_option
@method_option
@json_option
def command(
    takes: tuple[str, ...], site: Path, model: Path | None, method: str, as_json: bool
) -> None:
    """Give one fix for each take: a take's folder, or a .dat file."""
    import structlog

    from rigd.pipeline.model import Model

    for take in takes:
        Path(take).stat()  # a mistyped path is an error before any answer is printed
    loaded = Model.load(model_folder(site, model))
    for take in takes:
        fix = loaded.locate(take, method)
        if as_json:
            click.echo(json.dumps({**fix.model_dump(), "take": take}))
            for warning in fix.warnings:
                structlog.get_logger().warning(f"{take}: {warning}")
        else:
            click.echo(f"{click.format_filename(take)}: {fix.describe()}")
