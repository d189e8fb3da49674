"""The capture process. Reads the rig or a replay; sends samples to the inference process."""

import time
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import structlog
import zmq

from rigd.bus.codec import Header, encode
from rigd.bus.listener import Listener
from rigd.bus.sockets import open_socket
from rigd.capture.sample import END_TOPIC, Sample
from rigd.capture.sampler import Sampler
from rigd.capture.source import Source, open_live, open_replay
from rigd.daemon.messages import HEARTBEAT_S, CaptureJob, Job
from rigd.daemon.worker import Reporter, run_worker
from rigd.recorder.tap import Tap

_QUEUED_SAMPLES = 2
log = structlog.get_logger()


def capture(job: Job, reporter: Reporter) -> None:
    """Runs until the supervisor ends the process."""
    work = job.work
    assert isinstance(work, CaptureJob)
    with open_socket(zmq.PUSH, _QUEUED_SAMPLES) as socket:
        tap = Tap(job.recorded, None if work.speed else reporter.beat) if job.recorded else None
        sender = _Sender(work, Listener(socket, job.samples), tap, reporter)
        if work.replay is None:
            sender.send_all(open_live(work.config, work.site, work.csi))
        else:
            _send_replay(work.replay, work, sender)
        while True:  # said again and again, as inference may be restarted just now
            sender.wait_for_room()
            socket.send_multipart(encode(END_TOPIC, Header()))
            time.sleep(HEARTBEAT_S)


@dataclass(frozen=True)
class _Sender:
    work: CaptureJob
    samples: Listener
    tap: Tap | None
    reporter: Reporter

    def send_all(self, source: Source) -> float:
        """Until the input ends. Returns when that was, on the rig's clock."""
        sampler = Sampler(source, self.work.pace)
        sent, now_s = False, self.work.after.time_s if self.work.after else 0.0
        with closing(source.rig):
            while readings := source.rig.poll(sampler.may_wait_s):
                now_s = readings.time_s
                if self.tap:
                    self.tap.add(readings)
                for sample in sampler.add(readings):
                    sent |= self._send(sample, waiting=not self.work.speed)
                self.samples.stay_reachable()
                self.reporter.beat()
        if not sent:  # the input ended before a sample was due, or before the model had loaded
            self.wait_for_room()  # first, or the sample would be stale when it is read
            self._send(sampler.sample_now(), waiting=False)
        return now_s

    def wait_for_room(self) -> None:
        self.reporter.beat()
        while not self.samples.socket.poll(round(1000 * HEARTBEAT_S), zmq.POLLOUT):
            self.samples.stay_reachable()
            self.reporter.beat()

    def _send(self, sample: Sample, waiting: bool) -> bool:
        if waiting:
            self.wait_for_room()
        sent = False
        with suppress(zmq.Again):  # inference counts the gap
            self.samples.socket.send_multipart(sample.to_message(), zmq.NOBLOCK)
            sent = True
        if self.tap:
            self.tap.send(sample)
        return sent


def _send_replay(path: Path, work: CaptureJob, sender: _Sender) -> None:
    """The fixes' time runs on through a restart, and from each lap into the next."""
    source = open_replay(path, work.speed, work.after.time_s if work.after else None)
    if work.after:
        source = replace(source, epoch_s=work.after.wall_s - work.after.time_s)
    sender.wait_for_room()  # its start would be lost while the model loads
    ended_s = sender.send_all(source)
    for warning in source.take.warnings() if source.take else ():
        log.warning(f"{path}: {warning}")
    while work.loop:
        lap = open_replay(path, work.speed)
        source = replace(lap, epoch_s=source.wall_s(ended_s) - lap.start_s)
        ended_s = sender.send_all(source)


if __name__ == "__main__":
    run_worker(capture)
