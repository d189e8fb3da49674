"""What a log holds, added up batch by batch in constant memory."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigd.drivers.csi.logfile import stream_log
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.reader import LogReader

_MOST_SENDERS = 1000


class LogSummary:
    def __init__(self) -> None:
        self.packets = 0
        self.duration_s = 0.0
        self.senders: Counter[str] = Counter()
        self._rss_sum_dbm = 0.0
        self._shapes: Counter[int] = Counter()
        self._widths: Counter[int] = Counter()
        self._last_clock_us: int | None = None

    def add(self, packets: Packets) -> None:
        """Count the next packets of the log; at least one."""
        self.packets += len(packets)
        self.duration_s += float(packets.steps_s(self._last_clock_us).sum())
        self._last_clock_us = int(packets.head["clock_us"][-1])
        for sender, count in packets.sender_counts().items():
            has_room = sender in self.senders or len(self.senders) < _MOST_SENDERS
            self.senders[sender if has_room else "others"] += count
        self._rss_sum_dbm += float(packets.rss_dbm.sum())
        self._shapes.update(_tally(10 * packets.head["chains"] + packets.streams))
        self._widths.update(_tally(packets.width_mhz))

    def as_json(self) -> dict[str, Any]:
        """The figures that `rigd inspect` gives."""
        rate_hz = (self.packets - 1) / self.duration_s if self.duration_s else None
        return {
            "packets": self.packets,
            "senders": dict(sorted(self.senders.items())),
            "mean_rss_dbm": round(self._rss_sum_dbm / self.packets, 6),
            "duration_s": round(self.duration_s, 6),
            "packets_per_s": rate_hz and round(rate_hz, 2),
            "shapes": {f"{s // 10}x{s % 10}": count for s, count in self._shapes.most_common()},
            "widths_mhz": {str(width): count for width, count in self._widths.most_common()},
        }


def summarise_log(path: Path) -> dict[str, Any]:
    """A file's summary, with what was skipped and why."""
    reader, summary = LogReader(), LogSummary()
    for packets in stream_log(path, reader):
        summary.add(packets)
    return {**summary.as_json(), "count_gaps": reader.count_gaps, "skipped": dict(reader.skipped)}


def _tally(values: NDArray[np.integer]) -> dict[int, int]:
    return {value: count for value, count in enumerate(np.bincount(values).tolist()) if count}
