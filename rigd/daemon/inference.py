"""The inference process. Hears samples; reports a result for each to the supervisor."""

import gc
import os
import time

import structlog
import zmq

from rigd.bus.codec import BadMessage
from rigd.bus.sockets import open_socket, waiting_messages
from rigd.capture.sample import END_TOPIC, Sample, SampleHeader
from rigd.daemon.messages import HEARTBEAT_S, InferenceJob, Job, Position, Report, Result
from rigd.daemon.model_handover import receive_model
from rigd.daemon.worker import Reporter, run_worker
from rigd.pipeline.fixer import Fixer, Step
from rigd.pipeline.model import Model

# A sample that has waited this long is no longer where the rig is.
_STALE_S = 1.0
log = structlog.get_logger()


def infer(job: Job, reporter: Reporter) -> None:
    """Runs until the supervisor ends the process."""
    work = job.work
    assert isinstance(work, InferenceJob)
    model = Model(receive_model(work.model_descriptor), work.trolley)
    fixer, before = Fixer(model, work.method), None
    if work.method == "auto":
        model.locator.warm_up()
    gc.freeze()  # or a full collection, through all that was loaded, would hold up a fix
    with open_socket(zmq.PULL, queue=4) as samples:
        reporter.beat()
        samples.connect(job.samples)
        while True:
            messages = list(waiting_messages(samples, HEARTBEAT_S, 1 if work.lossless else 64))
            fresh = [message for message in messages if message[0] != END_TOPIC]
            for message in fresh[-1:]:  # the newest wins
                try:
                    sample = Sample.from_message(message)
                except BadMessage as error:
                    log.warning(f"ignored {error}")
                    continue
                if work.lossless or time.monotonic() - sample.header.captured_s < _STALE_S:
                    result, before = _result(model, fixer.step(sample), before), sample.header
                    reporter.beat()  # first, as the result wakes the supervisor
                    reporter.report(Report(pid=os.getpid(), event="result", result=result))
            if len(fresh) < len(messages):
                reporter.report(Report(pid=os.getpid(), event="ended"))
            reporter.beat()


def _result(model: Model, step: Step, before: SampleHeader | None) -> Result:
    header = step.moment.sample.header
    before = before if before and header.follows(before) else None
    return Result(
        fix=step.fix,
        belief=model.belief(step.estimate, header.wall_s),
        sensors=step.moment.sensors,
        overruns=header.overruns - before.overruns if before else 0,
        dropped_samples=header.sequence - before.sequence - 1 if before else 0,
        position=Position(time_s=header.time_s, wall_s=header.wall_s),
        captured_s=header.captured_s,
    )


if __name__ == "__main__":
    run_worker(infer)
