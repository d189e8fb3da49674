"""Which server-sent events a client gets: all of them, or as few as a map needs."""

import asyncio
import json
import math
from collections import deque
from dataclasses import dataclass
from functools import cached_property

from rigd.outputs.newest import Dated

BACKLOG = 8  # updates that wait for a slow client; beyond that, the oldest is dropped
_DETAILS_EVERY_S = 0.5


def event(name: str, data: str, at_s: float) -> bytes:
    """The id is the daemon's steady clock, by which the page tells a late event from a new one."""
    return f"event: {name}\nid: {at_s * 1000:.0f}\ndata: {data}\n\n".encode()


@dataclass(frozen=True)
class Events:
    """An update's events, encoded once, and only if a client wants them."""

    dated: Dated
    number: int  # of the updates so far

    @cached_property
    def fix(self) -> bytes:
        return event("fix", self.dated.update.fix.model_dump_json(), self.dated.sensed_s)

    @cached_property
    def details(self) -> bytes:
        parts = {"health": self.dated.update.health, "belief": self.dated.update.belief}
        at_s = self.dated.sensed_s
        return b"".join(event(name, p.model_dump_json(), at_s) for name, p in parts.items() if p)


class Client:
    """Gets every update, as far as it keeps up."""

    pause_s = 0.0  # after each write

    def __init__(self) -> None:
        self.backlog: deque[Events] = deque(maxlen=BACKLOG)
        self.woken = asyncio.Event()

    def take(self) -> bytes:
        """What is to be sent now."""
        chosen = self._choose() if self.backlog else b""
        self.backlog.clear()
        return chosen

    def _choose(self) -> bytes:
        return b"".join(events.details + events.fix for events in self.backlog)


class MapClient(Client):
    """Gets the newest fix ten times a second. A browser may share the daemon's processors."""

    pause_s = 0.1

    def __init__(self) -> None:
        super().__init__()
        self._detailed_s = -math.inf
        self._condition: tuple[str, tuple[str, ...]] | None = None

    def _choose(self) -> bytes:
        newest = self.backlog[-1]
        fix, at_s = newest.dated.update.fix, newest.dated.sensed_s
        condition = fix.status, fix.warnings
        if condition == self._condition and at_s - self._detailed_s < _DETAILS_EVERY_S:
            return newest.fix
        self._condition, self._detailed_s = condition, at_s
        count = event("count", json.dumps({"fixes": newest.number}), at_s)
        return count + newest.details + newest.fix
