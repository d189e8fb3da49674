"""How a recording of `serve` replays: python -m tools.bench.recorder WALK MODEL

WALK needs a truth.csv. What recording adds to the latency is for tools.bench.outputs.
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
def main(walk: Path, model: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        with serving(model, walk, "--record", scratch) as daemon:
            daemon.process.wait()
        click.echo(f"the walk itself: {near_share(model, [walk], walk)}")
        click.echo(f"its recording: {near_share(model, sorted(Path(scratch).iterdir()), walk)}")


if __name__ == "__main__":
    main()
