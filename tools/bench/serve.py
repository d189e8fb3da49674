"""What `serve` costs, and how late its fixes are: python -m tools.bench.serve OFFICE MODEL"""

import tempfile
import time
from pathlib import Path

import click
import numpy as np

from tools.processes import FOLDER, serving
from tools.sim.recordings import full_rate_take

WARM_UP_SETS = 5


def measure(title: str, model: Path, take: Path, frame_sets: int) -> list[dict[str, float]]:
    """Print the costs, and return the fixes."""
    last = frame_sets - WARM_UP_SETS
    with serving(model, take) as daemon:
        daemon.wait_for_frame(WARM_UP_SETS)
        before, started = daemon.processor_s(), time.monotonic()
        daemon.wait_for_frame(last)
        after, wall_s = daemon.processor_s(), time.monotonic() - started
        memory_mb = sum(m.memory_info().rss for m in daemon.members().values()) / 2**20
        daemon.process.wait()
    fixes = [fix for _, fix in daemon.fixes]
    spent = {name: after[name] - before[name] for name in after}
    latency = np.percentile([fix["latency_ms"] for fix in fixes], [50, 99])
    click.echo(f"{title}: {len(fixes)} fixes for {frame_sets} frame sets, {memory_mb:.0f} MB")
    click.echo(f"  fine: {np.mean([fix['status'] == 'fine' for fix in fixes]):.1%}")
    click.echo(f"  capture to fix: median {latency[0]:.1f} ms, p99 {latency[1]:.1f} ms")
    click.echo(f"  processor: {1000 * sum(spent.values()) / (last - WARM_UP_SETS):.1f} ms a fix")
    click.echo("  of one core: " + ", ".join(f"{n} {s / wall_s:.1%}" for n, s in spent.items()))
    return fixes


@click.command()
@click.argument("office", type=FOLDER)
@click.argument("model", type=FOLDER)
def main(office: Path, model: Path) -> None:
    truth = np.loadtxt(office / "walk" / "truth.csv", delimiter=",", skiprows=1)
    fixes = measure("the walk, 5 sets/s", model, office / "walk", len(truth))
    errors = [np.hypot(*(truth[int(f["frame"]), 2:4] - (f["x"], f["y"]))) for f in fixes]
    click.echo(f"  error: p90 {np.percentile(errors, 90):.4f} m, worst {max(errors):.4f} m")
    with tempfile.TemporaryDirectory() as scratch:
        take = full_rate_take(office / "walk", Path(scratch, "take"), seconds=30)
        measure("full rate, 30 sets/s and 800 packets/s", model, take, 900)


if __name__ == "__main__":
    main()
