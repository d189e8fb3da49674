"""Keep one child process running: start it, notice its death or hang, and back off."""

import math
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Literal

from rigd.daemon.messages import JOB_VARIABLE, Job
from rigd.daemon.pulse import Pulse
from rigd.system.memory_file import memory_file

_SILENT_UNTIL_DOWN_S = 0.7  # fixes say so
_SILENT_UNTIL_HUNG_S = 1.5  # it is killed; doubled while that repeats, as it may just be slow
_LOSSLESS_SLACK = 10  # nobody waits for those fixes, and a kill would lose samples
_MAY_START_FOR_S = 60.0
_FIRST_BACK_OFF_S, _LONGEST_BACK_OFF_S = 0.05, 10.0
_STEADY_AFTER_S = 3.0  # then its earlier failures are forgiven


class Child:
    def __init__(
        self,
        name: Literal["capture", "inference"],
        job: Callable[[int], Job],  # given the descriptor of its pulse
        lossless: bool,
        descriptors: Sequence[int] = (),
    ) -> None:
        self.name = name
        self._slack = _LOSSLESS_SLACK if lossless else 1
        self.has_been_up = False
        self._job, self._descriptors = job, descriptors
        self._process: subprocess.Popen[bytes] | None = None
        self._pulse: Pulse | None = None
        self._started_s = self._start_at_s = 0.0
        self._heard_s: float | None = None
        self._back_off_s, self._patience_s = _FIRST_BACK_OFF_S, _SILENT_UNTIL_HUNG_S
        self._cause = ""

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def trouble(self, now_s: float) -> str | None:
        """For the fixes' warnings, while it is not at work."""
        if self._silence_s(now_s) < _SILENT_UNTIL_DOWN_S:
            return None
        return f"{self.name} down: {self._cause or 'not responding'}"

    def feel_pulse(self) -> None:
        """Its first beat says that it is up."""
        if not self._pulse or (beaten_s := self._pulse.beaten_s) <= (self._heard_s or 0):
            return
        self._heard_s, self.has_been_up, self._cause = beaten_s, True, ""
        if beaten_s - self._started_s > _STEADY_AFTER_S:
            self._back_off_s = _FIRST_BACK_OFF_S
        if beaten_s - self._started_s > _MAY_START_FOR_S:
            self._patience_s = _SILENT_UNTIL_HUNG_S

    def excuse(self, seconds: float) -> None:
        """The supervisor itself stood still this long, so the silence is not the child's."""
        self._started_s += seconds
        if self._heard_s is not None:
            self._heard_s += seconds

    def tend(self, now_s: float) -> str | None:
        """Start it when that is due. Returns the cause if it has died or hangs."""
        if self._process is None:
            if now_s >= self._start_at_s:
                self._start(now_s)
            return None
        code = self._process.poll()
        self.feel_pulse()
        if code is not None:
            return f"killed by signal {-code}" if code < 0 else f"exited with code {code}"
        if self._heard_s is None:
            return "did not start" if now_s - self._started_s > _MAY_START_FOR_S else None
        return "hung" if self._silence_s(now_s) > self._patience_s else None

    def restart_later(self, cause: str, now_s: float) -> float:
        """Returns the wait, which doubles with each failure in a row."""
        self.stop()
        if cause == "hung":
            self._patience_s = min(2 * self._patience_s, _MAY_START_FOR_S)
        wait_s, self._cause = self._back_off_s, cause
        self._start_at_s = now_s + wait_s
        self._back_off_s = min(2 * wait_s, _LONGEST_BACK_OFF_S)
        return wait_s

    def stop(self) -> None:
        """A child writes no files and the kernel frees its devices, so it can simply be killed."""
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = self._pulse = self._heard_s = None

    def _silence_s(self, now_s: float) -> float:
        return math.inf if self._heard_s is None else (now_s - self._heard_s) / self._slack

    def _start(self, now_s: float) -> None:
        self._started_s = now_s
        # Secrets and systemd's socket are the supervisor's alone.
        private = ("RIGD_HTTP_", "RIGD_MQTT_", "NOTIFY_SOCKET")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(private)}
        module = f"rigd.daemon.{self.name}"
        with memory_file("rigd-pulse") as pulse:
            self._pulse = Pulse(pulse.fileno())
            environment[JOB_VARIABLE] = self._job(pulse.fileno()).model_dump_json()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, "of rigd serve, process", str(os.getpid())],
                env=environment,
                stdout=sys.stderr,
                pass_fds=[pulse.fileno(), *self._descriptors],
                start_new_session=True,  # Ctrl-C is for the supervisor, which ends them in order
            )
