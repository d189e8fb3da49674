"""`rigd install`"""

from pathlib import Path
from typing import Any

import click

from rigd.commands.card_options import channel_option, number_option, width_option
from rigd.commands.options import (
    PATH,
    csi_option,
    http_option,
    model_folder,
    model_option,
    record_mb_option,
    record_option,
    site_option,
)
from rigd.commands.ros_options import ros_options, ros_settings
from rigd.commands.trolley_options import trolley_options

root_option = click.option(
    "--root",
    type=PATH,
    metavar="DIR",
    help="Only write the files, under this folder: add no user and start nothing.",
)


@click.group("install")
def command() -> None:
    """Install and start the systemd units (as root)."""


@command.command()
@site_option
@model_option
@csi_option
@trolley_options
@http_option
@click.option("--mqtt", metavar="URL", help="As for `rigd serve`.")
@click.option("--publish", metavar="ENDPOINT", help="As for `rigd serve`.")
@click.option("--keys", type=PATH, metavar="DIR", help="As for `rigd serve`.")
@ros_options
@record_option
@record_mb_option
@root_option
def receiver(
    site: Path,
    model: Path | None,
    csi: str | None,
    rig: Path | None,
    keys: Path | None,
    record: Path | None,
    record_mb: int | None,
    root: Path | None,
    **outputs: Any,
) -> None:
    """The rig's laptop: its radio set-up, and `rigd serve` once there is a model."""
    from rigd.service.install import install
    from rigd.service.receiver import receiver_plan

    outputs["record-mb"] = str(record_mb) if record_mb else None
    if ros := ros_settings(outputs):
        import rigd.ros.dds  # noqa: F401  # says now if the extra is missing

        outputs["ros_domain"] = str(ros.domain)  # a service has no $ROS_DOMAIN_ID
    plan = receiver_plan(site, model_folder(site, model), csi, keys, outputs, record, rig)
    click.echo(install(plan, root))


@command.command()
@number_option
@channel_option
@width_option
@root_option
def transmitter(number: int, channel: int, width: str, root: Path | None) -> None:
    """A transmitter: its radio set-up, and `rigd transmit`."""
    from rigd.service.install import install
    from rigd.service.plans import transmitter_plan

    click.echo(install(transmitter_plan(number, channel, width), root))
