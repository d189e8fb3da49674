"""Date a log's packets by the card's clock."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from rigd.drivers.csi.packets import Packets


class LogClock:
    """Counts seconds from the first packet, through the batches of one log in their order.

    The card's clock drifts, restarts and wraps, so a long recording also has anchors: the true
    times of some packets, by their number in the log. It counts on from each of those.
    """

    def __init__(self, anchors_s: Mapping[int, float] | None = None) -> None:
        self.packets = 0  # dated so far
        self._anchors = sorted((anchors_s or {}).items(), reverse=True)
        self._time_s = 0.0
        self._clock_us: int | None = None

    def times_s(self, packets: Packets) -> NDArray[np.float64]:
        """(n,) of the log's next packets. They never go back."""
        if not len(packets):
            return np.empty(0)
        times_s = self._time_s + packets.steps_s(self._clock_us).cumsum()
        while self._anchors and self._anchors[-1][0] < self.packets + len(packets):
            number, time_s = self._anchors.pop()
            row = number - self.packets
            times_s[row:] += time_s - times_s[row]
        times_s = np.maximum.accumulate(np.maximum(times_s, self._time_s))
        self._time_s, self._clock_us = float(times_s[-1]), int(packets.head["clock_us"][-1])
        self.packets += len(packets)
        return times_s
