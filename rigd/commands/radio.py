"""`rigd radio`"""

import time

import click

from rigd.commands.card_options import channel_option, width_option


@click.command("radio")
@click.argument("role", type=click.Choice(["receiver", "transmitter"]))
@channel_option
@width_option
@click.option(
    "--watch",
    is_flag=True,
    help="Stay, and set the receiver up again after an rfkill block or when CSI stops.",
)
def command(role: str, channel: int, width: str, watch: bool) -> None:
    """Set the card up to receive or to transmit (as root).

    This reloads the Intel Wi-Fi driver, which ends any network connection through it.
    """
    if watch and role != "receiver":
        raise click.UsageError("--watch is for the receiver")
    from rigd.drivers.csi.card import Card
    from rigd.drivers.csi.card_setup import set_up_receiver, set_up_transmitter

    card, set_up = Card(), set_up_receiver if role == "receiver" else set_up_transmitter
    if not (watch and card.is_blocked()):
        click.echo(f"{set_up(card, channel, width)}: {role} on channel {channel} {width}")
    if watch:
        from rigd.drivers.csi.keeper import CHECK_EVERY_S, ReceiverKeeper
        from rigd.system.notify import notify

        keeper = ReceiverKeeper(card, channel, width)
        notify("READY=1")
        while True:
            notify(f"STATUS={keeper.check()}")
            time.sleep(CHECK_EVERY_S)
