"""Put the daemon together: its sockets, its outputs and its supervisor."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import structlog
import zmq

from rigd.bus.directory import claim_endpoints
from rigd.daemon.plan import Request, read_plan
from rigd.daemon.signals import Signals
from rigd.daemon.supervisor import Supervisor
from rigd.outputs.console import Console
from rigd.outputs.output import Output
from rigd.outputs.publisher import Publisher
from rigd.ros.names import RosSettings
from rigd.site.floor import Floor

log = structlog.get_logger()


@dataclass(frozen=True)
class Destinations:
    """Where fixes go, besides the local ZeroMQ socket."""

    stdout: bool = True
    as_json: bool = False
    http: str | None = None
    mqtt: str | None = None
    publish: str | None = None
    keys: Path | None = None
    ros: RosSettings | None = None
    in_place: bool = False  # on a terminal: each fix replaces the last


def serve(request: Request, destinations: Destinations) -> None:
    """Give fixes until the input ends, SIGTERM or Ctrl-C."""
    with ExitStack() as stack:
        signals = stack.enter_context(Signals())
        plan = read_plan(request)
        endpoints = stack.enter_context(
            claim_endpoints(filter(None, (request.site, request.model)))
        )
        # Ending the context waits for the last fixes to leave, while their sockets still exist.
        stack.callback(zmq.Context.instance().destroy)
        outputs: list[Output] = [stack.enter_context(closing(Publisher(endpoints.fixes)))]
        for output in _open(
            destinations,
            plan.floor,
            plan.inference.trolley.name,
            lambda: request.lossless and not signals.stop,
        ):
            outputs.append(stack.enter_context(closing(output)))
        if request.record:
            from rigd.recorder.recorder import Recorder

            base = plan.inference.trolley.base.model_dump()
            recorder = Recorder(request.record, request.record_mb, endpoints.recorded, base=base)
            outputs.append(stack.enter_context(closing(recorder)))
        supervisor = Supervisor(request, plan, endpoints, outputs)
        supervisor.run(signals)
    totals = supervisor.totals
    log.info(
        f"stopped; samples dropped: {totals['dropped_samples']}, overruns: {totals['overruns']},"
        f" restarts: {totals['restarts']}"
    )


def _open(
    wanted: Destinations, floor: Floor, rig: str, should_wait: Callable[[], bool]
) -> Iterator[Output]:
    """The quickest first, as their threads take turns."""
    if wanted.publish:
        yield Publisher([wanted.publish], wanted.keys)
    if wanted.stdout:
        yield Console(wanted.as_json, should_wait, wanted.in_place)
    if wanted.http:
        from rigd.outputs.web.server import WebOutput

        web = WebOutput(wanted.http, floor)
        log.info(f"live map: {web.url}")
        yield web
    if wanted.mqtt:
        from rigd.outputs.mqtt import MqttOutput

        yield MqttOutput(wanted.mqtt, floor, rig)
    if wanted.ros:
        from rigd.outputs.ros import RosOutput

        yield RosOutput(wanted.ros)
