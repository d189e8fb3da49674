"""Kill `collect` at random moments, and check the site: python -m tools.checks.kill_collect OFFICE

Most of a run is start-up, so some kills are aimed at the few milliseconds of saving.
"""

import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from rigd.site.site import Site
from rigd.site.take import Take
from rigd.site.take_info import read_info
from tools.processes import FOLDER, RIGD, cost_of

POINTS = 30


def whole_takes(site: Path) -> dict[str, str | None]:
    """When each point was recorded. Fails on a take that is not exactly what it says."""
    takes = {}
    for entry in Site.open(site).takes():
        take, info = Take(entry.path), read_info(entry.path)
        pictures = sum(len(take.pictures(number)) for number in take.frame_sets)
        expected = info.packets, 4 * len(info.frame_sets), {}
        if (len(take.packets()), pictures, take.problems) != expected:
            raise click.ClickException(f"{entry.path} is half-written: {take.problems}")
        takes[entry.point.id] = info.started
    return takes


@click.command()
@click.argument("office", type=FOLDER)
@click.option("--kills", default=200, show_default=True)
def main(office: Path, kills: int) -> None:
    chance = random.Random(0)
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(scratch)
        for table in ("site.toml", "points.csv"):
            shutil.copyfile(office / table, site / table)
        collect = [RIGD, "collect", "--site", scratch, "--replay", str(office / "walk")]
        collect += ["--speed", "0", "--frames", "10", "--redo", "--point"]
        run_s = cost_of([*collect, "1"]).wall_s
        before = whole_takes(site)
        while outcomes.total() < kills:
            point = str(chance.randint(1, POINTS))
            draft = site / "surveys" / "reference" / f".{point}.unfinished"
            aimed = outcomes.total() % 2 and not draft.exists()
            quiet = subprocess.DEVNULL
            with subprocess.Popen([*collect, point], stdout=quiet, stderr=quiet) as process:
                while aimed and process.poll() is None and not (draft / "csi.dat").exists():
                    time.sleep(0.0005)
                time.sleep(chance.uniform(0, 0.05 if aimed else run_s))
                process.kill()
            after = whole_takes(site)
            if {**before, point: None} != {**after, point: None} or before.keys() - after.keys():
                raise click.ClickException(f"a take was lost while collecting point {point}")
            if process.returncode:
                state = "as before" if after == before else "the new take, whole"
                kind = "redo" if point in before else "first take"
                moment = "while saving" if aimed else "at any time"
                outcomes[f"{kind}, killed {moment}: {state}"] += 1
            before = after
    for outcome, count in sorted(outcomes.items()):
        click.echo(f"{count:4}  {outcome}")
    click.echo(f"{kills} kills: no take lost, none half-written")


if __name__ == "__main__":
    main()
