"""Signals, as flags that a loop reads between its steps."""

import signal
from typing import Any, Self


class Signals:
    """While it is entered, SIGTERM and Ctrl-C set `stop`, and SIGHUP sets `reload`."""

    def __init__(self) -> None:
        self.stop = self.reload = False
        self._before: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            self._before[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def _note(self, number: int, _: object) -> None:
        if number == signal.SIGHUP:
            self.reload = True
        else:
            self.stop = True
