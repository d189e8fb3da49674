"""A site's takes and walks as labelled samples, each what a method is given for one fix."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rigd.evaluation.outcomes import Truth
from rigd.evaluation.walks import mapped_poses, survey_of, truth_of
from rigd.models.observation import Item, Observation
from rigd.pipeline.model import Model
from rigd.site.points import Role
from rigd.site.site import Site, SiteTake
from rigd.site.walk import Walk


@dataclass(frozen=True)
class LabelledSample:
    survey: str  # or "walks/NAME"
    role: Role
    truth: Truth
    frame: int | None
    observation: Observation


def samples_of_take(
    model: Model, entry: SiteTake, most: int | None = None
) -> Iterator[LabelledSample]:
    """A test take gives the one that is scored; another, each frame set with some packets."""
    take, truth = entry.open(), Truth.at(entry.point)
    if entry.role == "test" or len(take.frame_sets) < 2:
        reading = model.read_take(take)
        yield LabelledSample(entry.survey, entry.role, truth, reading.frame, reading.observation)
        return
    packets, frames = take.packets(), list(take.frame_sets)
    shares = np.array_split(np.arange(len(packets)), len(frames))
    for frame, rows in list(zip(frames, shares, strict=True))[:most]:
        observation = model.observe(packets[rows], take.pictures(frame))
        yield LabelledSample(entry.survey, entry.role, truth, frame, observation)


def samples_of_walk(
    model: Model, site: Site, walk: Walk, most: int | None = None
) -> Iterator[LabelledSample]:
    """Each frame set whose place is known, with the packets of the moments before it."""
    known = truth_of(walk, site.points)
    truths = known.truths if known.by_frame else mapped_poses(model, walk)
    window_s = model.manifest.radio.window_s if model.manifest.radio else 0
    for truth in thinned(truths, most) if most else truths:
        time_s = walk.set_times_s[frame := int(truth.id)]
        packets = walk.packets_between(time_s - window_s, time_s)
        observation = model.observe(packets, walk.pictures(frame))
        yield LabelledSample(survey_of(walk.name), walk.role, truth, frame, observation)


def thinned(items: Sequence[Item], most: int) -> Sequence[Item]:
    """Evenly, from the first on."""
    return items[:: math.ceil(len(items) / most) or 1]
