"""What recording a walk costs, short and long: python -m tools.bench.collect RING

The long walk is the ring's survey walk, over and over for an hour. It needs 1.3 GB of disk.
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import click
import psutil

from rigd.site.table import table_text
from rigd.site.take import LOG_FILE, frame_file
from rigd.site.timing import TIMES_COLUMNS, TIMES_FILE, time_text
from rigd.site.walk import Walk
from tools.processes import FOLDER, RIGD


def repeated(walk: Walk, target: Path, laps: int) -> float:
    """Returns its seconds."""
    target.mkdir()
    lap_s = max(times_s[-1] for _, times_s in walk.timed_packets())
    sets = [number for number, time_s in walk.set_times_s.items() if time_s < lap_s]
    rows = []
    for number in range(laps * len(sets)):
        lap, original = divmod(number, len(sets))
        for camera, time_s in walk.frame_times_s[sets[original]].items():
            name = frame_file(camera, number)
            (target / name).symlink_to(walk.path / walk.frame_sets[sets[original]][camera])
            rows.append((name, time_text(time_s + lap * lap_s)))
    (target / TIMES_FILE).write_text(table_text([TIMES_COLUMNS, *rows]))
    (target / LOG_FILE).write_bytes((walk.path / LOG_FILE).read_bytes() * laps)
    return float(laps * lap_s)


def measure(site: Path, source: Path, seconds: float) -> None:
    command = [RIGD, "collect", "--site", site, "--walk", source.name, "--replay", source]
    walk, memory_mb, used_s = site / "walks" / source.name, [], 0.0
    quiet = subprocess.DEVNULL
    with psutil.Popen([*command, "--speed", "0"], stdin=quiet, stdout=quiet, stderr=quiet) as run:
        while run.poll() is None:
            if walk.exists() and (rss := run.memory_info().rss):
                memory_mb.append(rss / 2**20)
                used_s = sum(run.cpu_times()[:2])
            time.sleep(0.1)
    early_mb = memory_mb[len(memory_mb) // 10]
    size_mb = sum(file.stat().st_size for file in walk.iterdir()) / 1e6
    click.echo(
        f"{seconds:.0f} s: exit {run.returncode}, {size_mb:.0f} MB on disk,"
        f" {used_s / seconds:.1%} of a core; memory {early_mb:.0f} MB after a tenth,"
        f" {max(memory_mb):.0f} MB at the most"
    )


@click.command()
@click.argument("ring", type=FOLDER)
def main(ring: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for table in ("site.toml", "points.csv"):
            shutil.copyfile(ring / table, Path(scratch, table))
        for laps in (1, 24):
            source = Path(scratch, f"laps-{laps}")
            measure(Path(scratch), source, repeated(Walk(ring / "walks/survey"), source, laps))


if __name__ == "__main__":
    main()
