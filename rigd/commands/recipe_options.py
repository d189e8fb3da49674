"""The options that choose how the paper's networks are trained."""

import click

recipe_option = click.option(
    "--recipe",
    default="default",
    metavar="paper|FILE.toml",
    help="Train the networks as the paper does, or as this file says.  [default: rigd's best]",
)
set_option = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change one setting of the recipe, such as inputs.cameras=cam0,cam2; repeat it for more.",
)
