"""Time every command and Python call, small and large: python -m tools.bench.commands DATA

DATA holds office/ and logs/. --large adds a site of 520 marks, a walk of 1,000 frame sets and a
log of 250 MB. With --model, a model of the office, nothing is trained. `transmit`, `radio`,
`doctor` and `install` act on hardware or the system, so only their start is timed.
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import click
import psutil

from rigd.pipeline.stage_cache import cache_folder
from rigd.site.site import Site
from rigd.site.table import table_text
from rigd.site.take import Take
from tools.processes import FOLDER, RIGD, cost_of, running, serving
from tools.sim.recordings import enlarged_site, full_rate_take, long_log

LONG_WALK_S, LONG_LOG_BYTES, COPIES = 200, 250 * 10**6, 10


def timed(size: str, commands: Mapping[str, list[object]]) -> None:
    """Each key is the start of a command, and then a remark in brackets. "python" runs code."""
    for title, arguments in commands.items():
        words = title.partition(" (")[0].split()
        start = [sys.executable, "-c"] if words[0] == "python" else [RIGD, *words]
        cost = cost_of([*start, *arguments])
        figures = f"{cost.wall_s:8.2f} {cost.processor_s:11.2f} {cost.peak_mb:8.0f}"
        click.echo(f"{f'{title}, {size}':60} {figures}")


def time_starts(scratch: Path) -> None:
    verbs = ("", "doctor", "transmit", "radio", "install")
    timed("the start", {f"{verb} --help".strip(): [] for verb in verbs})
    timed("one client", {"keys": [scratch / "keys"]})


def time_training(site: Path, model: Path, size: str) -> None:
    """From an empty cache. The pretrained weights stay where they are."""
    os.environ.setdefault("HF_HOME", str(cache_folder().with_name("huggingface")))
    os.environ["XDG_CACHE_HOME"] = str(model.with_suffix(".cache"))
    at: list[object] = ["--site", site, "--model", model]
    timed(size, dict.fromkeys(("train", "train (again)", "train --undo"), at))


def time_demo() -> None:
    started = time.perf_counter()
    with running(RIGD, "demo", "--json") as demo:
        next(iter(demo.stdout or ()))
        click.echo(f"{'demo, until its first fix':60} {time.perf_counter() - started:8.2f}")


def time_log(log: Path, scratch: Path) -> None:
    commands: dict[str, list[object]] = {
        "inspect": [log],
        "inspect --plot": [scratch / "log.png", log],
        "python (read_log and csi)": [f"import rigd; rigd.read_log({str(log)!r}).csi()"],
    }
    timed(f"{log.stat().st_size / 1e6:.0f} MB", commands)


def time_site(source: Path, model: Path, scratch: Path) -> None:
    """On a site that is imported from the reference takes of `source`."""
    takes = Site.open(source).takes("reference")
    site, manifest = scratch / f"site-{len(takes)}", scratch / "manifest.csv"
    rows = [[take.path, take.point.id, take.point.x, take.point.y] for take in takes]
    manifest.write_text(table_text([["file", "point", "x", "y"], *rows]))
    at, one, other = ["--site", site], takes[0].name, takes[1].name
    located = f"[model.locate(take) for take in {[str(take.path) for take in takes]!r}]"
    commands: dict[str, list[object]] = {
        "init --room": [f"hall:{len(takes) / 4}x5", "--site", site.with_suffix(".new")],
        "import": [manifest, *at],
        "status --plot": [scratch / "status.png", *at],
        "takes": [*at],
        "takes move --swap": [one, other, *at],
        "takes role": [one, "reference", *at],
        "takes set-aside": [one, *at],
        "takes restore": [one, *at],
        "takes settle --trust table": [*at],
        "locate": ["--model", model, *(take.path for take in takes)],
        "python (Model.locate)": [
            f"import rigd; model = rigd.Model.load({str(model)!r}); {located}"
        ],
        "export (arrays)": [*at, "--model", model, "--out", scratch / "site.npz"],
    }
    timed(f"{len(takes)} takes", commands)


def time_scoring(office: Path, model: Path, scratch: Path) -> None:
    takes, guesses = Site.open(office).takes("test"), scratch / "mine.csv"
    guesses.write_text(table_text([["take", "x", "y"], *([take.name, 1, 2] for take in takes)]))
    at: list[object] = ["--site", office, "--model", model]
    files = ["--csv", scratch / "errors.csv", "--plots", scratch / "plots"]
    commands: dict[str, list[object]] = {
        "evaluate --method wknn --predictions": [guesses, *at],
        "evaluate": at,
        "evaluate --report (and CSV and plots)": [scratch / "report.html", *files, *at],
    }
    timed(f"{len(takes)} test takes", commands)
    one = [takes[0].path, "--model", model]
    timed("1 take", {"locate": [*one], "explain": [*one, "--out", scratch / "why.html"]})


def time_walk(office: Path, source: Path, model: Path, scratch: Path) -> None:
    sets = len(Take(source).frame_sets)
    (site := scratch / f"walked-{sets}").mkdir()
    for table in ("site.toml", "points.csv"):
        shutil.copyfile(office / table, site / table)
    walk, rig, past = site / "walks" / "w", scratch / "cart.json", scratch / f"past-{sets}"
    with_model, replay = ["--model", model], ["--replay", source, "--speed", 0]
    located = f"list(rigd.locate_walk(rigd.Model.load({str(model)!r}), {str(walk)!r}))"
    commands: dict[str, list[object]] = {
        "import --walk w": [source, "--site", site],
        "takes set-aside": ["walks/w", "--site", site],
        "collect --walk w": ["--site", site, *replay],
        "status": ["--site", site],
        "collect --point 1": ["--site", site, "--frames", sets, "--timeout", LONG_WALK_S, *replay],
        "calibrate": [*with_model, walk, "--out", rig],
        "locate": [*with_model, walk],
        "python (locate_walk)": [f"import rigd; {located}"],
        "serve --record": [past, *with_model, *replay, "--rig", rig],
        "explain": [*with_model, walk, "--out", scratch / "why.html"],
        "export (MCAP)": [*with_model, past, "--out", scratch / "past.mcap"],
        "export (TUM)": [*with_model, walk, "--out", scratch / "walk.tum"],
    }
    timed(f"{sets} frame sets", commands)
    time_watching(source, model, sets)


def time_watching(walk: Path, model: Path, sets: int) -> None:
    """`watch` is a `Subscription` that prints."""
    with running(RIGD, "watch", "--model", model) as watch:
        with serving(model, walk, "--speed", 0, "--method", "csi-match") as daemon:
            for _ in zip(range(sets // 2), watch.stdout or (), strict=False):
                pass
            used_s = sum(psutil.Process(watch.pid).cpu_times()[:2])
            daemon.process.terminate()
        click.echo(f"{f'watch, {sets // 2} fixes':69} {used_s:11.2f}")


@click.command()
@click.argument("data", type=FOLDER)
@click.option("--large", is_flag=True)
@click.option("--model", type=FOLDER)
def main(data: Path, large: bool, model: Path | None) -> None:
    office, trains = data / "office", model is None
    click.echo(f"{'':60} {'wall s':>8} {'processor s':>11} {'peak MB':>8}")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if model is None:
            time_training(office, model := scratch / "model", "the office")
            time_demo()
        time_starts(scratch)
        time_log(data / "logs/real/sample_0x5_64_3000.dat", scratch)
        time_site(office, model, scratch)
        time_scoring(office, model, scratch)
        time_walk(office, office / "walk", model, scratch)
        if large:
            time_log(long_log(office / "walk/csi.dat", scratch / "l.dat", LONG_LOG_BYTES), scratch)
            site = enlarged_site(office, scratch / "large", COPIES)
            if trains:
                time_training(site, scratch / "large-model", f"{COPIES} offices")
            time_site(site, scratch / "large-model" if trains else model, scratch)
            long = full_rate_take(office / "walk", scratch / "walks/l", LONG_WALK_S, (), 5)
            time_walk(office, long, model, scratch)


if __name__ == "__main__":
    main()
