"""`rigd demo`"""

import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import click

from rigd.commands.options import http_option, json_option, speed_option

DEMO_SITE = Path(__file__).parent.parent / "demo_site"


@click.command("demo")
@json_option
@speed_option
@http_option(default="127.0.0.1:0")
@click.option(
    "--loop/--no-loop",
    default=lambda: sys.stdout.isatty(),
    help="Walk again and again, until Ctrl-C.  [default: at a terminal]",
)
def command(as_json: bool, speed: float, http: str, loop: bool) -> None:
    """Train on a small simulated site, then serve a recorded walk through it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="rigd-demo-") as folder:
        import structlog

        from rigd.daemon.plan import Request
        from rigd.daemon.serve import Destinations, serve
        from rigd.models.networks.recipe import Recipe
        from rigd.pipeline.training import train_site
        from rigd.site.site import Site
        from rigd.system.terminal import show_progress

        structlog.get_logger().info(
            "This demo's data is simulated: ray-traced Wi-Fi and rendered pictures of an office."
        )
        model = Path(folder, "model")
        train_site(Site.open(DEMO_SITE), model, Recipe(), show_progress)
        serve(
            Request(DEMO_SITE, model, replay=DEMO_SITE / "walk", speed=speed, loop=loop),
            Destinations(as_json=as_json, http=http),
        )
