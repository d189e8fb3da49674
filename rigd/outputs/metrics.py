"""The daemon's figures for Prometheus."""

from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily
from prometheus_client.registry import Collector

from rigd.fix import Fix, Health
from rigd.outputs.newest import Dated

_AXES = ("x", "y", "heading")
_LATENCY_BUCKETS_S = (0.0025, 0.005, 0.0075, 0.01, 0.015, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5, 1)


class Metrics(Collector):
    """Counts each fix; everything else is read off the newest one when Prometheus asks."""

    def __init__(self, count_streams: Callable[[], int]) -> None:
        self.registry = CollectorRegistry()
        fixes = Counter("rigd_fixes", "Fixes published.", ["status"], registry=self.registry)
        self._fixes = {status: fixes.labels(status) for status in ("fine", "coarse", "none")}
        self._latency = Histogram(
            "rigd_fix_latency_seconds",
            "From the capture of a frame set until its fix was published.",
            buckets=_LATENCY_BUCKETS_S,
            registry=self.registry,
        )
        streams = Gauge(
            "rigd_event_streams", "Open maps and other clients.", registry=self.registry
        )
        streams.set_function(count_streams)
        self._newest: Dated | None = None
        self.registry.register(self)

    def record(self, dated: Dated) -> None:
        self._newest = dated
        fix = dated.update.fix
        self._fixes[fix.status].inc()
        if fix.latency_ms is not None:
            self._latency.observe(fix.latency_ms / 1000)

    def collect(self) -> Iterator[Metric]:
        if newest := self._newest:
            update = newest.as_of_now()
            yield GaugeMetricFamily("rigd_fix_age_seconds", "Of the newest fix.", newest.age_s)
            yield from _position(update.fix)
            yield from _covariance(update.fix)
            names = {"rig": update.fix.rig or "", "model": update.fix.model or ""}
            yield InfoMetricFamily("rigd", "The rig's name and the model's id.", names)
            yield from _sensors(update.health)
            yield from _losses(update.health)


def _position(fix: Fix) -> Iterator[Metric]:
    """What is unknown is left out, so that a graph shows a gap."""
    vx, vy = fix.velocity or (None, None)
    for name, meaning, value in (
        ("rigd_position_x_meters", "In the site's frame.", fix.x),
        ("rigd_position_y_meters", "In the site's frame.", fix.y),
        ("rigd_heading_degrees", "Counter-clockwise from +x.", fix.heading_deg),
        ("rigd_radius95_meters", "The truth lies this close, 95 times in 100.", fix.radius95_m),
        ("rigd_velocity_x_meters_per_second", "In the site's frame.", vx),
        ("rigd_velocity_y_meters_per_second", "In the site's frame.", vy),
        ("rigd_turn_rate_degrees_per_second", "Counter-clockwise.", fix.turn_rate_deg_s),
    ):
        if value is not None:
            yield GaugeMetricFamily(name, meaning, value)


def _covariance(fix: Fix) -> Iterator[Metric]:
    if fix.covariance:
        gauge = GaugeMetricFamily("rigd_covariance", "Metres and radians.", labels=("of", "with"))
        for (i, first), (j, second) in combinations_with_replacement(enumerate(_AXES), 2):
            if (value := fix.covariance[i][j]) is not None:
                gauge.add_metric((first, second), value)
        yield gauge


def _sensors(health: Health) -> Iterator[Metric]:
    labels = ("sensor", "kind")
    up = GaugeMetricFamily("rigd_sensor_up", "1 if the sensor is ok, else 0.", labels=labels)
    rate = GaugeMetricFamily("rigd_sensor_rate_hertz", "Packets or frames a second.", labels=labels)
    rss = GaugeMetricFamily("rigd_sensor_rss_dbm", "Received signal strength.", labels=labels)
    for sensor in health.sensors:
        values = (sensor.name, sensor.kind)
        up.add_metric(values, sensor.state == "ok")
        rate.add_metric(values, sensor.rate_hz)
        if sensor.rss_dbm is not None:
            rss.add_metric(values, sensor.rss_dbm)
    yield from (up, rate, rss)


def _losses(health: Health) -> Iterator[Metric]:
    for name, meaning, total in (
        ("rigd_overruns", "Times that a buffer lost packets or frames.", health.overruns),
        ("rigd_dropped_samples", "Samples that a newer one overtook.", health.dropped_samples),
        ("rigd_restarts", "Of the capture and inference processes.", health.restarts),
    ):
        yield CounterMetricFamily(name, meaning, total)
