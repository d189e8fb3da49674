"""Time every command and the Python API: python -m tools.bench.commands DATA [--large]

DATA holds office/, polyu/ and logs/. --large adds a site of 520 marks with 40 frame sets each and
a 10 GB log; it needs 12 GB of disk and a quarter of an hour. With --walks MODEL, a model of the
office, only what reads walks is timed. `transmit`, `radio`, `doctor` and `install` act on hardware
or the system, so only their start is timed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from rigd import Model
from rigd.pipeline.stage_cache import cache_folder
from rigd.site.take import Take
from tools.processes import FOLDER, RIGD, cost_of
from tools.sim.recordings import enlarged_site, full_rate_take, long_log

LONG_WALK_S = 200


def timed(title: str, *arguments: object, program: str = RIGD) -> None:
    cost = cost_of([program, *arguments])
    click.echo(f"{title:52} {cost.wall_s:8.2f} {cost.processor_s:11.2f} {cost.peak_mb:8.0f}")


def forget_trainings(empty: Path) -> None:
    """`train` would recall earlier runs' maps. The pretrained weights stay where they are."""
    os.environ.setdefault("HF_HOME", str(cache_folder().with_name("huggingface")))
    os.environ["XDG_CACHE_HOME"] = str(empty)


def time_fixes(title: str, folder: Path, takes: list[Path]) -> None:
    """From a take's files to its fix, through the Python API on one core."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
    model = Model.load(folder)
    for method in model.methods:
        spent_ms = []
        for take in takes:
            started = time.process_time()
            model.locate(take, method)
            spent_ms.append(1000 * (time.process_time() - started))
        click.echo(f"{f'Model.locate, {title}, {method}':52} {np.mean(spent_ms[1:]):8.1f} ms a fix")


def time_first_fix() -> None:
    started = time.perf_counter()
    command = [RIGD, "demo", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as demo:
        next(iter(demo.stdout or ()))
        click.echo(f"{'demo, until its first fix':52} {time.perf_counter() - started:8.2f}")
        demo.terminate()


def time_small(data: Path, scratch: Path) -> None:
    office, new, polyu = data / "office", scratch / "new", scratch / "polyu"
    log = data / "logs" / "real" / "sample_0x5_64_3000.dat"
    at_office = ["--site", office, "--model", scratch / "model"]
    timed("--help", "--help")
    for verb in ("doctor", "transmit", "radio", "install", "watch"):
        timed(f"{verb} --help", verb, "--help")
    timed("keys", "keys", scratch / "keys")
    timed("init", "init", "--site", new, "--room", "hall:30x20")
    replay = ["--replay", office / "walk", "--speed", 0]
    timed("collect, 40 frame sets", "collect", "--site", new, "--point", 1, *replay)
    timed("inspect, 1 MB", "inspect", log)
    timed("inspect --plot, 1 MB", "inspect", log, "--plot", scratch / "log.png")
    read = f"import rigd; rigd.read_log({str(log)!r}).csi()"
    timed("read_log and csi, 1 MB", "-c", read, program=sys.executable)
    timed("import, PolyU", "import", data / "polyu" / "manifest.csv", "--site", polyu)
    timed("train, PolyU", "train", "--site", polyu)
    timed("evaluate, PolyU", "evaluate", "--site", polyu)
    timed("train, office", "train", *at_office)
    timed("train again, office", "train", *at_office)
    timed("train --undo", "train", *at_office, "--undo")
    timed("status, office", "status", *at_office)
    timed("evaluate --report, office", "evaluate", *at_office, "--report", scratch / "r.html")
    takes = sorted(office.glob("surveys/later/*"))
    timed("locate, 1 take", "locate", *at_office, takes[0])
    timed(f"locate, {len(takes)} takes", "locate", *at_office, *takes)
    timed(
        f"serve, {len(Take(office / 'walk').frame_sets)} frame sets", "serve", *at_office, *replay
    )
    time_first_fix()


def time_walks(data: Path, model: Path, scratch: Path) -> None:
    """The office's walk of 20 s, and the same to and fro for ten times as long."""
    office, site = data / "office", scratch / "walked"
    site.mkdir()
    for table in ("site.toml", "points.csv"):
        shutil.copyfile(office / table, site / table)
    long = full_rate_take(office / "walk", scratch / "walks/long", LONG_WALK_S, sets_a_second=5)
    for source in (office / "walk", long):
        name, sets = source.name, len(Take(source).frame_sets)
        walk, rig, past = site / "walks" / name, scratch / "cart.json", scratch / f"past-{name}"
        with_model, replay = ["--model", model], ["--replay", source, "--speed", 0]
        commands: dict[str, list[object]] = {
            "import --walk": [name, source, "--site", site],
            "takes set-aside": [f"walks/{name}", "--site", site],
            "collect --walk": [name, "--site", site, *replay],
            "takes": ["--site", site],
            "status": ["--site", site],
            "calibrate": [*with_model, walk, "--out", rig],
            "locate": [*with_model, walk],
            "serve --record": [past, *with_model, *replay, "--rig", rig],
            "explain": [*with_model, walk, "--out", scratch / "why.html"],
        }
        for verb, arguments in commands.items():
            timed(f"{verb}, {sets} frame sets", *verb.split(), *arguments)
        for suffix, exported in (("mcap", past), ("tum", walk)):
            out = ["--out", scratch / f"{name}.{suffix}"]
            timed(f"export .{suffix}, {sets} frame sets", "export", *with_model, exported, *out)
        located = f"list(rigd.locate_walk(rigd.Model.load({str(model)!r}), {str(walk)!r}))"
        title = f"locate_walk, {sets} frame sets"
        timed(title, "-c", f"import rigd; {located}", program=sys.executable)
    arrays = ["--site", office, "--model", model, "--out", scratch / "office.npz"]
    timed("export .npz (export_arrays), office", "export", *arrays)


def time_large(data: Path, scratch: Path) -> None:
    log = long_log(data / "office" / "walk" / "csi.dat", scratch / "long.dat", 10 * 10**9)
    timed("inspect, 10 GB", "inspect", log)
    log.unlink()
    for copies in (1, 10):
        site = enlarged_site(data / "office", scratch / f"times{copies}", copies, frame_sets=40)
        timed(f"train, {52 * copies} marks of 40 frame sets", "train", "--site", site)
    timed("status, 520 marks of 40 frame sets", "status", "--site", site)
    time_fixes("520 marks", site / "model", sorted(data.glob("office/surveys/later/*")))


@click.command()
@click.argument("data", type=FOLDER)
@click.option("--large", is_flag=True)
@click.option("--walks", "model", type=FOLDER, metavar="MODEL")
def main(data: Path, large: bool, model: Path | None) -> None:
    click.echo(f"{'':52} {'wall s':>8} {'processor s':>11} {'peak MB':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        forget_trainings(Path(scratch, "cache"))
        if model is None:
            time_small(data, Path(scratch))
            model = Path(scratch, "model")
            time_fixes("office", model, sorted(data.glob("office/surveys/later/*")))
        time_walks(data, model, Path(scratch))
        if large:
            time_large(data, Path(scratch))


if __name__ == "__main__":
    main()
