"""Fixes from a changed or moving rig: python -m tools.bench.rig_faults SITE MODEL [--walk WALK]

Without a walk, the site's test takes of one survey are spoilt and located from cold. With one, it
is tracked as recorded, with a camera knocked after a quarter of it, and with Wi-Fi alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from rigd.drivers.jpeg import Picture
from rigd.models.tracking.tracker import Tracker
from rigd.pipeline.model import Model
from rigd.pipeline.playback import moments
from rigd.site.site import Site, SiteTake
from rigd.site.take import Take
from rigd.site.truth import read_truth
from rigd.site.walk import Walk
from tools.bench.trials import Trial, cold_trials, frames_of, timed
from tools.processes import FOLDER
from tools.sim import spoilers

_KNOCK_DEG, _SETTLING_S = (0, 3, 0), 4.0


def report(title: str, trials: Sequence[Trial]) -> None:
    """A fix misleads if it is fine, and over three radii or 5 degrees off."""
    error = np.array([trial.error_m for trial in trials])
    radius = np.array([trial.estimate.radius95_m or np.inf for trial in trials])
    fine = np.array([trial.estimate.status == "fine" for trial in trials])
    turn = np.array([trial.heading_error_deg or 0 for trial in trials])
    said = [" ".join(trial.estimate.warnings) for trial in trials]
    judged = fine if fine.any() else ~fine
    shares = {
        "fine": fine,
        "inside": (error <= radius)[judged],
        "mislead": fine & ((error > 3 * radius) | (turn > 5)),
        "name a camera": ["cam" in words for words in said],
        "blame the survey": ["record" in words for words in said],
    }
    lengths = {"mean": error.mean(), "p90": np.quantile(error, 0.9), "worst": error.max()}
    lengths["radius"] = np.median(radius)
    click.echo(
        f"{title:24}{len(trials):4}:"
        + "".join(f" {name} {100 * value:.1f}" for name, value in lengths.items())
        + " cm;"
        + "".join(f" {name} {100 * np.mean(value):.0f}" for name, value in shares.items())
        + f" %; {np.mean([trial.processor_ms for trial in trials]):.0f} ms"
    )


def faults(takes: Sequence[SiteTake]) -> dict[str, spoilers.Spoiler | None]:
    def earlier(number: int) -> spoilers.Frames:
        """Of the nearest other take, as the last place is seldom far."""
        here = takes[number].point
        others = [take for take in takes if take.point is not here]
        near = min(others, key=lambda t: np.hypot(t.point.x - here.x, t.point.y - here.y))
        return frames_of(Take(near.path), 0)

    return {
        "sound": None,
        "turned 1.5 deg": spoilers.turned((0, 1.5, 0)),
        "turned 4 deg": spoilers.turned((0, -4, 0)),
        "pitched 4 deg": spoilers.turned((4, 0, 0)),
        "upside down": spoilers.turned((0, 0, 180)),
        "refocused 3 %": spoilers.refocused(1.03),
        "second cart": lambda frames, number: spoilers.another_cart(number)(frames, number),
        "one stale": spoilers.stale(earlier, [0]),
        "two stale": spoilers.stale(earlier, [0, 1]),
        "opposite swapped": spoilers.swapped((0, 2)),
        "both pairs swapped": spoilers.swapped((0, 2), (1, 3)),
    }


def tracked(model: Model, walk: Walk, knocked: int | None, cameras: bool) -> Iterator[Trial]:
    truth, tracker = read_truth(walk), Tracker(model.locator)
    knock_s = max(walk.set_times_s.values()) / 4
    for moment in moments(model, walk):
        pose, views = truth[moment.sample.header.frame or 0], list(moment.observation.views)
        if knocked is not None and moment.time_s >= knock_s:
            jpeg = moment.sample.jpegs[model.manifest.cameras[knocked]]
            views[knocked] = Picture(spoilers.warped(jpeg, _KNOCK_DEG))
        seen = replace(moment.observation, views=views if cameras else [None] * len(views))
        trial = timed((pose.x, pose.y, pose.heading_deg), tracker.update, moment.time_s, seen)
        if knocked is None or moment.time_s >= knock_s + _SETTLING_S:
            yield trial


def report_motion(trials: Sequence[Trial], walk: Walk) -> None:
    path = np.array([(pose.t, pose.x, pose.y) for pose in read_truth(walk).values()])
    squares, speeds = [], []
    for trial, velocity in zip(trials, np.gradient(path[:, 1:], path[:, 0], axis=0), strict=True):
        if (fix := trial.estimate).covariance is not None and fix.velocity and fix.xy:
            off = np.subtract(fix.xy, trial.truth[:2])
            squares.append(off @ np.linalg.solve(fix.covariance[:2, :2], off))
            speeds.append(np.hypot(*(velocity - fix.velocity)))
    click.echo(
        f"  inside the 95 % ellipse {np.mean(np.array(squares) < 5.991):.0%}, mean normalised"
        f" error squared {np.mean(squares):.1f}, median velocity error {np.median(speeds):.3f} m/s"
    )


@click.command()
@click.argument("site", type=FOLDER)
@click.argument("folder", metavar="MODEL", type=FOLDER)
@click.option("--walk", type=FOLDER)
@click.option("--survey", default="later", show_default=True)
@click.option("--only", default="", help="The cases whose names hold this.")
def main(site: Path, folder: Path, walk: Path | None, survey: str, only: str) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    model = Model.load(folder)
    if walk is None:
        takes = [take for take in Site.open(site).takes("test") if take.survey == survey]
        for title, spoil in faults(takes).items():
            if only in title:
                report(title, cold_trials(model, takes, spoil))
        return
    run = partial(tracked, model, Walk(walk))
    cases = {"as recorded": run(None, True), "Wi-Fi alone": run(None, False)}
    cases |= {f"{name} knocked": run(k, True) for k, name in enumerate(model.manifest.cameras[:2])}
    for title, case in cases.items():
        if only in title:
            report(title, trials := list(case))
            if title == "as recorded":
                report_motion(trials, Walk(walk))


if __name__ == "__main__":
    main()
