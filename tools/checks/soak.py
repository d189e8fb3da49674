"""`serve` at full rate for a long time: python -m tools.checks.soak OFFICE MODEL [--minutes 30]

Sensor faults come and go and both of the card's counters wrap. The wall clock, as the daemon's
`time.time` gives it, steps by hours to and fro. Each child is killed at the start only, as a later
restart would hide a leak.
"""

import os
import tempfile
import time
from pathlib import Path

import click
import numpy as np

from rigd.system.atomic import write_file
from tools.checks.fault_table import EVERY_S, sensor_faults
from tools.processes import FOLDER, Daemon, serving
from tools.sim.recordings import full_rate_take

REPORTS = 10
STEPPING_CLOCK = """import pathlib, time
time.time = lambda true=time.time: true() + float(pathlib.Path({!r}).read_text())
"""


def stepping_clock(offset_file: Path) -> dict[str, str]:
    """The environment in which Python's wall clock is off by what the file says."""
    write_file(offset_file, b"0")
    offset_file.with_name("sitecustomize.py").write_text(STEPPING_CLOCK.format(str(offset_file)))
    paths = filter(None, (str(offset_file.parent), os.environ.get("PYTHONPATH")))
    return {"PYTHONPATH": os.pathsep.join(paths)}


def report(daemon: Daemon, minute: float) -> None:
    fixes = [fix for _, fix in daemon.fixes]
    del daemon.fixes[: len(fixes)]
    members = daemon.members().values()
    latency = np.percentile([fix["latency_ms"] for fix in fixes if fix["latency_ms"]], [50, 99])
    click.echo(
        f"{minute:6.1f} {sum(m.memory_info().rss for m in members) / 2**20:9.1f}"
        f" {sum(m.num_fds() for m in members):11} {sum(m.num_threads() for m in members):7}"
        f" {len(fixes):6} {np.mean([fix['status'] == 'fine' for fix in fixes]):6.1%}"
        f" {latency[0]:9.1f} {latency[1]:6.1f} {fixes[-1]['time'] - time.time():+14.0f}"
    )


@click.command()
@click.argument("office", type=FOLDER)
@click.argument("model", type=FOLDER)
@click.option("--minutes", default=30.0, show_default=True)
def main(office: Path, model: Path, minutes: float) -> None:
    seconds = 60 * minutes
    with tempfile.TemporaryDirectory() as scratch:
        faults = sensor_faults(EVERY_S, seconds)
        take = full_rate_take(office / "walk", Path(scratch, "take"), seconds + 30, faults)
        offset_file = Path(scratch, "offset")
        clock = stepping_clock(offset_file)
        with serving(model, take, "--http", "127.0.0.1:0", environment=clock) as daemon:
            for name in ("capture", "inference"):
                daemon.wait_for_frame(len(daemon.fixes) + 60)
                daemon.members()[name].kill()
            click.echo(
                "minute memory MB descriptors threads  fixes   fine median ms p99 ms", nl=False
            )
            click.echo(" clock offset s")
            for n in range(1, REPORTS + 1):
                write_file(offset_file, (b"3600", b"-3600")[n % 2])
                time.sleep(seconds / REPORTS)
                report(daemon, n * minutes / REPORTS)


if __name__ == "__main__":
    main()
