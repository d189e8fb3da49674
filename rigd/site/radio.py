"""Which packets a site's model listens to, and their form for the models."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.records import UNKNOWN_SENDER, sender_number
from rigd.errors import InputError
from rigd.models.observation import Radio
from rigd.site.config import MAX_TRANSMITTERS, Strict, Transmitter

# More packets of one place add nothing but time.
_MOST_PACKETS = 4_000
# A sender below this share of all packets is a passer-by, not one of the site's transmitters.
_LEAST_SHARE = 0.01

Width = Literal[20, 40]  # MHz


class RadioSetup(Strict):
    """The transmitters and channel width that a survey was recorded with."""

    transmitters: Annotated[tuple[Transmitter, ...], Field(min_length=1)]
    width_mhz: Width
    interval_s: Annotated[float, Field(gt=0)]  # between the slowest transmitter's packets

    @property
    def window_s(self) -> float:
        """How far back a live sample reaches: fifty packets a transmitter."""
        return min(max(50 * self.interval_s, 0.25), 30.0)

    @property
    def silence_s(self) -> float:
        """How long a transmitter may go unheard before its packets count as stale."""
        return min(max(12 * self.interval_s, 0.25), self.window_s)

    def transmitter_of(self, packets: Packets) -> NDArray[np.intp]:
        """Each packet's index among the transmitters; -1 for strangers and the other width."""
        index = transmitter_indices(self.transmitters, packets)
        return np.where(packets.width_mhz == self.width_mhz, index, -1)

    def radio(self, packets: Packets) -> Radio | None:
        """The packets that the models can use, if any."""
        transmitter = self.transmitter_of(packets)
        rows = np.flatnonzero(transmitter >= 0)
        if not len(rows):
            return None
        if len(rows) > _MOST_PACKETS:
            rows = rows[_fair_sample(transmitter[rows])]
        used = packets if len(rows) == len(packets) else packets[rows]
        rss_dbm = used.antenna_rss_dbm.astype(np.float32)
        time_s = np.cumsum(packets.steps_s())[rows]
        return Radio(transmitter[rows], used.csi, used.antennas, used.streams, rss_dbm, time_s)

    def warnings(self, packets: Packets) -> list[str]:
        """What is amiss with these packets, in plain words."""
        index = self.transmitter_of(packets)
        heard = set(index.tolist())
        warnings = [f"{t.name} silent" for n, t in enumerate(self.transmitters) if n not in heard]
        if heard == {-1}:
            if (width := main_width(packets)) != self.width_mhz:
                warnings.append(f"packets are {width} MHz wide, the survey's {self.width_mhz} MHz")
            elif (packets.sender == UNKNOWN_SENDER).all():
                warnings.append("packets name no sender: load the driver with connector_log=0x5")
            else:
                warnings.append("packets are from other transmitters than the survey's")
        return warnings


def _fair_sample(transmitter: NDArray[np.intp]) -> NDArray[np.intp]:
    """Rows from start to end, as many for each transmitter, so that none crowds out a rare one."""
    own_rows = [np.flatnonzero(transmitter == index) for index in np.unique(transmitter)]
    share = _MOST_PACKETS // len(own_rows)
    spread = [rows[np.linspace(0, len(rows) - 1, share, dtype=np.intp)] for rows in own_rows]
    return np.unique(np.concatenate(spread))


def transmitter_indices(transmitters: Sequence[Transmitter], packets: Packets) -> NDArray[np.intp]:
    """Each packet's index among `transmitters`, or -1."""
    index = np.full(len(packets), -1, np.intp)
    for number, transmitter in enumerate(transmitters):
        if transmitter.address is None:
            return np.zeros(len(packets), np.intp)
        index[packets.sender == sender_number(transmitter.address)] = number
    unnamed = packets.sender == UNKNOWN_SENDER
    if len(transmitters) == 1 and (unnamed | (index == 0)).all():
        index[unnamed] = 0  # nobody else is on the air
    return index


def main_width(packets: Packets) -> Width:
    """The channel width of most of the packets."""
    return 40 if 2 * np.count_nonzero(packets.width_mhz == 40) > len(packets) else 20


def usual_width(widths: Iterable[Width]) -> Width | None:
    """The width of most of these logs."""
    return next((width for width, _ in Counter(widths).most_common(1)), None)


def common_width(widths: dict[Path, Width]) -> Width:
    """The width that all logs share; otherwise those that differ are refused by name."""
    usual = usual_width(widths.values()) or 20
    if odd := [path for path, width in widths.items() if width != usual]:
        example = next(path for path, width in widths.items() if width == usual)
        names = ", ".join(map(str, odd[:5])) + (f" and {len(odd) - 5} more" if odd[5:] else "")
        raise InputError(
            f"{names}: recorded at {widths[odd[0]]} MHz, but {example} at {usual} MHz;"
            " one site can't mix channel widths"
        )
    return usual


def transmitters_heard(senders: Mapping[str, int]) -> tuple[Transmitter, ...]:
    """Transmitters for a site that lists none: the regular senders, or one anonymous one."""
    total = sum(senders.values())
    least = _LEAST_SHARE * total
    addresses = sorted(a for a, count in senders.items() if a != "unknown" and count >= least)
    if not 1 <= len(addresses) <= MAX_TRANSMITTERS or 2 * senders.get("unknown", 0) > total:
        return (Transmitter(name="tx1"),)
    return tuple(Transmitter(name=f"tx{n}", address=a) for n, a in enumerate(addresses, 1))


def find_setup(
    listed: tuple[Transmitter, ...], logs: Iterable[tuple[Path, Packets]]
) -> RadioSetup | None:
    """The set-up that the reference logs show; None if none has packets."""
    widths: dict[Path, Width] = {}
    senders: Counter[str] = Counter()
    intervals = []
    sent_every_s: dict[str, float] = {}  # by sender, where it was heard best
    for path, packets in logs:
        if len(packets):
            widths[path] = main_width(packets)
            senders.update(counts := packets.sender_counts())
            span_s = float(packets.steps_s().sum())
            intervals.append(span_s / max(len(packets) - 1, 1))
            for sender, count in counts.items():
                sent_every_s[sender] = min(sent_every_s.get(sender, np.inf), span_s / count)
    if not widths:
        return None
    transmitters = listed or transmitters_heard(senders)
    slowest_s = max(sent_every_s.get(t.address or "", 0) for t in transmitters)
    return RadioSetup(
        transmitters=transmitters,
        width_mhz=common_width(widths),
        interval_s=max(median(intervals) * len(transmitters), slowest_s, 1e-4),
    )
