"""Options of the verbs that set up and use a card."""

import click

channel_option = click.option(
    "--channel",
    type=click.IntRange(1, 196),
    required=True,
    help="The same on all machines, and one that local rules and `iw list` allow sending on.",
)
width_option = click.option(
    "--width", type=click.Choice(["HT20", "HT40+", "HT40-"]), default="HT20", show_default=True
)
number_option = click.option(
    "--number",
    type=click.IntRange(1, 255),
    required=True,
    help="This transmitter's own number: 2 sends as 02:00:00:00:00:02.",
)
