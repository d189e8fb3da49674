"""`rigd keys`"""

from pathlib import Path

import click

from rigd.commands.options import PATH


@click.command("keys")
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--client", default="client", show_default=True, help="Whom the keys are for.")
def command(folder: Path, client: str) -> None:
    """Make the CurveZMQ keys for watching from another machine."""
    from rigd.bus.keys import make_keys
    from rigd.site.text import check_name

    try:
        check_name(client)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--client") from None
    bundle = make_keys(folder, client)
    click.echo(f"On the rig:  rigd serve --publish tcp://0.0.0.0:5556 --keys {folder}")
    click.echo(f"Move {bundle} to the other machine, and there:")
    click.echo(f"             rigd watch --connect tcp://RIG:5556 --keys {bundle.name}")
