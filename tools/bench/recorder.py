"""What `serve --record` adds to a fix's latency, and how its recording replays.

    python -m tools.bench.recorder WALK MODEL

WALK needs a truth.csv. Runs with and without the recorder take turns, so that both meet the
same load.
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


def latencies_ms(model: Path, walk: Path, *more: object) -> list[float]:
    with serving(model, walk, *more) as daemon:
        daemon.process.wait()
    return [fix["latency_ms"] for _, fix in daemon.fixes if fix["frame"] is not None]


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
    without: list[float] = []
    recording: list[float] = []
    with tempfile.TemporaryDirectory() as scratch:
        for turn in range(rounds):
            without += latencies_ms(model, walk)
            recording += latencies_ms(model, walk, "--record", folder := Path(scratch, str(turn)))
        for title, values in (("without", without), ("recording", recording)):
            low, median, high = np.percentile(values, [10, 50, 90])
            click.echo(f"{title}: p10 {low:.1f} ms, median {median:.1f} ms, p90 {high:.1f} ms")
        click.echo(f"the walk itself: {near_share(model, [walk], walk)}")
        click.echo(f"its recording: {near_share(model, sorted(folder.iterdir()), walk)}")


if __name__ == "__main__":
    main()
