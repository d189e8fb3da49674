"""What the outputs add to the latency at full rate: python -m tools.bench.outputs OFFICE MODEL

The cases take turns, so that a change in the machine's load meets them all, and each frame set
counts with its quickest fix, as other jobs only ever add delay. Needs mosquitto and Chromium.
"""

import os
import re
import shutil
import signal
import socket
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from urllib.request import urlopen

import click
import numpy as np

from rigd.system.terminal import aligned
from tools.processes import FOLDER, running, serving
from tools.sim.ports import free_port
from tools.sim.recordings import FRAME_SETS_A_SECOND, full_rate_take

# The same stretch of the walk in every case, late enough for the browsers to have started.
FIRST_SET, LAST_SET = 12 * FRAME_SETS_A_SECOND, 22 * FRAME_SETS_A_SECOND
VIEWERS = 5
CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --window-size=1280,720 --remote-debugging-port=0"
)
# What the daemon sees of a browser on another machine.
READ_STREAM = """import sys, urllib.request
stream = urllib.request.urlopen(sys.argv[1] + "feed")
while stream.read1(): pass"""
SUBSCRIBE = "import rigd, sys\nfor fix in rigd.Subscription(endpoint=sys.argv[1]): pass"


@dataclass
class Case:
    name: str
    outputs: bool = True  # HTTP and MQTT
    watchers: int = 0  # over TCP
    stalled: bool = False
    chromium: bool = False
    rounds_ms: list[list[float]] = field(default_factory=list)
    supervisor_ms: list[float] = field(default_factory=list)  # of the processor, for each fix

    @property
    def median_ms(self) -> float:
        return float(np.nanmedian(np.fmin.reduce(self.rounds_ms)))

    def row(self, base_ms: float) -> list[str]:
        return [
            self.name,
            f"{self.median_ms:.1f}",
            f"{self.median_ms / base_ms - 1:+.1%}",
            " ".join(f"{np.nanmedian(latencies):.1f}" for latencies in self.rounds_ms),
            f"{np.nanpercentile(self.rounds_ms, 99):.1f}",
            f"{np.median(self.supervisor_ms):.2f}",
        ]


def connect_viewers(stack: ExitStack, case: Case, port: int) -> None:
    url = f"http://127.0.0.1:{port}/"
    for _ in range(VIEWERS):
        if case.chromium:
            profile = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            flags = [*CHROMIUM_FLAGS.split(), *["--no-sandbox"] * (os.geteuid() == 0)]
            stack.enter_context(running("chromium", *flags, f"--user-data-dir={profile}", url))
        else:
            stack.enter_context(running(sys.executable, "-c", READ_STREAM, url))
    while streams_open(url) < VIEWERS:
        time.sleep(0.2)
    if case.stalled:
        client = stack.enter_context(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        client.connect(("127.0.0.1", port))
        client.sendall(b"GET /api/events HTTP/1.1\r\nHost: localhost\r\n\r\n")


def streams_open(url: str) -> float:
    with urlopen(f"{url}metrics") as response:
        return float(re.findall(r"(?m)^rigd_event_streams (.+)", response.read().decode())[0])


def run_round(case: Case, model: Path, take: Path) -> None:
    with ExitStack() as stack:
        http_port, mqtt_port = free_port(), free_port()
        mosquitto = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        broker = stack.enter_context(running(mosquitto, "-p", mqtt_port))
        outputs = ["--http", http_port, "--mqtt", f"mqtt://127.0.0.1:{mqtt_port}"]
        endpoint = f"tcp://127.0.0.1:{free_port()}"
        outputs = outputs * case.outputs + ["--publish", endpoint] * bool(case.watchers)
        daemon = stack.enter_context(serving(model, take, *outputs))
        for _ in range(case.watchers):
            stack.enter_context(running(sys.executable, "-c", SUBSCRIBE, endpoint))
        daemon.wait_for_frame(1)
        if case.outputs:
            connect_viewers(stack, case, http_port)
        if case.stalled:
            broker.send_signal(signal.SIGSTOP)
        daemon.wait_for_frame(FIRST_SET)
        fixes, used_s = len(daemon.fixes), daemon.processor_s()["supervisor"]
        daemon.wait_for_frame(LAST_SET)
        used_s = daemon.processor_s()["supervisor"] - used_s
        case.supervisor_ms.append(1000 * used_s / max(len(daemon.fixes) - fixes, 1))
    latencies_ms = {fix["frame"]: fix["latency_ms"] for _, fix in daemon.fixes}
    case.rounds_ms.append([latencies_ms.get(n, np.nan) for n in range(FIRST_SET, LAST_SET)])


@click.command()
@click.argument("office", type=FOLDER)
@click.argument("model", type=FOLDER)
@click.option("--rounds", default=3, show_default=True)
@click.option("--only", default="", help="Besides the first case, those with this in their name.")
def main(office: Path, model: Path, rounds: int, only: str) -> None:
    cases = [
        Case("stdout alone", outputs=False),
        Case("ZeroMQ, five subscribers", outputs=False, watchers=VIEWERS),
        Case("HTTP, MQTT, five streams"),
        Case("the same, a client and the broker stalled", stalled=True),
        Case("HTTP, MQTT, five Chromiums on this machine", chromium=True),
    ]
    cases[1:] = [case for case in cases[1:] if only in case.name]
    with tempfile.TemporaryDirectory() as scratch:
        take = full_rate_take(office / "walk", Path(scratch, "take"), seconds=90)
        for case in cases * rounds:
            run_round(case, model, take)
    header = ["", "median ms", "rise", "by round", "p99 ms", "supervisor ms a fix"]
    click.echo(aligned([header, *(case.row(cases[0].median_ms) for case in cases)]))


if __name__ == "__main__":
    main()
