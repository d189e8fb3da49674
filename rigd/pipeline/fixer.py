"""Turn each sample into a fix, using only the sensors that are sound, and say which are not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rigd.capture.sample import Sample, SampleHeader
from rigd.drivers.csi.packets import NO_PACKETS, Packets
from rigd.drivers.jpeg import BadFrame, Picture
from rigd.drivers.rig import RADIO
from rigd.fix import Fix, SensorHealth
from rigd.models.answers import Sighting
from rigd.models.estimate import Estimate
from rigd.models.observation import Observation
from rigd.models.tracking.track import Track
from rigd.models.tracking.tracker import Tracker
from rigd.pipeline.model import Model
from rigd.site.radio import RadioSetup


@dataclass(frozen=True)
class Moment:
    """A sample as the models see it."""

    sample: Sample
    observation: Observation
    warnings: Sequence[str]
    sensors: tuple[SensorHealth, ...]

    @property
    def time_s(self) -> float:
        """On the rig's clock; of a recording, in its own seconds."""
        return self.sample.header.time_s


@dataclass(frozen=True)
class Step:
    """What became of a moment."""

    moment: Moment
    estimate: Estimate
    fix: Fix
    sighting: Sighting  # empty for any method but auto
    track: Track | None


class Fixer:
    """Tracks the rig through its samples."""

    def __init__(self, model: Model, method: str) -> None:
        model.check_method(method)
        self._model, self._method = model, method
        self._tracker = Tracker(model.locator)
        self._before: SampleHeader | None = None

    def step(self, sample: Sample) -> Step:
        """Samples must come in their order; gaps are fine."""
        header, model = sample.header, self._model
        if self._before and not header.follows(self._before):
            self._tracker = Tracker(model.locator)
        self._before = header
        moment = observe_sample(model, sample)
        if self._method == "auto":
            estimate = self._tracker.update(header.time_s, moment.observation)
        else:
            estimate = model.estimate(moment.observation, self._method)
        fix = model.fix(estimate, header.wall_s, header.frame, moment.warnings)
        return Step(moment, estimate, fix, self._tracker.sighting, self._tracker.track)


def observe_sample(model: Model, sample: Sample) -> Moment:
    """What its sound sensors gave, and what ails the others."""
    header, radio = sample.header, model.manifest.radio
    pictures, cameras = _pictures(model.manifest.cameras, sample)
    packets, transmitters = _packets(radio, sample) if radio else (NO_PACKETS, [])
    warnings = [f"{camera.name} {camera.state}" for camera in cameras if camera.state != "ok"]
    if radio:
        if any(transmitter.state != "ok" for transmitter in transmitters):
            warnings += radio.warnings(packets)
        if trouble := header.troubles.get(RADIO):
            warnings.append(f"{RADIO}: {trouble}")
    if header.overran:
        warnings.append("buffer overrun: some packets or frames were lost")
    observation = model.observe(packets, pictures, header.frame_times_s)
    return Moment(sample, observation, warnings, (*transmitters, *cameras))


def _pictures(
    cameras: Sequence[str], sample: Sample
) -> tuple[dict[str, Picture], list[SensorHealth]]:
    pictures, healths = {}, []
    for name in cameras:
        state = sample.header.troubles.get(name, "gave no new frame")
        if name not in sample.header.rates_hz:
            state = sample.header.troubles.get(name, "missing")
        if name in sample.jpegs:
            try:
                pictures[name], state = Picture(sample.jpegs[name]), "ok"
            except BadFrame as error:
                state = str(error) if str(error) in ("black", "corrupt") else f"corrupt: {error}"
        rate_hz = sample.header.rates_hz.get(name, 0.0)
        healths.append(SensorHealth(name=name, kind="camera", state=state, rate_hz=rate_hz))
    return pictures, healths


def _packets(radio: RadioSetup, sample: Sample) -> tuple[Packets, list[SensorHealth]]:
    """The window's packets, less those of transmitters that have since fallen silent."""
    packets, count = sample.packets, len(radio.transmitters)
    slot = radio.transmitter_of(packets) + 1  # strangers have the first
    fresh, totals, levels_dbm = (
        np.bincount(slot, weights, count + 1)[1:].tolist()
        for weights in (sample.ages_s <= radio.silence_s, None, packets.rss_dbm)
    )
    span_s = max(sample.header.span_s, radio.interval_s)
    healths = [
        SensorHealth(
            name=transmitter.name,
            kind="transmitter",
            state="ok" if fresh[n] else "silent",
            rate_hz=round(totals[n] / span_s, 1) if fresh[n] else 0,
            rss_dbm=round(levels_dbm[n] / totals[n], 1) if fresh[n] else None,
        )
        for n, transmitter in enumerate(radio.transmitters)
    ]
    return packets if all(fresh) else packets[np.array([True, *fresh], bool)[slot]], healths
