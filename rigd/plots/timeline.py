"""Sum up a log of any length in a fixed number of time bins."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.records import TONES

BINS = 1024
MAX_SENDERS = 8
_FIRST_BIN_S = 0.001
# A pixel's mean needs no more packets than this, and decoding is most of the work.
_DECODED_PER_BIN = 32


def _coarser(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Bins of twice the width."""
    merged = np.zeros_like(values)
    merged[: BINS // 2] = values[0::2] + values[1::2]
    return merged


@dataclass
class Track:
    """One sender's sums in each bin."""

    packets: NDArray[np.float64] = field(default_factory=lambda: np.zeros(BINS))
    decoded: NDArray[np.float64] = field(default_factory=lambda: np.zeros(BINS))
    power: NDArray[np.float64] = field(default_factory=lambda: np.zeros((BINS, TONES)))

    def coarsen(self) -> None:
        self.packets, self.decoded, self.power = map(
            _coarser, (self.packets, self.decoded, self.power)
        )


class Timeline:
    """The bins double in width whenever the log outgrows them."""

    def __init__(self) -> None:
        self.bin_s = _FIRST_BIN_S
        self.duration_s = 0.0
        self.tracks: dict[int | None, Track] = {}  # by sender; None for all past MAX_SENDERS
        self._clock_us: int | None = None

    @property
    def used_bins(self) -> int:
        return int(self.duration_s / self.bin_s) + 1

    def add(self, packets: Packets) -> None:
        """The log's next packets, at least one."""
        times_s = self.duration_s + np.cumsum(packets.steps_s(self._clock_us))
        self._clock_us, self.duration_s = int(packets.head["clock_us"][-1]), float(times_s[-1])
        self.coarsen_to(BINS)
        bins = (times_s / self.bin_s).astype(np.intp)
        # In a long log a batch is a small part of a bin, and decodes its share of the bin's due.
        bins_spanned = float(times_s[-1] - times_s[0]) / self.bin_s
        for sender in np.unique(packets.sender).tolist():
            rows = np.flatnonzero(packets.sender == sender)
            known = sender in self.tracks or len(self.tracks) < MAX_SENDERS
            track = self._track(sender if known else None)
            track.packets += np.bincount(bins[rows], minlength=BINS)
            sample = rows[:: max(1, int(len(rows) / max(1, bins_spanned * _DECODED_PER_BIN)))]
            # Each bin that has a packet gets a colour, however unevenly the packets came.
            sample = np.union1d(sample, rows[np.unique(bins[rows], return_index=True)[1]])
            np.add.at(track.decoded, bins[sample], 1)
            np.add.at(track.power, bins[sample], _tone_power(packets[sample]))

    def coarsen_to(self, bins: int) -> None:
        """Widen the bins until the log fills no more than so many."""
        while self.used_bins > bins:
            self.bin_s *= 2
            for track in self.tracks.values():
                track.coarsen()

    def _track(self, sender: int | None) -> Track:
        if sender not in self.tracks:
            self.tracks[sender] = Track()
        return self.tracks[sender]


def _tone_power(packets: Packets) -> NDArray[np.float64]:
    """(n, 30): the mean over the antennas and streams that each packet has."""
    paths = packets.antennas.sum(axis=1) * packets.streams
    return np.asarray((np.abs(packets.csi()) ** 2).sum(axis=(2, 3)) / paths[:, None])
