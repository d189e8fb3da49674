"""`serve` for a long time: python -m tools.checks.soak OFFICE MODEL [--minutes 30]

It records, and a ROS 2 node listens. The rig keeps moving, one camera is knocked for good, sensor
faults come and go, and both of the card's counters wrap. The wall clock, as the daemon's
`time.time` gives it, steps by hours to and fro. Each child is killed at the start only, as a later
restart would hide a leak.
"""

import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

from rigd.site.truth import TruePose, read_truth
from rigd.site.walk import Walk
from rigd.system.atomic import write_file
from tools.checks.fault_table import EVERY_S, sensor_faults
from tools.processes import FOLDER, READ_ROS, ROS_DOMAIN, Daemon, running, serving
from tools.sim.recordings import FRAME_SETS_A_SECOND, Fault, full_rate_take, to_and_fro

REPORTS, RECORD_MB = 10, 50
KNOCKED = "cam1"
KNOCK_WORDS = rf"{KNOCKED} [a-z ]*turned[a-z ]*([\d.]+)"
STEPPING_CLOCK = """import pathlib, time
time.time = lambda true=time.time: true() + float(pathlib.Path({!r}).read_text())
"""


def stepping_clock(offset_file: Path) -> dict[str, str]:
    """The environment in which Python's wall clock is off by what the file says."""
    write_file(offset_file, b"0")
    offset_file.with_name("sitecustomize.py").write_text(STEPPING_CLOCK.format(str(offset_file)))
    paths = filter(None, (str(offset_file.parent), os.environ.get("PYTHONPATH")))
    return {"PYTHONPATH": os.pathsep.join(paths)}


@dataclass
class Soak:
    daemon: Daemon
    recording: Path
    truth: Sequence[TruePose]
    used_s: float = 0.0  # of the processor, until the row before

    def row(self) -> dict[str, str]:
        """Since the row before."""
        fixes = [fix for _, fix in self.daemon.fixes]
        del self.daemon.fixes[: len(fixes)]
        members, fine = self.daemon.members().values(), [f for f in fixes if f["status"] == "fine"]
        latency = np.percentile([fix["latency_ms"] for fix in fixes if fix["latency_ms"]], [50, 99])
        errors_m = np.array([self._error_m(fix) for fix in fine])
        said = " ".join(warning for fix in fine for warning in fix["warnings"])
        knocks_deg = np.array(re.findall(KNOCK_WORDS, said) or [np.nan], float)
        before_s, self.used_s = self.used_s, sum(self.daemon.processor_s().values())
        return {
            "memory MB": f"{sum(m.memory_info().rss for m in members) / 2**20:.0f}",
            "descriptors": str(sum(m.num_fds() for m in members)),
            "threads": str(sum(m.num_threads() for m in members)),
            "disk MB": f"{self._disk_bytes() / 1e6:.0f}",
            "fixes": str(len(fixes)),
            "fine": f"{len(fine) / len(fixes):.1%}",
            "inside": f"{np.mean(errors_m <= [fix['radius95_m'] for fix in fine]):.1%}",
            "p90 cm": f"{100 * np.quantile(errors_m, 0.9):.1f}",
            "knock deg": f"{np.median(knocks_deg):.1f}",
            "processor ms": f"{1000 * (self.used_s - before_s) / len(fixes):.1f}",
            "median ms": f"{latency[0]:.1f}",
            "p99 ms": f"{latency[1]:.1f}",
        }

    def _error_m(self, fix: dict[str, Any]) -> float:
        pose = self.truth[to_and_fro(fix["frame"], len(self.truth))]
        return float(np.hypot(fix["x"] - pose.x, fix["y"] - pose.y))

    def _disk_bytes(self) -> int:
        counted = subprocess.run(["du", "-sB1", self.recording], capture_output=True, check=False)
        return int(counted.stdout.split()[0])


@click.command()
@click.argument("office", type=FOLDER)
@click.argument("model", type=FOLDER)
@click.option("--minutes", default=30.0, show_default=True)
@click.option("--rate", default=FRAME_SETS_A_SECOND, show_default=True, help="Sets a second.")
def main(office: Path, model: Path, minutes: float, rate: int) -> None:
    seconds, walk = 60 * minutes, office / "walk"
    knock = Fault("knocked", KNOCKED, 1.5 * seconds / REPORTS, math.inf)
    with tempfile.TemporaryDirectory() as scratch, running(sys.executable, "-c", READ_ROS):
        faults = [*sensor_faults(EVERY_S, seconds), knock]
        take = full_rate_take(walk, Path(scratch, "take"), seconds + 120, faults, rate)
        offset_file, recording = Path(scratch, "offset"), Path(scratch, "recording")
        options: list[object] = ["--http", "127.0.0.1:0", "--ros", "--ros-domain", ROS_DOMAIN]
        options += ["--record", recording, "--record-mb", RECORD_MB]
        with serving(model, take, *options, environment=stepping_clock(offset_file)) as daemon:
            for name in ("capture", "inference"):
                daemon.wait_for_frame(len(daemon.fixes) + 2 * rate)
                daemon.members()[name].kill()
            soak = Soak(daemon, recording, list(read_truth(Walk(walk)).values()))
            for n in range(1, REPORTS + 1):
                write_file(offset_file, (b"3600", b"-3600")[n % 2])
                time.sleep(seconds / REPORTS)
                row = {"minute": f"{n * minutes / REPORTS:.1f}"} | soak.row()
                if n == 1:
                    click.echo("  ".join(row))
                click.echo("  ".join(cell.rjust(len(title)) for title, cell in row.items()))


if __name__ == "__main__":
    main()
