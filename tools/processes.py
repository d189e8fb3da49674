"""Run the installed `rigd`, and measure it from outside."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import psutil

RIGD = str(Path(sys.executable).with_name("rigd"))
FOLDER = click.Path(path_type=Path, exists=True, file_okay=False, resolve_path=True)
ROS_DOMAIN = 71
READ_ROS = f"""import signal, time
from rigd.ros.dds import Participant
from rigd.ros.messages import fix_topics
from rigd.ros.names import LOOPBACK, Names
node = Participant({ROS_DOMAIN}, LOOPBACK)
readers = [node.subscribe(*topic, latched=False) for topic in fix_topics(Names()).items()]
while not all([reader.take() for reader in readers]): time.sleep(1)
print(flush=True)
signal.pause()"""


@dataclass(frozen=True)
class Cost:
    wall_s: float
    processor_s: float  # children included
    peak_mb: float  # of the largest single process; Linux counts the caller's own size as a floor


def cost_of(command: Sequence[object]) -> Cost:
    """Run a command to its end, which must be a success."""
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=subprocess.PIPE) as process:
        stderr = b"".join(process.stderr or ())
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{command} failed: {stderr!r}")
    processor_s = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, processor_s, usage.ru_maxrss / 1024)


@contextmanager
def running(*command: object) -> Iterator[subprocess.Popen[bytes]]:
    words, quiet = list(map(str, command)), subprocess.DEVNULL
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=quiet, process_group=0) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
                os.killpg(process.pid, signal.SIGCONT)


class Daemon:
    """A running `rigd serve`, with its fixes and the monotonic time at which each came."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        self.fixes: list[tuple[float, dict[str, Any]]] = []
        self.reader = threading.Thread(target=self._read)
        self.reader.start()

    def _read(self) -> None:
        for line in self.process.stdout or ():
            self.fixes.append((time.monotonic(), json.loads(line)))

    def wait_for_frame(self, number: int) -> None:
        while not (self.fixes and (self.fixes[-1][1]["frame"] or 0) >= number):
            if self.process.poll() is not None:
                raise click.ClickException(f"serve ended before frame set {number}")
            time.sleep(0.005)

    def members(self) -> dict[str, psutil.Process]:
        """The supervisor and its children, by name."""
        supervisor = psutil.Process(self.process.pid)
        children = {
            word.removeprefix("rigd.daemon."): child
            for child in supervisor.children()
            for word in child.cmdline()
            if word.startswith("rigd.daemon.")
        }
        return {"supervisor": supervisor, **children}

    def processor_s(self) -> dict[str, float]:
        return {name: sum(member.cpu_times()[:2]) for name, member in self.members().items()}


@contextmanager
def serving(
    model: Path, take: Path, *more: object, environment: Mapping[str, str] | None = None
) -> Iterator[Daemon]:
    """`rigd serve --replay`, until the block ends."""
    command = [RIGD, "serve", "--json", "--model", model, "--replay", take, *more]
    env = {**os.environ, **(environment or {})}
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=env) as process:
        daemon = Daemon(process)
        try:
            yield daemon
        finally:
            process.terminate()
            daemon.reader.join()
