"""The log reader beside csiread, in one run: python -m tools.bench.reader LOG.dat...

csiread's `read()` checks nothing and crashes on a damaged log, so give only sound ones.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import csiread

from rigd.drivers.csi.logfile import read_log, stream_log
from rigd.system.terminal import aligned
from tools.sim.recordings import long_log


def best_rate(read: Callable[[], int]) -> float:
    """Packets a second of processor time, the best of five."""
    rates = []
    for _ in range(5):
        started = time.process_time()
        rates.append(read() / (time.process_time() - started))
    return max(rates)


def rates_of(log: Path, streams: int) -> list[float]:
    def peer(scaled: bool) -> int:
        reader = csiread.Intel(str(log), 3, streams, if_report=False)
        reader.read()
        return len(reader.get_scaled_csi() if scaled else reader.csi)

    return [
        best_rate(lambda: sum(len(packets) for packets in stream_log(log))),
        best_rate(lambda: sum(len(packets.csi()) for packets in stream_log(log))),
        best_rate(lambda: peer(scaled=False)),
        best_rate(lambda: peer(scaled=True)),
    ]


@click.command()
@click.argument("logs", nargs=-1, required=True, type=click.Path(path_type=Path, exists=True))
def main(logs: tuple[Path, ...]) -> None:
    rows = [["packets/s", "rigd, checked", "rigd, also scaled", "csiread", "csiread, scaled"]]
    with tempfile.TemporaryDirectory() as scratch:
        for log in logs:
            repeated = long_log(log, Path(scratch, "long.dat"), 30 * 2**20)
            rates = rates_of(repeated, int(read_log(log).streams.max()))
            rows.append([log.name, *(f"{rate:,.0f}" for rate in rates)])
    click.echo(aligned(rows))


if __name__ == "__main__":
    main()
