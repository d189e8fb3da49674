"""Follow the rig through a recording, in this process, just as `serve` would."""

import os
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from rigd.capture.sample import Sample
from rigd.capture.sampler import Pace, Sampler
from rigd.capture.source import Source, replay_take
from rigd.fix import Fix
from rigd.pipeline.fixer import Fixer, Moment, Step, observe_sample
from rigd.pipeline.model import Model
from rigd.site.take import Take


def locate_walk(model: Model, walk: str | os.PathLike[str], method: str = "auto") -> Iterator[Fix]:
    """One fix for each frame set of a walk's folder. Unusable files become warnings."""
    return (step.fix for step in located_steps(model, Take(Path(walk)), method))


def located_steps(model: Model, take: Take, method: str = "auto") -> Iterator[Step]:
    """Those of `steps`, with each unusable file named by the first fix that lacks it."""
    told = set[str]()
    for step in steps(model, take, method):
        news = [warning for warning in take.warnings() if warning not in told]
        told.update(news)
        fix = step.fix.model_copy(update={"warnings": (*news, *step.fix.warnings)})
        yield replace(step, fix=fix)


def steps(model: Model, take: Take, method: str = "auto") -> Iterator[Step]:
    """One for each frame set; of a recording without frames, up to ten a second."""
    fixer = Fixer(model, method)
    for sample in _samples(model, take):
        started = time.perf_counter()
        step = fixer.step(sample)
        if _counts(sample, take):
            yield replace(step, fix=step.fix.with_latency(time.perf_counter() - started))


def moments(model: Model, take: Take) -> Iterator[Moment]:
    """Those of `steps`, without locating anything."""
    return (observe_sample(model, s) for s in _samples(model, take) if _counts(s, take))


def _counts(sample: Sample, take: Take) -> bool:
    return sample.header.frame is not None or not take.frame_sets


def _samples(model: Model, take: Take) -> Iterator[Sample]:
    return samples_of(model, replay_take(take, speed=0))


def samples_of(model: Model, source: Source) -> Generator[Sample, None, None]:
    """Until it ends. The source is closed then, or with this generator."""
    sampler = Sampler(source, Pace.of(model.manifest.radio))
    with closing(source.rig):
        while readings := source.rig.poll(sampler.may_wait_s):
            yield from sampler.add(readings)
    if not sampler.count:
        yield sampler.sample_now()
