"""`rigd transmit`"""

import signal

import click

from rigd.commands.card_options import number_option
from rigd.commands.options import FiniteRange


@click.command("transmit")
@number_option
@click.option("--interface", default="mon0", show_default=True, help="In monitor mode.")
@click.option("--interval-ms", type=FiniteRange(1, 1000), default=5.0, show_default=True)
@click.option("--count", type=click.IntRange(min=1), help="Stop after this many packets.")
def command(number: int, interface: str, interval_ms: float, count: int | None) -> None:
    """Run on a transmitter: send one packet every 5 ms."""
    from contextlib import suppress

    from rigd.drivers.csi.injector import Injector, open_monitor
    from rigd.system.notify import notify

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_monitor(interface) as link:
        injector = Injector(link, interface, number, interval_ms / 1000)
        with suppress(KeyboardInterrupt):
            click.echo(f"sending as {injector.address} on {interface}", err=True)
            notify("READY=1")
            for _ in injector.run(count):
                notify(f"WATCHDOG=1\nSTATUS={injector.summary()}")
    click.echo(injector.summary())
