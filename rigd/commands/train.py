"""`rigd train`"""

from pathlib import Path

import click

from rigd.commands.options import PATH, model_folder, site_option


@click.command("train")
@site_option
@click.option(
    "--out",
    "--model",
    type=PATH,
    metavar="DIR",
    help="Where the model goes.  [default: the site's model/]",
)
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True)
def command(site: Path, out: Path | None, seed: int) -> None:
    """Train the networks and map the landmarks, from the reference takes."""
    from rigd.pipeline.training import train_site
    from rigd.site.site import Site
    from rigd.system.terminal import show_progress

    folder = model_folder(site, out)
    model = train_site(Site.open(site), folder, seed, show_progress)
    marks, takes = len(model.manifest.marks), len(model.manifest.takes)
    click.echo(f"{folder}: trained on {takes} takes at {marks} marks ({', '.join(model.files)})")
