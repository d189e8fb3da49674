"""Processor time beside COLMAP's fast setting: python -m tools.bench.speed DATA MODEL SCRIPT

DATA holds office/ and elsewhere/, MODEL is the office's, and SCRIPT runs COLMAP on a site. rigd is
timed before and after it, in case the machine's speed drifts.
"""

from pathlib import Path

import click
import cv2
from threadpoolctl import threadpool_limits

from rigd.pipeline.model import Model
from rigd.site.site import Site
from rigd.site.walk import Walk
from tools.bench import serve
from tools.bench.colmap import PEER_SETTINGS, run_peer
from tools.bench.landmarks import SURVEYS
from tools.bench.trials import cold_trials, figures
from tools.processes import FOLDER
from tools.sim.recordings import full_rate_speed


def milliseconds(data: Path, folder: Path) -> dict[str, float]:
    model, tests = Model.load(folder), Site.open(data / "office").takes("test")
    cases = {name: [take for take in tests if take.survey == name] for name in SURVEYS}
    cases["elsewhere"] = Site.open(data / "elsewhere").takes("test")
    spent = {name: figures(cold_trials(model, takes))["ms"] for name, takes in cases.items()}
    walk = Walk(data / "office" / "walk")
    return spent | {"walk": serve.measure(folder, walk, full_rate_speed(walk))}


@click.command()
@click.argument("data", type=FOLDER)
@click.argument("model", type=FOLDER)
@click.argument("script", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(data: Path, model: Path, script: Path) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    before = milliseconds(data, model)
    peer = run_peer(script, data / "office", PEER_SETTINGS["fast"])
    after = milliseconds(data, model)
    own = {name: (before[name] + after[name]) / 2 for name in before}
    for name in (*SURVEYS, "walk"):
        theirs = peer[name]["ms"]
        click.echo(
            f"{name}: {before[name]:.1f} and {after[name]:.1f} ms;"
            f" COLMAP {theirs:.0f} ms, or {theirs / own[name]:.1f} times as long"
        )
    cold = sum(own[name] for name in SURVEYS) / len(SURVEYS)
    click.echo(f"elsewhere: {own['elsewhere']:.1f} ms, {own['elsewhere'] / cold:.1f} times as long")


if __name__ == "__main__":
    main()
