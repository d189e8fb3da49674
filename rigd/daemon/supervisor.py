"""The supervisor. Hears its children's reports, keeps them running, and feeds the outputs."""

import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import structlog
import zmq

from rigd.bus.codec import BadMessage, decode
from rigd.bus.directory import Endpoints
from rigd.bus.listener import Listener
from rigd.bus.sockets import open_socket, waiting_messages
from rigd.daemon.child import Child
from rigd.daemon.messages import (
    REPORT_TOPIC,
    CaptureJob,
    InferenceJob,
    Job,
    Position,
    Report,
    Result,
)
from rigd.daemon.plan import Plan, Request, read_plan
from rigd.daemon.signals import Signals
from rigd.errors import EXPECTED_FAILURES, InputError, describe
from rigd.fix import Belief, Fix, Health, SensorHealth, Update
from rigd.outputs.output import Output
from rigd.system.notify import notify

_TICK_S, _LONGEST_TICK_S = 0.1, 0.25
_OVERDUE = 1.25  # times the pause between results; until then the next one wakes it anyway
_NONE_EVERY_S = 0.2
_WATCHDOG_EVERY_S = 0.4
_OWN_STALL_S = 0.15
# A recording that keeps killing a child will never get any further.
_MOST_REPLAY_FAILURES = 10
log = structlog.get_logger()


