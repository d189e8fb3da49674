"""`rigd doctor`"""

import json
from pathlib import Path

import click

from rigd.commands.options import csi_option, json_option, model_folder, model_option, site_option


@click.command("doctor")
@site_option
@model_option
@csi_option
@json_option
def command(site: Path, model: Path | None, csi: str | None, as_json: bool) -> None:
    """Check the rig, and say how to mend what is wrong.

    It checks card, transmitters, cameras, disk and model. The exit code is 1 if something is wrong.
    """
    from rigd.doctor.examine import Machine, examine

    report = examine(site, model_folder(site, model), model is not None, csi, Machine())
    click.echo(json.dumps(report.as_json()) if as_json else report.as_text())
    if report.failed:
        raise click.ClickException(f"to be mended: {', '.join(report.failed)}")
