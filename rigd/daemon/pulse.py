"""A child's sign of life, in memory that it shares with the supervisor, so that it wakes nobody."""

import mmap
import os
import time

_BYTES = 8


class Pulse:
    def __init__(self, descriptor: int) -> None:
        """Of a file in memory, which the caller may close."""
        os.ftruncate(descriptor, _BYTES)
        self._time_s = memoryview(mmap.mmap(descriptor, _BYTES)).cast("d")

    def beat(self) -> None:
        """Call it from the working loop, so that it stops when the work hangs."""
        self._time_s[0] = time.monotonic()

    @property
    def beaten_s(self) -> float:
        """On the monotonic clock; 0 before the first beat."""
        return self._time_s[0]
