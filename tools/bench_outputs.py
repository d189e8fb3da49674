"""What the outputs cost: capture-to-fix latency of `rigd serve`, without them and with them all.

    python tools/bench_outputs.py --site SITE --model MODEL --take SITE/walk

The take is played in laps at 30 frame sets a second. The cases take turns, so that a change in
the machine's load meets them all. Needs mosquitto, and Chromium for the last case.
"""

import json
import os
import re
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.request import urlopen

import click

from rigd.drivers.csi.logfile import read_log
from rigd.terminal import aligned

RATE_HZ = 30
WARM_UP_S = 3
VIEWERS = 5
VIEWERS_START_S = 30  # at the most
CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --window-size=1280,720 --remote-debugging-port=0"
)
# What the daemon sees of a browser on another machine.
READ_STREAM = """import sys, urllib.request
stream = urllib.request.urlopen(sys.argv[1] + "api/events")
while stream.read1(): pass"""
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@dataclass
class Case:
    name: str
    outputs: bool = True
    stalled: bool = False
    chromium: bool = False
    latencies_ms: list[float] = field(default_factory=list)
    round_medians_ms: list[float] = field(default_factory=list)
    processor_s: float = 0
    peak_mb: float = 0

    def row(self, base_ms: float) -> list[str]:
        median_ms = statistics.median(self.latencies_ms)
        return [
            self.name,
            f"{len(self.latencies_ms)}",
            f"{median_ms:.2f}",
            f"{median_ms / base_ms - 1:+.1%}",
            f"{min(self.round_medians_ms):.2f} to {max(self.round_medians_ms):.2f}",
            f"{statistics.quantiles(self.latencies_ms, n=20)[-1]:.2f}",
            f"{1000 * self.processor_s / len(self.latencies_ms):.2f}",
            f"{self.peak_mb:.0f}",
        ]


def write_laps(take: Path, folder: Path, seconds: float) -> float:
    """Repeat the take in `folder` until it is long enough. Returns the speed to play it at."""
    frames = {path: path.stem.rpartition("_") for path in take.glob("*_*.jpg")}
    sets = 1 + max(int(number) for *_, number in frames.values())
    laps = int((seconds + WARM_UP_S) * RATE_HZ / sets) + 2
    for lap in range(laps):
        for path, (camera, _, number) in frames.items():
            shutil.copyfile(path, folder / f"{camera}_{lap * sets + int(number):04}.jpg")
    (folder / "csi.dat").write_bytes(laps * (take / "csi.dat").read_bytes())
    return float(RATE_HZ * read_log(take / "csi.dat").steps_s().sum() / sets)


@contextmanager
def running(*command: object, heard: bool = False) -> Iterator[subprocess.Popen[str]]:
    words = [str(word) for word in command]
    output, log = (subprocess.PIPE, None) if heard else (subprocess.DEVNULL, subprocess.DEVNULL)
    with subprocess.Popen(words, stdout=output, stderr=log, text=True, process_group=0) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
                os.killpg(process.pid, signal.SIGCONT)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def connect_viewers(stack: ExitStack, case: Case, port: int) -> None:
    url = f"http://127.0.0.1:{port}/"
    for _ in range(VIEWERS):
        if case.chromium:
            profile = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            flags = [*CHROMIUM_FLAGS.split(), *["--no-sandbox"] * (os.geteuid() == 0)]
            stack.enter_context(running("chromium", *flags, f"--user-data-dir={profile}", url))
        else:
            stack.enter_context(running(sys.executable, "-c", READ_STREAM, url))
    while streams_open(port) < VIEWERS:
        time.sleep(0.2)
    if case.stalled:
        client = stack.enter_context(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        client.connect(("127.0.0.1", port))
        client.sendall(b"GET /api/events HTTP/1.1\r\nHost: localhost\r\n\r\n")


def streams_open(port: int) -> int:
    with urlopen(f"http://127.0.0.1:{port}/metrics") as response:
        return int(float(re.findall(r"(?m)^rigd_event_streams (.+)", response.read().decode())[0]))


def processor_s(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def peak_mb(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def read_latencies_ms(lines: Iterable[str], seconds: float) -> list[float]:
    end_s, latencies_ms = time.time() + seconds, []
    for fix in map(json.loads, lines):
        if fix["latency_ms"] is not None:
            latencies_ms.append(fix["latency_ms"])
        if fix["time"] > end_s:
            return latencies_ms
    raise click.ClickException("the replay ended before the measurement did")


def run_round(case: Case, serve: Sequence[object], seconds: float) -> None:
    with ExitStack() as stack:
        http_port, mqtt_port = free_port(), free_port()
        if case.outputs:
            program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
            broker = stack.enter_context(running(program, "-p", mqtt_port))
            serve = [*serve, "--http", http_port, "--mqtt", f"mqtt://127.0.0.1:{mqtt_port}"]
        daemon = stack.enter_context(running(*serve, heard=True))
        assert daemon.stdout
        if not daemon.stdout.readline():
            raise click.ClickException(f"this gave no fix: {' '.join(map(str, serve))}")
        if case.outputs:
            connect_viewers(stack, case, http_port)
        if case.stalled:
            broker.send_signal(signal.SIGSTOP)
        read_latencies_ms(daemon.stdout, WARM_UP_S)
        used_s = processor_s(daemon.pid)
        latencies_ms = read_latencies_ms(daemon.stdout, seconds)
        case.processor_s += processor_s(daemon.pid) - used_s
        case.peak_mb = max(case.peak_mb, peak_mb(daemon.pid))
        case.latencies_ms += latencies_ms
        case.round_medians_ms.append(statistics.median(latencies_ms))


@click.command(help=__doc__)
@click.option("--site", type=FOLDER, required=True)
@click.option("--model", type=FOLDER, required=True)
@click.option("--take", type=FOLDER, required=True, help="A walk with frames and CSI.")
@click.option("--seconds", default=10.0, show_default=True, help="Measured in each round.")
@click.option("--rounds", default=3, show_default=True)
@click.option("--chromium", is_flag=True, help="Add five browsers that draw on this machine.")
def main(site: Path, model: Path, take: Path, seconds: float, rounds: int, chromium: bool) -> None:
    cases = [
        Case("stdout alone", outputs=False),
        Case("HTTP, MQTT, five streams"),
        Case("the same, a client and the broker stalled", stalled=True),
        *([Case("HTTP, MQTT, five Chromiums here", chromium=True)] if chromium else []),
    ]
    with tempfile.TemporaryDirectory() as laps:
        speed = write_laps(take, Path(laps), seconds + VIEWERS_START_S)
        serve: list[object] = [
            Path(sys.executable).with_name("rigd"),
            "serve",
            "--json",
            "--site",
            site,
        ]
        serve += ["--model", model, "--replay", laps, "--speed", speed]
        for case in cases * rounds:
            run_round(case, serve, seconds)
    base_ms = statistics.median(cases[0].latencies_ms)
    header = ["", "fixes", "median ms", "rise", "by round", "p95 ms", "supervisor ms/fix", "MB"]
    click.echo(aligned([header, *(case.row(base_ms) for case in cases)]))


if __name__ == "__main__":
    main()
