"""`rigd watch`"""

import signal
from contextlib import suppress
from itertools import chain
from pathlib import Path

import click

from rigd.commands.options import PATH, json_option, model_folder, model_option, site_option

_ANSWERS_WITHIN_S = 2.0  # a daemon gives five fixes a second or more, even without sensors


@click.command("watch")
@site_option
@model_option
@json_option
@click.option("--connect", metavar="ENDPOINT", help="A daemon's --publish: tcp://rig:5556.")
@click.option("--keys", type=PATH, metavar="DIR", help="This client's folder from `rigd keys`.")
def command(
    site: Path, model: Path | None, as_json: bool, connect: str | None, keys: Path | None
) -> None:
    """Print the fixes of the daemon that has the same site or model."""
    if keys and not connect:
        raise click.UsageError("--keys needs --connect")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        import structlog

        from rigd.bus.subscriber import Subscription
        from rigd.outputs.console import fix_line

        log = structlog.get_logger()
        with Subscription(site, model=model, endpoint=connect, keys=keys) as fixes:
            if not fixes.connected:
                _doubt_the_folder(site, model)
                log.info(f"waiting for `rigd serve` of {(model or site).resolve()}")
            first = fixes.receive(_ANSWERS_WITHIN_S) if connect else None
            if connect and not first:
                log.warning(f"no fix from {connect} yet: check the address, and --keys")
            for fix in chain(filter(None, [first]), fixes):
                if fixes.missed:
                    log.warning(f"{fixes.missed} fixes were missed")
                    fixes.missed = 0
                click.echo(fix_line(fix, as_json))


def _doubt_the_folder(site: Path, model: Path | None) -> None:
    """Only a warning, as the site may be made while this waits."""
    import structlog

    from rigd.errors import InputError
    from rigd.site.site import require_site

    try:
        if not (model or model_folder(site, None).exists()):
            require_site(site)
    except InputError as error:
        structlog.get_logger().warning(str(error))
