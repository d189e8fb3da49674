"""What the surveyor sees while walking: a line of progress with a prompt, and notices above it."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress

from rigd.system.terminal import CLEAR_LINE, overwriting

_REDRAW_S, _LOG_EVERY_S = 0.1, 5.0


class Screen:
    """A terminal that has gone must not end the walk, so it never raises."""

    def __init__(self) -> None:
        self._in_place = sys.stderr.isatty()
        self._due_s = 0.0

    def progress(self, line: Callable[[], str], prompt: Callable[[], str]) -> None:
        if time.monotonic() >= self._due_s:
            self._due_s = time.monotonic() + (_REDRAW_S if self._in_place else _LOG_EVERY_S)
            self._write(overwriting(f"{line()} | {prompt()}") if self._in_place else f"{line()}\n")

    def say(self, notice: str, alarm: bool = False) -> None:
        """An alarm rings the bell, as somebody who pushes does not watch the screen."""
        self.clear()
        self._write("\a" * (alarm and self._in_place) + f"{notice}\n")

    def clear(self) -> None:
        if self._in_place:
            self._write(CLEAR_LINE)
            self._due_s = 0.0

    def _write(self, text: str) -> None:
        with suppress(OSError):
            sys.stderr.write(text)
            sys.stderr.flush()
