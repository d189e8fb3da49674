"""Turn each sample into a fix, using only the sensors that are sound, and say which are not."""

import time

import numpy as np

from rigd.capture.sample import Sample, SampleHeader
from rigd.daemon.messages import Result
from rigd.drivers.csi.packets import NO_PACKETS, Packets
from rigd.drivers.jpeg import BadFrame, Picture
from rigd.drivers.rig import RADIO
from rigd.fix import Health, SensorHealth
from rigd.models.tracking.tracker import Tracker
from rigd.pipeline.model import Model


class Fixer:
    def __init__(self, model: Model, method: str) -> None:
        model.check_method(method)
        self._model, self._method = model, method
        self._tracker = Tracker(model.locator)
        self._before: SampleHeader | None = None
        if method == "auto":
            model.locator.warm_up()

    def result(self, sample: Sample) -> Result:
        """Samples must come in their order; gaps are fine."""
        header, model = sample.header, self._model
        if self._before and header.sequence <= self._before.sequence:
            # Capture has started anew, and a replay's clock with it.
            self._tracker, self._before = Tracker(model.locator), None
        pictures, cameras = self._pictures(sample)
        packets, transmitters = self._packets(sample)
        warnings = [f"{camera.name} {camera.state}" for camera in cameras if camera.state != "ok"]
        if model.manifest.radio:
            warnings += model.manifest.radio.warnings(packets)
            if trouble := header.troubles.get(RADIO):
                warnings.append(f"{RADIO}: {trouble}")
        if header.overran:
            warnings.append("buffer overrun: some packets or frames were lost")

        observation = model.observe(packets, pictures)
        if self._method == "auto":
            estimate = self._tracker.update(header.time_s, observation)
        else:
            estimate = model.estimate(observation, self._method)
        # Only here does the wall clock come in, so that its steps disturb nothing.
        wall_s = time.time() - (time.monotonic() - header.captured_s)
        return Result(
            fix=model.fix(estimate, wall_s, header.frame, warnings),
            belief=model.belief(estimate, wall_s),
            health=self._health(header, wall_s, (*transmitters, *cameras)),
            time_s=header.time_s,
            captured_s=header.captured_s,
        )

    def _pictures(self, sample: Sample) -> tuple[dict[str, Picture], list[SensorHealth]]:
        pictures, healths = {}, []
        for name in self._model.manifest.cameras:
            state = sample.header.troubles.get(name, "gave no new frame")
            if name not in sample.header.rates_hz:
                state = sample.header.troubles.get(name, "missing")
            if name in sample.jpegs:
                try:
                    pictures[name], state = Picture(sample.jpegs[name]), "ok"
                except BadFrame as error:
                    state = (
                        str(error) if str(error) in ("black", "corrupt") else f"corrupt: {error}"
                    )
            rate_hz = sample.header.rates_hz.get(name, 0.0)
            healths.append(SensorHealth(name=name, kind="camera", state=state, rate_hz=rate_hz))
        return pictures, healths

    def _packets(self, sample: Sample) -> tuple[Packets, list[SensorHealth]]:
        """The window's packets, less those of transmitters that have since fallen silent."""
        radio = self._model.manifest.radio
        if radio is None:
            return NO_PACKETS, []
        index, rss_dbm = radio.transmitter_of(sample.packets), sample.packets.rss_dbm
        keep = np.ones(len(index), bool)
        healths = []
        for number, transmitter in enumerate(radio.transmitters):
            own = index == number
            heard = bool((sample.ages_s[own] <= radio.silence_s).any())
            keep[own] = heard
            rate_hz = own.sum() / max(sample.header.span_s, radio.interval_s) if heard else 0
            healths.append(
                SensorHealth(
                    name=transmitter.name,
                    kind="transmitter",
                    state="ok" if heard else "silent",
                    rate_hz=round(rate_hz, 1),
                    rss_dbm=round(rss_dbm[own].mean(), 1) if heard else None,
                )
            )
        return sample.packets[keep], healths

    def _health(
        self, header: SampleHeader, wall_s: float, sensors: tuple[SensorHealth, ...]
    ) -> Health:
        before, self._before = self._before, header
        return Health(
            time=round(wall_s, 3),
            sensors=sensors,
            overruns=header.overruns - before.overruns if before else 0,
            dropped_samples=header.sequence - before.sequence - 1 if before else 0,
        )
