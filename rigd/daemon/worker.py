"""What both child processes do: take their job, report to the supervisor, and die with it."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import zmq

from rigd.bus.codec import encode
from rigd.bus.sockets import open_socket
from rigd.daemon.messages import HEARTBEAT_S, JOB_VARIABLE, REPORT_TOPIC, Job, Report
from rigd.errors import EXPECTED_FAILURES, describe
from rigd.system.small_arrays import suit_small_arrays
from rigd.system.terminal import log_to_stderr

_PR_SET_PDEATHSIG = 1
_EARLY = 0.9  # or a loop that turns once a heartbeat would often skip one


class Reporter:
    def __init__(self, endpoint: str) -> None:
        self._socket = open_socket(zmq.PUSH, queue=16)
        self._socket.connect(endpoint)
        self._reported_s = -HEARTBEAT_S

    def report(self, report: Report) -> None:
        """Waits while the supervisor is behind, which is how a lossless replay is paced."""
        self._socket.send_multipart(encode(REPORT_TOPIC, report))
        self._reported_s = time.monotonic()

    def beat(self) -> None:
        """Call it from the working loop, so that it stops when the work hangs."""
        if time.monotonic() - self._reported_s >= _EARLY * HEARTBEAT_S:
            self.report(Report(pid=os.getpid(), event="alive"))


def run_worker(work: Callable[[Job, Reporter], None]) -> None:
    """The main function of a child. Its last argument is the supervisor's process id."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != int(sys.argv[-1]):
        sys.exit(1)  # it died before the line above
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # `pkill -HUP -f rigd` means the supervisor
    suit_small_arrays()
    log_to_stderr()
    job = Job.model_validate_json(os.environ[JOB_VARIABLE])
    reporter = Reporter(job.reports)
    with suppress(KeyboardInterrupt):
        try:
            work(job, reporter)
        except EXPECTED_FAILURES as error:
            reporter.report(Report(pid=os.getpid(), event="failed", cause=describe(error)))
            signal.pause()  # until the supervisor has read the cause
