"""What `serve` costs, and how late its fixes are: python -m tools.bench.serve WALK MODEL

The walk needs a truth.csv. It is played at its own pace, and then at 30 frame sets a second.
"""

import time
from pathlib import Path

import click
import numpy as np

from rigd.site.truth import read_truth
from rigd.site.walk import Walk
from tools.processes import FOLDER, serving
from tools.sim.recordings import full_rate_speed

WARM_UP_SETS = 5


def measure(model: Path, walk: Walk, speed: float) -> float:
    """Prints all, and returns the processor time of a fix in milliseconds."""
    numbers, truth = list(walk.frame_sets), read_truth(walk)
    with serving(model, walk.path, "--speed", speed) as daemon:
        daemon.wait_for_frame(numbers[WARM_UP_SETS])
        before, started, first = daemon.processor_s(), time.monotonic(), len(daemon.fixes)
        daemon.wait_for_frame(numbers[-WARM_UP_SETS])
        after, wall_s, last = daemon.processor_s(), time.monotonic() - started, len(daemon.fixes)
        memory_mb = sum(m.memory_info().rss for m in daemon.members().values()) / 2**20
        daemon.process.wait()
    fixes = [fix for _, fix in daemon.fixes if fix["frame"] is not None]
    spent_ms = {name: 1000 * (after[name] - before[name]) / (last - first) for name in after}
    latency = np.percentile([fix["latency_ms"] for fix in fixes], [50, 99])
    fine = [(fix, truth[fix["frame"]]) for fix in fixes if fix["status"] == "fine"]
    errors_cm = [100 * np.hypot(fix["x"] - pose.x, fix["y"] - pose.y) for fix, pose in fine]
    click.echo(
        f"{(len(numbers) - 2 * WARM_UP_SETS) / wall_s:.0f} frame sets a second:"
        f" {len(fixes)} fixes for {len(numbers)}, {memory_mb:.0f} MB\n"
        f"  fine: {len(fine) / len(fixes):.1%}, p90 {np.quantile(errors_cm, 0.9):.1f} cm\n"
        f"  capture to fix: median {latency[0]:.1f} ms, p99 {latency[1]:.1f} ms\n"
        f"  processor: {sum(spent_ms.values()):.1f} ms a fix; "
        + ", ".join(f"{name} {ms:.1f}" for name, ms in sorted(spent_ms.items()))
    )
    return sum(spent_ms.values())


@click.command()
@click.argument("folder", metavar="WALK", type=FOLDER)
@click.argument("model", type=FOLDER)
def main(folder: Path, model: Path) -> None:
    walk = Walk(folder)
    for speed in (1, full_rate_speed(walk)):
        measure(model, walk, speed)


if __name__ == "__main__":
    main()
