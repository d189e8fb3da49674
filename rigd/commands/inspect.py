"""`rigd inspect`"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from rigd.commands.options import PATH, json_option


@click.command("inspect")
@click.argument("log", type=PATH, metavar="FILE.dat")
@json_option
@click.option(
    "--plot",
    type=PATH,
    metavar="FILE",
    help="Draw amplitude over time and packet rate by sender (.png, .svg or .pdf).",
)
def command(log: Path, as_json: bool, plot: Path | None) -> None:
    """Say what a CSI log holds, and what was skipped and why."""
    from rigd.drivers.csi.summary import summarise_log

    log = log / "csi.dat" if log.is_dir() else log
    summary = summarise_log(log)
    if plot:
        from rigd.plots.log import plot_log
        from rigd.site.outputs import check_outputs

        check_outputs([plot], [log])
        plot_log(log, plot)
    click.echo(json.dumps(summary) if as_json else "\n".join(_in_words(summary)))


def _in_words(summary: dict[str, Any]) -> Iterator[str]:
    from rigd.drivers.csi.reader import SKIP_REASONS

    def counted(key: str, unit: str = "") -> str:
        return ", ".join(f"{name}{unit} ({count})" for name, count in summary[key].items())

    rate = f", {summary['packets_per_s']:g} a second" if summary["packets_per_s"] else ""
    yield f"{summary['packets']} usable packets in {summary['duration_s']:.2f} s{rate}"
    yield f"mean signal strength: {summary['mean_rss_dbm']:.1f} dBm"
    yield f"antennas x streams: {counted('shapes')}"
    yield f"channel width: {counted('widths_mhz', ' MHz')}"
    yield "senders:"
    yield from (f"  {count:9}  {sender}" for sender, count in summary["senders"].items())
    if list(summary["senders"]) == ["unknown"]:
        yield "  (to tell transmitters apart, load the driver with connector_log=0x5)"
    if gaps := summary["count_gaps"]:
        yield f"gaps in the card's count, where packets were lost before logging: {gaps}"
    yield "skipped:" if summary["skipped"] else "skipped: nothing"
    yield from (f"  {count:9}  {SKIP_REASONS[why]}" for why, count in summary["skipped"].items())
