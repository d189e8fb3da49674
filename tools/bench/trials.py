"""Fixes on test takes, as recorded or spoilt, and their figures."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import click
import cv2
import numpy as np

from rigd.drivers.csi.packets import Packets
from rigd.drivers.jpeg import Picture
from rigd.models.estimate import Estimate
from rigd.pipeline.model import Model
from rigd.site.site import SiteTake
from rigd.site.take import Take
from tools.sim.spoilers import Frames, Spoiler, camera_of, swapped

NO_ANSWER_M = 5.0


@dataclass(frozen=True)
class Trial:
    estimate: Estimate
    truth: tuple[float, float, float]  # x, y, heading in degrees
    processor_ms: float

    @property
    def error_m(self) -> float:
        xy = self.estimate.xy
        return float(np.hypot(*np.subtract(xy, self.truth[:2]))) if xy else NO_ANSWER_M

    @property
    def heading_error_deg(self) -> float | None:
        heading = self.estimate.heading_deg
        return None if heading is None else abs((heading - self.truth[2] + 180) % 360 - 180)


def timed(truth: tuple[float, float, float], answer: Callable[..., Estimate], *given: Any) -> Trial:
    started = time.process_time()
    estimate = answer(*given)
    return Trial(estimate, truth, 1000 * (time.process_time() - started))


def frames_of(take: Take, number: int) -> Frames:
    return {name: (take.path / file).read_bytes() for name, file in take.frame_sets[number].items()}


def pictures_of(frames: Frames) -> dict[str, Picture]:
    return {name: Picture(jpeg) for name, jpeg in frames.items()}


def cold_trials(
    model: Model, takes: Sequence[SiteTake], spoil: Spoiler | None = None
) -> list[Trial]:
    """The time runs from JPEG bytes and packets to the answer, networks included."""
    trials = []
    for number, entry in enumerate(takes):
        take, point = Take(entry.path), entry.point
        packets, frames = take.packets(), frames_of(take, min(take.frame_sets))
        frames = spoil(frames, number) if spoil else frames
        truth = point.x, point.y, point.heading_deg
        trials.append(timed(truth, _from_cold, model, packets, frames))
    return trials


def _from_cold(model: Model, packets: Packets, frames: Frames) -> Estimate:
    return model.estimate(model.observe(packets, pictures_of(frames)), "auto")


def figures(trials: Sequence[Trial]) -> dict[str, float]:
    """Lengths in centimetres, shares in percent. `wrong` is fine and over 50 cm off."""
    error = np.array([100 * trial.error_m for trial in trials])
    radius = np.array([100 * (trial.estimate.radius95_m or np.inf) for trial in trials])
    fine = np.array([trial.estimate.status == "fine" for trial in trials])
    turns = [t.heading_error_deg for t in trials if t.heading_error_deg is not None]
    return {
        "n": len(trials),
        "mean": error.mean(),
        "median": float(np.median(error)),
        "p90": np.quantile(error, 0.9),
        "worst": error.max(),
        "<5cm%": 100 * np.mean(error < 5),
        "fine%": 100 * fine.mean(),
        "wrong%": 100 * np.mean(fine & (error > 50)),
        "inside%": 100 * np.mean(error <= radius),
        "radius": float(np.median(radius)),
        "heading": float(np.median(turns or [np.nan])),
        "ms": float(np.mean([trial.processor_ms for trial in trials])),
    }


class Table(dict[str, dict[str, float]]):
    """Figures by title, printed as they come."""

    def report(self, title: str, trials: Sequence[Trial]) -> None:
        found = figures(trials)
        if not self:
            click.echo(f"{'cm, %, degrees':30}" + "".join(f"{name:>8}" for name in found))
        click.echo(f"{title:30}" + "".join(f"{x:8.4g}" for x in np.round([*found.values()], 2)))
        self[title] = found


def two_cameras(apart: int) -> Spoiler:
    """Keeps two cameras that are `apart` places from each other, another two for each take."""
    return lambda frames, number: {
        name: frames[name] for name in (camera_of(frames, number + step) for step in (0, apart))
    }


def degraded(change: Callable[[Any], Any], noise: float = 0.0) -> Spoiler:
    """Changes each picture, then adds sensor noise of this many grey levels."""

    def spoil(frames: Frames, number: int) -> Frames:
        random, spoilt = np.random.default_rng(number), {}
        for name, jpeg in frames.items():
            pixels = change(Picture(jpeg).colour(2**16)[..., ::-1].astype(np.float32))
            pixels = np.clip(pixels + random.normal(0, noise, (*pixels.shape[:2], 1)), 0, 255)
            encoded = cv2.imencode(".jpg", pixels.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 80])
            spoilt[name] = encoded[1].tobytes()
        return spoilt

    return spoil


SPOILERS = {
    "two cameras, adjacent": two_cameras(1),
    "two cameras, opposite": two_cameras(2),
    "two swapped, adjacent": swapped((0, 1)),
    "two swapped, opposite": swapped((0, 2)),
    "blur of 3 px": degraded(lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 3)),
    "smear of 21 px": degraded(lambda pixels: cv2.blur(pixels, (21, 1))),
    "noise of 15 levels": degraded(lambda pixels: pixels, noise=15),
    "a fifth of the light": degraded(lambda pixels: pixels / 5, noise=3),
}
