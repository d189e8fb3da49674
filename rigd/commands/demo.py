"""`rigd demo`"""

import shutil
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import click

from rigd.commands.options import PATH, http_option, json_option, speed_option

DEMO_SITE = Path(__file__).parent.parent / "demo_site"
_ANY_FREE_PORT = "127.0.0.1:0"


@click.command("demo")
@click.option(
    "--keep",
    type=PATH,
    metavar="DIR",
    help="Keep the site and its model there, to try other commands on. The demo then starts at"
    " once the next time.",
)
@json_option
@speed_option
@http_option
@click.option(
    "--loop/--no-loop",
    default=lambda: sys.stdout.isatty(),
    help="Walk again and again, until Ctrl-C.  [default: at a terminal]",
)
def command(keep: Path | None, as_json: bool, speed: float, http: str | None, loop: bool) -> None:
    """Map a simulated floor from one walk, and follow another."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="rigd-demo-") as scratch:
        import structlog

        from rigd.daemon.plan import Request
        from rigd.daemon.serve import Destinations, serve
        from rigd.models.networks.recipe import Recipe
        from rigd.pipeline.training import require_training_extra, train_site
        from rigd.site.site import Site
        from rigd.system.terminal import show_progress

        log = structlog.get_logger()
        log.info("This demo's floor is simulated: its pictures are rendered, its Wi-Fi computed.")
        site = _kept_site(keep) if keep else DEMO_SITE
        model = (keep or Path(scratch)) / "model"
        if not model.exists():
            require_training_extra()
            log.info("Training on the survey walk, which takes about a minute.")
            train_site(Site.open(site), model, Recipe(), show_progress)
        log.info("Following a later walk, the other way round.")
        in_place = sys.stdout.isatty() and not as_json  # or the map's address would scroll away
        serve(
            Request(site, model, replay=site / "walks" / "errand", speed=speed, loop=loop),
            Destinations(as_json=as_json, http=http or _ANY_FREE_PORT, in_place=in_place),
        )


def _kept_site(folder: Path) -> Path:
    """A new copy of the demo's site, or the one that is there."""
    from rigd.site.config import CONFIG_FILE, read_config
    from rigd.site.outputs import check_outputs

    config = folder / CONFIG_FILE
    if config.exists() and read_config(config).name == read_config(DEMO_SITE / CONFIG_FILE).name:
        return folder
    if folder.exists() and any(folder.iterdir()):
        raise click.ClickException(f"{folder}: holds other files than the demo's; name a new one")
    check_outputs([folder])
    # Without their modes, as the package may be read-only. The last file makes it a site.
    for file in sorted(DEMO_SITE.rglob("*.*"), key=lambda file: file.name == CONFIG_FILE):
        (copy := folder / file.relative_to(DEMO_SITE)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return folder
