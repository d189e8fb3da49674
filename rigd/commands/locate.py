"""`rigd locate`"""

import json
from pathlib import Path

import click

from rigd.commands.options import json_option, method_option, model_option, site_option
from rigd.commands.trolley_options import trolley_of, trolley_options


@click.command("locate")
@click.argument("takes", nargs=-1, required=True)
@site_option
@model_option
@method_option
@trolley_options
@json_option
def command(
    takes: tuple[str, ...],
    site: Path,
    model: Path | None,
    method: str,
    rig: Path | None,
    rig_name: str | None,
    base: str | None,
    as_json: bool,
) -> None:
    """Give a fix for each take, and for each frame set of a walk.

    A take is a folder, a .dat file, or a name that `rigd takes` lists. A folder of takes stands for
    all of them.
    """
    import structlog

    from rigd.commands.inputs import Inputs, recordings_in
    from rigd.pipeline.misfits import warn_of_misfits
    from rigd.pipeline.model import Model
    from rigd.pipeline.playback import locate_walk
    from rigd.site.take import Take
    from rigd.site.walk import is_walk

    inputs = Inputs.of(site, model, *map(Path, takes))
    found = [
        typed if path == Path(typed) else str(path)
        for typed, named in zip(takes, inputs.recordings, strict=True)
        for path in recordings_in(named)
    ]
    loaded = Model.load(inputs.model, trolley_of(rig, rig_name, base))
    changes = warn_of_misfits(loaded.manifest, inputs.own_site, loaded.trolley)
    for take in found:
        walked = is_walk(Take(Path(take)))
        told = set(changes)
        for fix in locate_walk(loaded, take, method) if walked else [loaded.locate(take, method)]:
            fix = fix.with_warnings(changes)
            if as_json:
                click.echo(json.dumps({**fix.model_dump(), "take": take}))
                for warning in fix.warnings:
                    if warning not in told:
                        structlog.get_logger().warning(f"{take}: {warning}")
                told.update(fix.warnings)
            else:
                frame = f", frame {fix.frame:3}" if walked and fix.frame is not None else ""
                click.echo(f"{click.format_filename(take)}{frame}: {fix.describe()}")
