"""The capture process. Reads the rig or a replay; sends samples to the inference process."""

import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import structlog
import zmq

from rigd.bus.codec import Header, encode
from rigd.bus.listener import Listener
from rigd.bus.sockets import open_socket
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
    with open_socket(zmq.PUSH, _QUEUED_SAMPLES) as socket:
        samples = Listener(socket, job.samples)
        if work.replay is None:
            _send_samples(open_live(work.config, work.site, work.csi), work, samples, reporter)
        else:
            _send_replay(work.replay, work, samples, reporter)
        while True:  # said again and again, as inference may be restarted just now
            _wait_for_room(samples, reporter)
            samples.socket.send_multipart(encode(END_TOPIC, Header()))
            time.sleep(HEARTBEAT_S)


def _send_replay(path: Path, work: CaptureJob, samples: Listener, reporter: Reporter) -> None:
    """The fixes' time runs on through a restart, and from each lap into the next."""
    source = open_replay(path, work.speed, work.after.time_s if work.after else None)
    if work.after:
        source = replace(source, epoch_s=work.after.wall_s - work.after.time_s)
    _wait_for_room(samples, reporter)  # its start would be lost while the model loads
    ended_s = _send_samples(source, work, samples, reporter)
    for warning in source.take.warnings() if source.take else ():
        log.warning(f"{path}: {warning}")
    while work.loop:
        lap = open_replay(path, work.speed)
        source = replace(lap, epoch_s=source.wall_s(ended_s) - lap.start_s)
        ended_s = _send_samples(source, work, samples, reporter)


def _send_samples(source: Source, work: CaptureJob, samples: Listener, reporter: Reporter) -> float:
    """Until the input ends. Returns when that was, on the rig's clock."""
    sampler = Sampler(source, work.pace)
    sent, now_s = False, work.after.time_s if work.after else 0.0
    with closing(source.rig):
        while readings := source.rig.poll(sampler.may_wait_s):
            now_s = readings.time_s
            for sample in sampler.add(readings):
                if not work.speed:
                    _wait_for_room(samples, reporter)
                with suppress(zmq.Again):  # inference counts the gap
                    samples.socket.send_multipart(sample.to_message(), zmq.NOBLOCK)
                    sent = True
            samples.stay_reachable()
            reporter.beat()
    if not sent:  # the input ended before a sample was due, or before the model had loaded
        _wait_for_room(samples, reporter)
        samples.socket.send_multipart(sampler.sample_now().to_message())
    return now_s


def _wait_for_room(samples: Listener, reporter: Reporter) -> None:
    reporter.beat()
    while not samples.socket.poll(round(1000 * HEARTBEAT_S), zmq.POLLOUT):
        samples.stay_reachable()
        reporter.beat()


if __name__ == "__main__":
    run_worker(capture)
