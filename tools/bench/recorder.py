"""What `--record` and ROS 2 cost, and how it replays: python -m tools.bench.recorder WALK MODEL

WALK needs a truth.csv. It is played at its own pace, and at 30 frame sets a second. Runs with and
without take turns, and each frame set counts with its quickest fix, as other jobs only add delay.
"""

import sys
import tempfile
from pathlib import Path

import click
import numpy as np

import rigd
from rigd.models.arrays import Floats
from rigd.site.truth import read_truth
from rigd.site.walk import Walk
from tools.processes import FOLDER, READ_ROS, ROS_DOMAIN, running, serving
from tools.sim.recordings import full_rate_speed

NEAR_M = 0.05


def latencies_ms(model: Path, walk: Path, *more: object) -> dict[int, float]:
    with serving(model, walk, *more) as daemon:
        daemon.process.wait()
    return {fix["frame"]: fix["latency_ms"] for _, fix in daemon.fixes if fix["frame"] is not None}


def heard_latencies_ms(model: Path, walk: Path, *more: object) -> dict[int, float]:
    """While a ROS 2 node takes every topic."""
    with running(sys.executable, "-c", READ_ROS) as node:
        found = latencies_ms(model, walk, *more, "--ros", "--ros-domain", ROS_DOMAIN)
        assert node.stdout and node.stdout.readline(), "it heard every topic"
    return found


def median_and_p90(runs: list[dict[int, float]]) -> Floats:
    quickest = [min(run.get(n, np.inf) for run in runs) for n in set().union(*runs)]
    return np.percentile(quickest, [50, 90])


def near_share(model: Path, recordings: list[Path], walk: Path) -> str:
    """Recorded frame sets keep their numbers, and so their truth."""
    truth, loaded = read_truth(Walk(walk)), rigd.Model.load(model)
    near = [
        np.hypot((fix.x or 0) - pose.x, (fix.y or 0) - pose.y) <= NEAR_M and fix.status == "fine"
        for recording in recordings
        for fix in rigd.locate_walk(loaded, recording)
        if (pose := truth[fix.frame or 0])
    ]
    return f"{np.mean(near):.1%} of {len(near)} frame sets fine and within {100 * NEAR_M:g} cm"


@click.command()
@click.argument("walk", type=FOLDER)
@click.argument("model", type=FOLDER)
@click.option("--rounds", default=3, show_default=True)
def main(walk: Path, model: Path, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for speed in (full_rate_speed(Walk(walk)), 1):
            without, recording, pace = [], [], ("--speed", speed)
            for turn in range(rounds):
                folder = Path(scratch, f"{speed}-{turn}")
                without.append(latencies_ms(model, walk, *pace))
                recording.append(heard_latencies_ms(model, walk, *pace, "--record", folder))
            before, after = median_and_p90(without), median_and_p90(recording)
            for title, low, high in zip(("median", "p90"), before, after, strict=True):
                rise = f"{low:.1f} ms, and with both {high:.1f} ms: {high / low - 1:+.1%}"
                click.echo(f"at {speed:.0f} times its pace, {title} {rise}")
        click.echo(f"the walk itself: {near_share(model, [walk], walk)}")
        click.echo(f"its recording: {near_share(model, sorted(folder.iterdir()), walk)}")


if __name__ == "__main__":
    main()
