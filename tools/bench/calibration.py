"""Other carts, calibrated on one walk: python -m tools.bench.calibration SITE MODEL WALK

The walk's pictures are warped as each cart would have taken them. So are the site's test takes of
one survey, which are then located from cold, without the calibration and with it.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import cv2
from threadpoolctl import threadpool_limits

from rigd.capture.sample import Sample
from rigd.errors import EXPECTED_FAILURES
from rigd.pipeline.calibration import calibrate_rig, recording_of
from rigd.pipeline.model import Model
from rigd.pipeline.model_store import read_model
from rigd.pipeline.playback import moments
from rigd.pipeline.trolley import Trolley
from rigd.site.site import Site
from rigd.site.take import Take
from tools.bench.rig_faults import report
from tools.bench.trials import cold_trials
from tools.processes import FOLDER
from tools.sim import spoilers
from tools.sim.rooms import quietly

CARTS = {
    "the survey's": spoilers.lasting(),
    **{f"second cart {seed}": spoilers.another_cart(seed) for seed in (1, 2, 3)},
    "mounts 8 deg, lenses 12 %": spoilers.another_cart(4, 8, 0.12),
    "one knocked": spoilers.lasting(spoilers.turned((0, 4, 0))),
    "swapped, upside down": spoilers.lasting(
        spoilers.another_cart(5), spoilers.swapped((1, 2)), spoilers.turned((0, 0, 180))
    ),
    "960x540": spoilers.lasting(spoilers.another_cart(6), spoilers.reframed((960, 540))),
    "480x480, zoomed": spoilers.lasting(
        spoilers.another_cart(7), spoilers.reframed((480, 480), 1.4)
    ),
}


def spoilt(model: Model, walk: Path, spoil: spoilers.Spoiler) -> Iterator[Sample]:
    for moment in moments(model, Take(walk)):
        yield replace(moment.sample, jpegs=spoil(dict(moment.sample.jpegs), 0))


@click.command()
@click.argument("site", type=FOLDER)
@click.argument("folder", metavar="MODEL", type=FOLDER)
@click.argument("walk", type=FOLDER)
@click.option("--survey", default="later", show_default=True)
@click.option("--only", default="", help="The carts whose names hold this.")
@click.option("--before/--no-before", default=True, help="Also locate without the calibration.")
def main(site: Path, folder: Path, walk: Path, survey: str, only: str, before: bool) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    model = Model(stored := read_model(folder))
    takes = [take for take in Site.open(site).takes("test") if take.survey == survey]
    for title, spoil in CARTS.items():
        if only not in title:
            continue
        recording = recording_of(model, list(spoilt(model, walk, spoil)), moving=True)
        started = time.process_time()
        try:
            calibrated = calibrate_rig(model, title, [recording], (), quietly)
        except EXPECTED_FAILURES as error:
            click.echo(f"{title}: {error}")
            continue
        click.echo(f"{title}, in {time.process_time() - started:.0f} s\n{calibrated.report}")
        if before:
            report("  without", cold_trials(model, takes, spoil))
        with_rig = Model(stored, Trolley(calibration=calibrated.file))
        report("  calibrated", cold_trials(with_rig, takes, spoil))


if __name__ == "__main__":
    main()
