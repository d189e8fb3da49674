"""Kill `collect --walk` at random moments: python -m tools.checks.kill_walk RING

Each time, what is on the disk must be a sound walk, and the start of the one that was played.
"""

import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import click

from rigd.site.site import Site
from rigd.site.take import LOG_FILE
from rigd.site.walk import Walk
from tools.processes import FOLDER, RIGD

REAL_TIME_EVERY = 5  # the other runs are as fast as possible, so that more kills hit a write


def seconds_saved(walk: Walk, source: Walk) -> float:
    """Fails unless all that it holds is the source's."""
    for number, frames in walk.frame_times_s.items():
        for camera, name in walk.frame_sets[number].items():
            is_same = walk.jpeg(name) == source.jpeg(name)
            if not is_same or frames[camera] != source.frame_times_s[number][camera]:
                raise click.ClickException(f"{walk.path / name} is not as it was played")
    log = (walk.path / LOG_FILE).read_bytes()
    log_s = max(times_s[-1] for _, times_s in walk.timed_packets())
    if (
        walk.problems
        or walk.role != "test"
        or not (source.path / LOG_FILE).read_bytes().startswith(log)
    ):
        raise click.ClickException(f"{walk.path} is damaged: {walk.problems}")
    return float(min(log_s, max(walk.set_times_s.values(), default=0)))


@click.command()
@click.argument("ring", type=FOLDER)
@click.option("--kills", default=50, show_default=True)
def main(ring: Path, kills: int) -> None:
    chance, source, lost_s = random.Random(0), Walk(ring / "walks/errand"), []
    with tempfile.TemporaryDirectory() as scratch:
        for table in ("site.toml", "points.csv"):
            shutil.copyfile(ring / table, Path(scratch, table))
        collect = [RIGD, "collect", "--site", scratch, "--test", "--replay", str(source.path)]
        for kill in range(kills):
            path, speed = Path(scratch, "walks", str(kill)), int(kill % REAL_TIME_EVERY == 0)
            command, quiet = [*collect, "--walk", path.name, f"--speed={speed}"], subprocess.DEVNULL
            with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as process:
                while process.poll() is None and not path.exists():
                    time.sleep(0.005)
                time.sleep(walked_s := chance.uniform(0, 3 if speed else 0.5))
                process.kill()
            saved_s = seconds_saved(Site.open(Path(scratch)).walks()[-1], source)
            lost_s += [walked_s - saved_s] * speed
    click.echo(
        f"{kills} kills: every walk sound; in real time {max(lost_s):.2f} s lost at the most"
    )


if __name__ == "__main__":
    main()
