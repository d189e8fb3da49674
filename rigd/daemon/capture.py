"""The capture process. Reads the rig or a replay; sends samples to the inference process."""

import time
from contextlib import closing, suppress

import structlog
import zmq

from rigd.bus.codec import Header, encode
from rigd.bus.sockets import Socket, bind, open_socket
from rigd.capture.sample import END_TOPIC
from rigd.capture.sampler import Sampler
from rigd.capture.source import Source, open_live, open_replay
from rigd.daemon.messages import HEARTBEAT_S, CaptureJob, Job
from rigd.daemon.worker import Reporter, run_worker

_QUEUED_SAMPLES = 2
log = structlog.get_logger()


def capture(job: Job, reporter: Reporter) -> None:
    """Runs until the supervisor ends the process."""
    work = job.work
    assert isinstance(work, CaptureJob)
    with open_socket(zmq.PUSH, _QUEUED_SAMPLES) as samples:
        bind(samples, job.samples)
        if work.replay is None:
            _send_samples(open_live(work.config, work.site, work.csi), work, samples, reporter)
        else:
            source = open_replay(work.replay, work.speed, work.after_s)
            _wait_for_room(samples, reporter)  # its start would be lost while the model loads
            _send_samples(source, work, samples, reporter)
            for warning in source.take.warnings() if source.take else ():
                log.warning(f"{work.replay}: {warning}")
            while work.loop:
                _send_samples(open_replay(work.replay, work.speed), work, samples, reporter)
        while True:  # said again and again, as inference may be restarted just now
            _wait_for_room(samples, reporter)
            samples.send_multipart(encode(END_TOPIC, Header()))
            time.sleep(HEARTBEAT_S)


def _send_samples(source: Source, work: CaptureJob, samples: Socket, reporter: Reporter) -> None:
    """Until the input ends."""
    sampler = Sampler(source, work.window_s, work.idle_period_s)
    sent = False
    with closing(source.rig):
        while readings := source.rig.poll(sampler.may_wait_s):
            for sample in sampler.add(readings):
                if not work.speed:
                    _wait_for_room(samples, reporter)
                with suppress(zmq.Again):  # inference counts the gap
                    samples.send_multipart(sample.to_message(), zmq.NOBLOCK)
                    sent = True
            reporter.beat()
    if not sent:  # the input ended before a sample was due, or before the model had loaded
        _wait_for_room(samples, reporter)
        samples.send_multipart(sampler.sample_now().to_message())


def _wait_for_room(samples: Socket, reporter: Reporter) -> None:
    reporter.beat()
    while not samples.poll(round(1000 * HEARTBEAT_S), zmq.POLLOUT):
        reporter.beat()


if __name__ == "__main__":
    run_worker(capture)
