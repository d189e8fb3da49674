"""What `serve --record` adds to a fix's latency, and how its recording replays.

    python -m tools.bench.recorder WALK MODEL [--ros]

WALK needs a truth.csv. Runs with and without the recorder take turns, so that both meet the
same load, and each frame set counts with its quickest fix, as other jobs only ever add delay.
"""

import tempfile
from pathlib import Path

import click
import numpy as np

import rigd
from rigd.site.truth import read_truth
from rigd.site.walk import Walk
from tools.processes import FOLDER, serving

NEAR_M = 0.05


def latencies_ms(model: Path, walk: Path, *more: object) -> dict[int, float]:
    with serving(model, walk, *more) as daemon:
        daemon.process.wait()
    return {fix["frame"]: fix["latency_ms"] for _, fix in daemon.fixes if fix["frame"] is not None}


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
@click.option("--ros", is_flag=True, help="Publish to ROS 2 too, in the runs that record.")
def main(walk: Path, model: Path, rounds: int, ros: bool) -> None:
    without, recording = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for turn in range(rounds):
            without.append(latencies_ms(model, walk))
            folder = Path(scratch, str(turn))
            recording.append(latencies_ms(model, walk, "--record", folder, *["--ros"] * ros))
        for title, runs in (("without", without), ("recording", recording)):
            values = [min(run.get(n, np.inf) for run in runs) for n in set().union(*runs)]
            low, median, high = np.percentile(values, [10, 50, 90])
            click.echo(f"{title}: p10 {low:.1f} ms, median {median:.1f} ms, p90 {high:.1f} ms")
        click.echo(f"the walk itself: {near_share(model, [walk], walk)}")
        click.echo(f"its recording: {near_share(model, sorted(folder.iterdir()), walk)}")


if __name__ == "__main__":
    main()