class Supervisor:
    def __init__(
        self, request: Request, plan: Plan, endpoints: Endpoints, outputs: Sequence[Output]
    ) -> None:
        self._request, self._plan = request, plan
        self._endpoints, self._outputs = endpoints, outputs
        self._capture = Child("capture", self._capture_job, request.lossless)
        self._inference = self._inference_child(plan)
        self._reading: Future[Plan] | None = None
        self._candidate: tuple[Plan, Child] | None = None  # a new model, until it has loaded
        self.totals = Counter(overruns=0, dropped_samples=0, restarts=0)
        self._position: Position | None = None
        self._failures_in_a_row = 0
        self._ready = self._ended = False
        self._none_due_s = self._watchdog_due_s = self._result_s = 0.0
        self._overdue_s = _TICK_S

    def run(self, signals: Signals) -> None:
        """Until a signal stops it or the input ends. Raises what keeps a child from starting."""
        with open_socket(zmq.PULL, queue=16) as reports, ThreadPoolExecutor(1) as reader:
            listener = Listener(reports, self._endpoints.reports)
            tended_s, tick_s = time.monotonic(), _TICK_S
            try:
                while not (signals.stop or self._ended):
                    if signals.reload and self._ready and not (self._reading or self._candidate):
                        signals.reload = False
                        notify("RELOADING=1")
                        self._reading = reader.submit(read_plan, self._request)
                    listener.stay_reachable()
                    at_ease = self._tend(stood_still_s=time.monotonic() - tended_s - tick_s)
                    tended_s, tick_s = time.monotonic(), self._overdue_s if at_ease else _TICK_S
                    for message in waiting_messages(reports, tick_s):
                        self._hear(message)
            finally:
                notify("STOPPING=1")
                for child in self._children():
                    child.stop()

    def _children(self) -> list[Child]:
        return [self._inference, self._capture, *(self._candidate or ())[1:]]

    def _job(self, work: CaptureJob | InferenceJob, pulse: int) -> Job:
        at = self._endpoints
        recorded = at.recorded if self._request.record else None
        return Job(
            samples=at.samples, reports=at.reports, recorded=recorded, pulse=pulse, work=work
        )

    def _capture_job(self, pulse: int) -> Job:
        return self._job(self._plan.capture.model_copy(update={"after": self._position}), pulse)

    def _inference_child(self, plan: Plan) -> Child:
        job = partial(self._job, plan.inference)
        return Child("inference", job, self._request.lossless, [plan.model_file.fileno()])

    def _tend(self, stood_still_s: float) -> bool:
        """Returns whether both children are at work."""
        now_s = time.monotonic()
        self._try_new_model()
        for child in self._children():
            if stood_still_s > _OWN_STALL_S:
                child.excuse(stood_still_s)
            if cause := child.tend(now_s):
                self._failed(child, cause)
        self._adopt_if_up()
        if now_s >= self._watchdog_due_s:
            notify("WATCHDOG=1")
            self._watchdog_due_s = now_s + _WATCHDOG_EVERY_S
        troubles = [t for child in (self._capture, self._inference) if (t := child.trouble(now_s))]
        if not self._ready and not troubles:
            self._ready = True
            notify("READY=1")
        if self._ready and troubles and now_s >= self._none_due_s:
            self._none_due_s = now_s + _NONE_EVERY_S
            # A replay's time stands still while it is held up.
            wall_s = self._position.wall_s if self._request.replay and self._position else None
            fix = Fix(
                time=round(wall_s or time.time(), 3),
                warnings=tuple(troubles),
                rig=self._plan.inference.trolley.name,
                model=self._plan.model_id,
            )
            self._publish(fix, None, ())
        return not troubles

    def _hear(self, message: Sequence[bytes]) -> None:
        try:
            report, _ = decode(message, REPORT_TOPIC, Report)
        except BadMessage as error:
            log.warning(f"ignored {error}")
            return
        child = next((child for child in self._children() if child.pid == report.pid), None)
        if child is None:
            return  # it has been replaced
        child.feel_pulse()
        if report.event == "failed":
            self._failed(child, report.cause, is_own_account=True)
            return
        self._adopt_if_up()
        if report.result:
            self._publish_result(report.result)
        self._ended = self._ended or report.event == "ended"

    def _failed(self, child: Child, cause: str, is_own_account: bool = False) -> None:
        if self._candidate and child is self._candidate[1]:
            child.stop()
            self._candidate[0].model_file.close()
            self._keep_old_model(f"{self._request.model}: {cause}")
            return
        self._failures_in_a_row += 1
        hopeless = self._request.replay and self._failures_in_a_row > _MOST_REPLAY_FAILURES
        if not child.has_been_up or hopeless:
            subject = f"{self._request.model}: " if child is self._inference else ""
            raise InputError(subject + cause if is_own_account else f"{child.name} {cause}")
        wait_s = child.restart_later(cause, time.monotonic())
        log.warning(f"{child.name} down: {cause}; restarting it in {wait_s:g} s")
        self.totals["restarts"] += 1

    def _try_new_model(self) -> None:
        """Once it has been read, a second inference process loads it beside the one at work."""
        if self._reading and self._reading.done():
            reading, self._reading = self._reading, None
            try:
                plan = reading.result()
            except EXPECTED_FAILURES as error:
                self._keep_old_model(describe(error))
            else:
                self._candidate = plan, self._inference_child(plan)

    def _keep_old_model(self, cause: str) -> None:
        self._candidate = None
        log.error(f"the old model stays in use: {cause}")
        notify("READY=1")

    def _adopt_if_up(self) -> None:
        if not (self._candidate and self._candidate[1].has_been_up):
            return
        plan, inference = self._candidate
        self._inference.stop()
        self._plan.model_file.close()
        if plan.capture != self._plan.capture and not self._request.replay:
            self._capture.restart_later("restarting with new settings", time.monotonic())
        self._plan, self._inference, self._candidate = plan, inference, None
        for output in self._outputs:
            output.show_floor(plan.floor)
        log.info(f"{self._request.model}: the new model is in use")
        notify("READY=1")

    def _publish_result(self, result: Result) -> None:
        self._position, self._failures_in_a_row = result.position, 0
        before_s, self._result_s = self._result_s, time.monotonic()
        self._overdue_s = min(max(_OVERDUE * (self._result_s - before_s), _TICK_S), _LONGEST_TICK_S)
        fix = result.fix.with_warnings(self._plan.misfits)
        fix = fix.with_latency(self._result_s - result.captured_s)
        self.totals.update(overruns=result.overruns, dropped_samples=result.dropped_samples)
        self._publish(fix, result.belief, result.sensors)

    def _publish(self, fix: Fix, belief: Belief | None, sensors: tuple[SensorHealth, ...]) -> None:
        health = Health.model_validate({"time": fix.time, "sensors": sensors, **self.totals})
        update = Update(fix, belief, health)
        for output in self._outputs:
            output.publish(update)
