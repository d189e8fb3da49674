"""The recorder as one of the daemon's outputs. Only a thread of its own waits for the disk."""

import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import structlog
import zmq

from rigd.bus.codec import BadMessage
from rigd.bus.listener import Listener
from rigd.bus.sockets import open_socket
from rigd.capture.sample import Sample
from rigd.drivers.lock import hold
from rigd.errors import InputError, describe
from rigd.fix import Fix, Update
from rigd.recorder.archive import Archive
from rigd.recorder.scribe import Scribe
from rigd.recorder.settings import SETTINGS
from rigd.site.floor import Floor
from rigd.site.outputs import check_outputs
from rigd.system.atomic import blaming, make_folder

_QUEUED_SAMPLES, _QUEUED_FIXES = 90, 1000  # a disk may stall for three seconds at the full rate
_IDLE_S, _CLOSING_S = 0.5, 2.0
_ROUNDING_S = 0.001  # of a fix's time
_CLOCK_WAS_SET_S = 30.0  # no sample is this far ahead of the fixes
_COMPLAIN_EVERY_S = 600.0
log = structlog.get_logger()


class Recorder:
    """It works just after each fix has left, so that it competes with none for the processor."""

    def __init__(
        self, folder: Path, limit_mb: int | None, endpoint: str, **settings: object
    ) -> None:
        """The `settings` go into each walk's `take.json`."""
        self._folder = folder
        self._fixes: queue.Queue[Fix | None] = queue.Queue(_QUEUED_FIXES)
        self._closing = False
        self._ahead: Sample | None = None  # received, but its fix is still to come
        self._before: Sample | None = None
        self._resume_s = self._complain_s = 0.0
        with ExitStack() as opened:
            opened.enter_context(hold(str(folder.resolve())))
            _prepare(folder)
            socket = opened.enter_context(open_socket(zmq.PULL, _QUEUED_SAMPLES))
            self._samples = Listener(socket, endpoint)
            self._archive = Archive(folder, (limit_mb or SETTINGS.default_mb) * 10**6)
            self._scribe = Scribe(self._archive, **settings)
            self._opened = opened.pop_all()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def show_floor(self, floor: Floor) -> None:
        """Each fix names its own model."""

    def publish(self, update: Update) -> None:
        """See `Output.publish`."""
        with suppress(queue.Full):
            self._fixes.put_nowait(update.fix)

    def close(self) -> None:
        """See `Output.close`. What a stalled disk still holds up is lost."""
        self._closing = True
        with suppress(queue.Full):
            self._fixes.put_nowait(None)
        self._thread.join(_CLOSING_S)

    def _run(self) -> None:
        with self._opened:
            while not (self._closing and self._fixes.empty()):
                self._samples.stay_reachable()
                try:
                    self._record(self._fixes.get(timeout=_IDLE_S))
                except queue.Empty:
                    self._record(None)
            with suppress(OSError):
                self._scribe.close()

    def _record(self, fix: Fix | None) -> None:
        """The samples up to this fix's own, and then the fix; without one, all that there are."""
        samples = list(self._samples_until(fix))
        if time.monotonic() < self._resume_s:
            return
        try:
            for sample in samples:
                self._scribe.add_sample(sample, fix)
            if fix:
                self._scribe.add_fix(fix)
        except OSError as error:
            self._pause(error)

    def _samples_until(self, fix: Fix | None) -> Iterator[Sample]:
        while sample := self._ahead or self._receive():
            is_ahead = fix and _ROUNDING_S < sample.header.wall_s - fix.time < _CLOCK_WAS_SET_S
            self._ahead = sample if is_ahead else None
            if is_ahead:
                return
            yield sample

    def _receive(self) -> Sample | None:
        try:
            sample = Sample.from_message(self._samples.socket.recv_multipart(zmq.NOBLOCK))
        except (zmq.Again, BadMessage):
            return None
        if self._before and sample.header.sequence > self._before.header.sequence + 1:
            self._complain("the disk is too slow, so the recording has gaps")
        self._before = sample
        return sample

    def _pause(self, error: OSError) -> None:
        self._resume_s = time.monotonic() + SETTINGS.retry_after_s
        self._complain(f"can't record: {error.strerror or describe(error)}; it is tried again")
        with suppress(OSError):
            self._scribe.close()
        with suppress(OSError):
            self._archive.drop_unbegun()

    def _complain(self, words: str) -> None:
        if time.monotonic() >= self._complain_s:
            self._complain_s = time.monotonic() + _COMPLAIN_EVERY_S
            log.warning(f"{self._folder}: {words}")


def _prepare(folder: Path) -> None:
    """A folder that is there already may be the user's own, so only its walks are closed."""
    check_outputs([folder])
    if not folder.is_dir():
        with blaming(folder):
            make_folder(folder, private=True)
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        raise InputError(f"{folder}: can't record there, as it can't be written")
