"""`rigd radio`"""

import click

from rigd.commands.card_options import channel_option, width_option


@click.command("radio")
@click.argument("role", type=click.Choice(["receiver", "transmitter"]))
@channel_option
@width_option
def command(role: str, channel: int, width: str) -> None:
    """Set the card up to receive or to transmit (as root).

    This reloads the Intel Wi-Fi driver, which ends any network connection through it.
    """
    from rigd.drivers.csi.card import Card
    from rigd.drivers.csi.card_setup import set_up_receiver, set_up_transmitter

    set_up = set_up_receiver if role == "receiver" else set_up_transmitter
    interface = set_up(Card(), channel, width)
    click.echo(f"{interface}: {role} on channel {channel} {width}")
