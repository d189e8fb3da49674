"""What a device's thread has read, and the rig's reader has not yet taken."""

import threading
import time
from collections import deque
from typing import Generic, TypeVar

# Nothing older is handed on. This also bounds the memory, whatever the reader does.
MAX_AGE_S = 1.0

Item = TypeVar("Item")


class Backlog(Generic[Item]):
    """A queue from which items vanish as they grow old. Any thread may use it."""

    def __init__(self) -> None:
        self._items: deque[tuple[float, Item]] = deque()
        self._lost = False
        self._lock = threading.Lock()

    def add(self, item: Item, time_s: float) -> None:
        """`time_s` is the earliest `time.monotonic()` that the item can be from."""
        with self._lock:
            self._items.append((time_s, item))
            self._expire()

    def take(self) -> tuple[list[Item], bool]:
        """The items, oldest first, and whether any were lost since the call before."""
        with self._lock:
            self._expire()
            taken = [item for _, item in self._items], self._lost
            self._items.clear()
            self._lost = False
        return taken

    def _expire(self) -> None:
        oldest_s = time.monotonic() - MAX_AGE_S
        while self._items and self._items[0][0] < oldest_s:
            self._items.popleft()
            self._lost = True
