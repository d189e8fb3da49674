"""Kill `train` and `calibrate`; is anything lost? python -m tools.checks.kill_models SITE

SITE is a small one with a `walk`, such as tests/office_slice. Each command works long before it
writes, so most kills are aimed at the milliseconds after its first file appears.
"""

import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click

from rigd.pipeline.model_shelf import model_shelf
from rigd.pipeline.model_store import read_model
from rigd.pipeline.rig_file import read_rig_file
from tools.processes import FOLDER, RIGD, cost_of

AIM_S = {"train": 0.03, "calibrate": 0.002}  # about as long as each one writes
UNAIMED_EVERY = 3


def files_in(folder: Path) -> set[tuple[Path, int]]:
    """Drafts too. Empty while one is being moved."""
    try:
        found = ((path, path.stat()) for path in folder.rglob("*") if path.is_file())
        return {(path, status.st_ino) for path, status in found if status.st_size}
    except FileNotFoundError:
        return set()


def models_in(folder: Path) -> set[str]:
    """In use and kept. Fails on one that is not whole."""
    return {read_model(path).manifest.id for path in (folder, *model_shelf(folder).kept().values())}


def rigs_in(file: Path) -> set[str]:
    return {read_rig_file(file).name}


def kill(arguments: list[str], out: Path, held: Callable[[Path], set[str]], kills: int) -> None:
    """`held` names what must outlast each kill. A last run must then end well."""
    command, chance = [RIGD, *arguments, "--out", str(out)], random.Random(0)
    out.parent.mkdir()
    run_s, killed, quiet = cost_of(command).wall_s, 0, subprocess.DEVNULL
    for turn in range(kills):
        aimed, before, files = turn % UNAIMED_EVERY, held(out), files_in(out.parent)
        with subprocess.Popen(command, stdout=quiet, stderr=quiet) as process:
            while aimed and process.poll() is None and files_in(out.parent) <= files:
                time.sleep(0.005)
            time.sleep(chance.uniform(0, AIM_S[arguments[0]] if aimed else run_s))
            process.kill()
        killed += process.returncode < 0
        if lost := before - held(out):
            raise click.ClickException(f"`rigd {arguments[0]}` lost {lost}")
    cost_of(command)
    click.echo(f"{arguments[0]}: {killed} kills; nothing lost, nothing half-written")


@click.command()
@click.argument("site", type=FOLDER)
@click.option("--kills", default=6, show_default=True, help="Of each command.")
def main(site: Path, kills: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(site, Path(scratch, "site"))
        model, rig = Path(scratch, "models", "model"), Path(scratch, "rigs", "cart.json")
        kill(["train", "--site", str(copy)], model, models_in, kills)
        kill(["calibrate", "--model", str(model), str(copy / "walk")], rig, rigs_in, kills)


if __name__ == "__main__":
    main()
