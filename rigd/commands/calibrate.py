"""`rigd calibrate`"""

from pathlib import Path

import click

from rigd.commands import options
from rigd.commands.options import PATH, FiniteRange
from rigd.commands.trolley_options import rig_name_option


@click.command("calibrate")
@click.argument("recordings", nargs=-1, type=PATH, metavar="[TAKE_OR_WALK]...")
@click.option("--out", type=PATH, required=True, metavar="RIG.json", help="For `--rig`.")
@options.site_option
@options.model_option
@rig_name_option("the name of --out; for rig.json, after this laptop")
@click.option(
    "--seconds",
    type=FiniteRange(1, 600),
    default=30,
    show_default=True,
    help="How long the live rig is watched.",
)
@options.csi_option
def command(
    recordings: tuple[Path, ...],
    out: Path,
    site: Path,
    model: Path | None,
    rig_name: str | None,
    seconds: float,
    csi: str | None,
) -> None:
    """Fit a repaired or second trolley to a model's map. The model is not changed.

    Give a short walk, a folder of `serve --record`, or a few takes, all from surveyed places.
    With none, push the live rig about while it is watched.
    """
    if recordings and (csi or options.is_given("seconds")):
        raise click.UsageError("--seconds and --csi are for the live rig, so name no recording")
    from rigd.commands.inputs import Inputs
    from rigd.pipeline.calibration import calibrate_rig, played, watched
    from rigd.pipeline.model import Model
    from rigd.pipeline.trolley import name_for_file
    from rigd.site.config import CONFIG_FILE, read_config
    from rigd.site.outputs import check_outputs, write_output
    from rigd.site.site import is_site
    from rigd.site.take import Take
    from rigd.site.walk import walks_in
    from rigd.system.terminal import show_progress

    inputs = Inputs.of(site, model, *recordings)
    home = inputs.own_site
    out.parent.stat()  # a mistyped folder is an error before the long part
    if out.is_dir():
        raise click.ClickException(f"{out}: is a folder; name a file, such as {out / 'rig.json'}")
    check_outputs([out], [home, inputs.model, *inputs.recordings])
    loaded = Model.load(inputs.model)
    config = read_config(home / CONFIG_FILE) if home and is_site(home) else loaded.manifest.site
    if recordings:
        walks = (walk for path in inputs.recordings for walk in walks_in(path))
        seen = played(loaded, (Take(walk.path) for walk in walks))
    else:
        seen = watched(loaded, config, home or Path(), csi, seconds)
    name = rig_name or name_for_file(out)
    calibrated = calibrate_rig(loaded, name, seen, config.cameras, show_progress)
    write_output(out, calibrated.file.text().encode())
    click.echo(calibrated.report)
    click.echo(f"Wrote the rig {name!r}. Use it with --rig {click.format_filename(out)}")
