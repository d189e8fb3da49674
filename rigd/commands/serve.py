"""`rigd serve`"""

from functools import partial
from pathlib import Path
from typing import Any

import click

from rigd.commands import options
from rigd.commands.options import PATH
from rigd.commands.ros_options import ros_options, ros_settings
from rigd.commands.trolley_options import trolley_of, trolley_options


@click.command("serve")
@options.site_option
@options.model_option
@options.method_option
@trolley_options
@click.option("--replay", type=PATH, metavar="TAKE", help="Play a take, walk or log, then end.")
@options.speed_option
@click.option("--loop", is_flag=True, help="Play the replay again and again.")
@options.csi_option
@options.json_option
@click.option("--quiet", is_flag=True, help="Print no fixes.")
@options.http_option
@click.option("--mqtt", metavar="URL", help="Publish to mqtt[s]://HOST[:PORT][/PREFIX].")
@click.option("--publish", metavar="ENDPOINT", help="Also publish on ZeroMQ: tcp://0.0.0.0:5556.")
@click.option("--keys", type=PATH, metavar="DIR", help="For --publish; `rigd keys` makes them.")
@ros_options
@options.record_option
@options.record_mb_option
def command(
    site: Path,
    model: Path | None,
    method: str,
    rig: Path | None,
    rig_name: str | None,
    base: str | None,
    replay: Path | None,
    speed: float,
    loop: bool,
    csi: str | None,
    as_json: bool,
    quiet: bool,
    http: str | None,
    mqtt: str | None,
    publish: str | None,
    keys: Path | None,
    record: Path | None,
    record_mb: int | None,
    **ros: Any,
) -> None:
    """Say live where the rig is. SIGHUP loads the model and --rig anew."""
    if replay and csi:
        raise click.UsageError("--replay brings its own packets, so it can't go with --csi")
    if keys and not publish:
        raise click.UsageError("--keys needs --publish")
    if not replay and (loop or speed != 1):
        raise click.UsageError("--speed and --loop need --replay")
    if record_mb and not record:
        raise click.UsageError("--record-mb needs --record")
    destinations = not quiet, as_json, http, mqtt, publish, keys, ros_settings(ros)
    from rigd.commands.inputs import Inputs
    from rigd.daemon.plan import Request
    from rigd.daemon.serve import Destinations, serve

    inputs = Inputs.of(site, model, *filter(None, [replay]))
    replay = replay and inputs.recording
    if record and replay and record.resolve() in (replay.resolve(), *replay.resolve().parents[:1]):
        raise click.UsageError("--record would overwrite what --replay plays; give another folder")
    own_site, folder = inputs.own_site, inputs.model
    trolley = partial(trolley_of, rig, rig_name, base)
    serve(
        Request(own_site, folder, method, csi, replay, speed, loop, record, record_mb, trolley),
        Destinations(*destinations),
    )
