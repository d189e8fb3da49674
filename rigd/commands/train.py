"""`rigd train`"""

from pathlib import Path

import click

from rigd.commands.options import PATH, model_folder, site_option
from rigd.commands.recipe_options import recipe_option, set_option


@click.command("train")
@site_option
@click.option(
    "--out",
    "--model",
    type=PATH,
    metavar="DIR",
    help="Where the model goes.  [default: the site's model/]",
)
@recipe_option
@set_option
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), help="[default: the recipe's, or 0]")
@click.option(
    "--undo",
    type=click.IntRange(min=0),
    is_flag=False,
    flag_value=0,
    metavar="[N]",
    help="Train nothing, but put back the model that was last replaced, or kept model number N.",
)
def command(
    site: Path,
    out: Path | None,
    recipe: str,
    overrides: tuple[str, ...],
    seed: int | None,
    undo: int | None,
) -> None:
    """Map the landmarks and train the networks.

    It uses the reference walks and takes. The model that it replaces is kept in model.set-aside.
    """
    folder = model_folder(site, out)
    if undo is not None:
        _undo(folder, undo)
        return
    from rigd.pipeline.recipes import read_recipe
    from rigd.pipeline.training import train_site
    from rigd.site.site import Site
    from rigd.system.terminal import show_progress

    chosen = read_recipe(recipe, overrides if seed is None else (*overrides, f"seed={seed}"))
    model = train_site(Site.open(site), folder, chosen, show_progress)
    takes = f"{len(model.manifest.takes)} takes at " if model.manifest.takes else ""
    click.echo(f"{folder}: trained on {takes}{model.manifest.trained_on}")


def _undo(folder: Path, number: int) -> None:
    from rigd.pipeline.model_shelf import restore_model

    manifest, kept = restore_model(folder, number)
    click.echo(f"{folder}: the model of {manifest.created} is back")
    if kept:
        click.echo(f"The other is kept in {kept}; `rigd train --undo` changes back to it.")
