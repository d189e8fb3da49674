"""Tell a transmitter that has failed from one that the walk has merely left behind."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rigd.collect.walking.stretches import Trouble
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.records import UNKNOWN_SENDER
from rigd.site.config import Transmitter
from rigd.site.radio import transmitter_indices


@dataclass(frozen=True)
class AirSettings:
    silent_for_s: float = 2.0  # a transmitter fades for less behind a pillar
    silent_for_packets: int = 12  # of a slow transmitter's own
    all_silent_within_s: float = 0.5  # then the receiver is the cause, and none of them
    strong_dbm: float = -65.0  # one more wall leaves this above the card's limit of about -80


SETTINGS = AirSettings()
_NO_SENDER = Trouble(
    "packets name no sender", "load the driver with connector_log=0x5", SETTINGS.silent_for_s
)
_NO_PACKETS = Trouble("no packets", "unless all transmitters are out of range, run `rigd doctor`")


@dataclass
class _Heard:
    packets: int = 0
    last_s: float = -math.inf
    last_dbm: float = -math.inf


class AirWatch:
    def __init__(self, transmitters: Sequence[Transmitter]) -> None:
        self._transmitters = transmitters
        self._by_name = {transmitter.name: _Heard() for transmitter in transmitters}
        self._anybody = _Heard()
        self._started_s = math.inf
        self._unnamed = False

    @property
    def never_heard(self) -> list[str]:
        """Empty if none was, as then the cause is another."""
        unheard = [name for name, heard in self._by_name.items() if not heard.packets]
        return unheard if len(unheard) < len(self._by_name) else []

    def hear(self, now_s: float, packets: Packets) -> None:
        self._started_s = min(self._started_s, now_s)
        if not len(packets):
            return
        index, rss_dbm = transmitter_indices(self._transmitters, packets), packets.rss_dbm
        own = [(heard, index == n) for n, heard in enumerate(self._by_name.values())]
        for heard, rows in [*own, (self._anybody, np.ones(len(index), bool))]:
            if rows.any():
                heard.packets += int(rows.sum())
                heard.last_s, heard.last_dbm = now_s, float(rss_dbm[rows][-1])
        is_nameless = (packets.sender == UNKNOWN_SENDER).all() and (index < 0).all()
        self._unnamed = len(self._transmitters) > 1 and bool(is_nameless)

    def troubles(self, now_s: float) -> Iterator[Trouble]:
        if self._is_silent(self._anybody, now_s):
            yield _NO_PACKETS
        elif self._unnamed:
            yield _NO_SENDER
        else:
            for name, heard in self._by_name.items():
                if not self._is_silent(heard, now_s):
                    continue
                wait_s = SETTINGS.all_silent_within_s
                if heard.last_dbm >= SETTINGS.strong_dbm:
                    yield Trouble(f"{name} lost", "silent though close by; check its power", wait_s)
                else:
                    yield Trouble(f"{name} silent", "no harm if out of range", wait_s, spoils=False)

    def _is_silent(self, heard: _Heard, now_s: float) -> bool:
        since_s = max(heard.last_s, self._started_s)
        interval_s = (since_s - self._started_s) / max(heard.packets, 1)
        return now_s - since_s > max(
            SETTINGS.silent_for_s, SETTINGS.silent_for_packets * interval_s
        )
