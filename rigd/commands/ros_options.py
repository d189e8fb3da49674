"""The options of the ROS 2 output."""

import os
import re
from typing import Any

import click

from rigd.commands.options import Verb
from rigd.ros.names import LOOPBACK, NAME_PATTERN, Names, RosSettings

_DOMAINS = click.IntRange(0, 232)


def _check_name(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    if name is None or (re.fullmatch(NAME_PATTERN, name := name.strip("/")) and "__" not in name):
        return name
    raise click.BadParameter("a ROS name has letters, digits, _ and /, and starts with a letter.")


def _name_option(option: str, default: str) -> Any:
    return click.option(option, metavar="NAME", callback=_check_name, help=f"[default: {default}]")


_OPTIONS = (
    click.option("--ros", is_flag=True, help="Publish to ROS 2; by default on this laptop only."),
    click.option(
        "--ros-interface",
        metavar="NAME",
        help="Publish on this network, such as eth0. Anybody on it can then read the fixes.",
    ),
    click.option("--ros-domain", type=_DOMAINS, help="[default: $ROS_DOMAIN_ID, then 0]"),
    _name_option("--ros-namespace", Names.namespace),
    _name_option("--ros-map-frame", Names.map_frame),
    _name_option("--ros-base-frame", Names.base_frame),
)


def ros_options(verb: Verb) -> Verb:
    """`--ros`, and those that start with `--ros-`."""
    for option in reversed(_OPTIONS):
        verb = option(verb)
    return verb


def ros_settings(options: dict[str, Any]) -> RosSettings | None:
    """What they say, among a verb's other options."""
    given = {
        name.removeprefix("ros_"): value
        for name, value in options.items()
        if name.startswith("ros_") and value is not None
    }
    if not options["ros"]:
        if given:
            raise click.UsageError(f"--ros-{next(iter(given)).replace('_', '-')} needs --ros")
        return None
    try:
        domain = _DOMAINS(given.pop("domain", os.environ.get("ROS_DOMAIN_ID") or 0))
    except click.BadParameter as error:
        raise click.UsageError(f"ROS_DOMAIN_ID: {error.message}") from None
    interface = given.pop("interface", LOOPBACK)
    return RosSettings(Names(**given), domain, interface)
