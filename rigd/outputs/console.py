"""Fixes on standard output."""

import os
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from rigd.fix import Fix, Update
from rigd.site.floor import Floor
from rigd.system.terminal import overwriting

_QUEUED_LINES = 300
_FLUSH_S = 1.0


def fix_line(fix: Fix, as_json: bool) -> str:
    """A fix as `serve` and `watch` print it."""
    if as_json:
        return fix.model_dump_json()
    return f"{'' if fix.frame is None else fix.frame:>6}  {fix.describe()}"


class Console:
    """Writes from a thread, so that a stalled pipe or a paused terminal holds up no other output.

    Lines that don't fit the queue are dropped, unless `should_wait` says to wait for room.
    """

    def __init__(
        self, as_json: bool, should_wait: Callable[[], bool], in_place: bool = False
    ) -> None:
        self._as_json, self._should_wait, self._in_place = as_json, should_wait, in_place
        self._lines: queue.Queue[bytes] = queue.Queue(_QUEUED_LINES)
        self._failure: OSError | None = None
        self._writer = threading.Thread(target=self._write, name="console", daemon=True)
        self._writer.start()

    def show_floor(self, floor: Floor) -> None:
        """A line of text has no use for it."""

    def publish(self, update: Update) -> None:
        """Raises the writer's error once standard output is closed or full."""
        if self._failure:
            raise self._failure
        line = fix_line(update.fix, self._as_json)
        self._put((overwriting(line) if self._in_place else f"{line}\n").encode(), 0)

    def close(self) -> None:
        """See `Output.close`."""
        if self._in_place:
            self._put(b"\n", _FLUSH_S)
        self._put(b"", _FLUSH_S)
        self._writer.join(_FLUSH_S)
        while self._writer.is_alive() and self._should_wait():
            self._writer.join(0.1)
        if self._failure:
            raise self._failure

    def _put(self, line: bytes, timeout_s: float) -> None:
        while self._lines.full() and self._writer.is_alive() and self._should_wait():
            self._writer.join(0.01)
        with suppress(queue.Full):
            self._lines.put(line, timeout=timeout_s)

    def _write(self) -> None:
        # Not through sys.stdout, whose lock a stalled write would hold against the exit.
        try:
            while line := self._lines.get():
                while line:
                    line = line[os.write(sys.stdout.fileno(), line) :]
        except OSError as error:
            error.filename = "standard output"
            self._failure = error
