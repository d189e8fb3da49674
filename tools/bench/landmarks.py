"""Accuracy, honesty and speed of `auto`: python -m tools.bench.landmarks DATA [--peer SCRIPT]

DATA holds office/ and elsewhere/. SCRIPT runs COLMAP on a site and prints its table; with it, the
ratios are printed too, and the run takes a quarter of an hour longer. All on one thread.
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from rigd.models.networks.recipe import Recipe
from rigd.models.vision.mapping.mapper import build_map
from rigd.pipeline.model import Model
from rigd.pipeline.survey import load_reference
from rigd.pipeline.training import train_model
from rigd.site.site import Site, SiteTake
from rigd.site.walk import Walk
from tools.bench.colmap import PEER_SETTINGS, Results, run_peer
from tools.bench.rig_faults import tracked
from tools.bench.trials import (
    SPOILERS,
    Table,
    cold_trials,
)
from tools.processes import FOLDER
from tools.sim.rooms import quietly

SURVEYS = ("revisit", "between", "later")
LABORATORY_MARKS = 24


def trained(site: Site, takes: Sequence[SiteTake]) -> Model:
    site = replace(site, points=site.points | {take.point.id: take.point for take in takes})
    return Model(train_model(site, load_reference(site, takes), Recipe(), quietly))


def mistaped(takes: Sequence[SiteTake]) -> list[SiteTake]:
    """Each mark typed 10 cm off in some direction, and 15 degrees off to either side."""
    random, moved = np.random.default_rng(0), []
    for take in takes:
        point, angle = take.point, random.uniform(0, 2 * np.pi)
        typed = {
            "x": point.x + 0.1 * np.cos(angle),
            "y": point.y + 0.1 * np.sin(angle),
            "heading_deg": point.heading_deg + random.choice([-15.0, 15.0]),
        }
        moved.append(replace(take, point=point.model_copy(update=typed)))
    return moved


def measure(data: Path) -> Results:
    site, results = Site.open(data / "office"), Table()
    reference, tests = site.takes("reference"), site.takes("test")
    by_survey = {name: [take for take in tests if take.survey == name] for name in SURVEYS}
    report = results.report

    model = trained(site, reference)
    for name, takes in by_survey.items():
        report(name, cold_trials(model, takes))
    report("walk", list(tracked(model, Walk(site.path / "walk"), None, True)))
    for title, spoil in SPOILERS.items():
        report(f"later, {title}", cold_trials(model, by_survey["later"], spoil))
    report("elsewhere", cold_trials(model, Site.open(data / "elsewhere").takes("test")))

    model = trained(site, reference[:LABORATORY_MARKS])
    room = site.config.room_at(reference[0].point.x, reference[0].point.y)
    outside = [take for take in tests if site.config.room_at(take.point.x, take.point.y) != room]
    report("unsurveyed rooms", cold_trials(model, outside))
    for title, marks in (("thin", reference[::3]), ("mistaped", mistaped(reference))):
        model = trained(site, marks)
        for name in SURVEYS[1:]:
            report(f"{name}, {title}", cold_trials(model, by_survey[name]))

    survey, started = load_reference(site, reference).survey, time.process_time()
    build_map(survey, quietly)
    results["map"] = {"s": time.process_time() - started}
    click.echo(f"building the map: {results['map']['s']:.1f} s")
    return results


def compare(ours: Results, script: Path, site: Path) -> None:
    for setting, options in PEER_SETTINGS.items():
        for row, theirs in run_peer(script, site, options).items():
            own = ours.get(f"{row}, thin" if setting == "thin" else row, {})
            ratios = [
                f"{name} {theirs[name]:.1f} / {own[name]:.1f} = {theirs[name] / own[name]:.1f}"
                for name in theirs
                if name in own
            ]
            if ratios:
                click.echo(f"COLMAP ({setting}) / rigd, {row}: {'; '.join(ratios)}")


@click.command()
@click.argument("data", type=FOLDER)
@click.option("--peer", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(data: Path, peer: Path | None) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    ours = measure(data)
    if peer:
        compare(ours, peer, data / "office")


if __name__ == "__main__":
    main()
