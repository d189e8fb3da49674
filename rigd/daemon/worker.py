"""What both child processes do: take their job, report to the supervisor, and die with it."""

import ctypes
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

import zmq

from rigd.bus.codec import encode
from rigd.bus.sockets import open_socket
from rigd.daemon.messages import JOB_VARIABLE, REPORT_TOPIC, Job, Report
from rigd.daemon.pulse import Pulse
from rigd.errors import EXPECTED_FAILURES, describe
from rigd.system.small_arrays import suit_small_arrays
from rigd.system.terminal import log_to_stderr

_PR_SET_PDEATHSIG = 1


class Reporter:
    def __init__(self, job: Job) -> None:
        self.beat = Pulse(job.pulse).beat
        self._socket = open_socket(zmq.PUSH, queue=16)
        self._socket.connect(job.reports)

    def report(self, report: Report) -> None:
        """Waits while the supervisor is behind, which is how a lossless replay is paced."""
        self._socket.send_multipart(encode(REPORT_TOPIC, report))


def run_worker(work: Callable[[Job, Reporter], None]) -> None:
    """The main function of a child. Its last argument is the supervisor's process id."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != int(sys.argv[-1]):
        sys.exit(1)  # it died before the line above
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # `pkill -HUP -f rigd` means the supervisor
    suit_small_arrays()
    log_to_stderr()
    job = Job.model_validate_json(os.environ[JOB_VARIABLE])
    reporter = Reporter(job)
    with suppress(KeyboardInterrupt):
        try:
            work(job, reporter)
        except EXPECTED_FAILURES as error:
            reporter.report(Report(pid=os.getpid(), event="failed", cause=describe(error)))
            signal.pause()  # until the supervisor has read the cause
