"""Usable CSI packets as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import csiread
import numpy as np
from numpy.typing import ArrayLike, NDArray

from rigd.drivers.csi.records import (
    ANTENNAS,
    CSI_HEAD,
    RATE_40_MHZ,
    SOUND_SHAPES,
    TONES,
    UNKNOWN_SENDER,
    antennas_of,
    sender_text,
    with_length,
)

_RSSI_TO_DBM = -44
_RSSI_POWER = np.r_[0, 10 ** (np.arange(1, 256) / 10)]  # 0 is an absent antenna's
_UNMEASURED_NOISE, _ASSUMED_NOISE_DBM = -127, -92
_STREAM_GAIN = np.array([np.nan, 1, 2, 10**0.45])
_HAS_ANTENNA = np.array(
    [
        [[a in antennas_of(selection, chains) for a in range(ANTENNAS)] for selection in range(256)]
        for chains in range(ANTENNAS + 1)
    ]
)
# A longer step of the card's clock is a restart, as where two logs were joined.
_LONGEST_PAUSE_US = 60_000_000
_DECODED_AT_ONCE = 256  # keeps csiread's double-precision output in the processor's cache


@dataclass(frozen=True, eq=False)
class Packets:
    """Packets in the order of their arrival. Slices and masks select as in NumPy."""

    sender: NDArray[np.int64]  # address as a number, or UNKNOWN_SENDER
    head: NDArray[Any]  # CSI_HEAD
    records: NDArray[np.object_]  # bytes: code and body
    leads: NDArray[np.object_]  # bytes: what a log needs before the record to name its sender

    @classmethod
    def of(cls, senders: ArrayLike, records: Sequence[bytes], leads: Sequence[bytes]) -> Self:
        """From records that the reader found usable."""
        size = CSI_HEAD.itemsize
        head = np.frombuffer(b"".join([record[:size] for record in records]), CSI_HEAD)
        return cls(
            np.array(senders, np.int64), head, np.array(records, object), np.array(leads, object)
        )

    @classmethod
    def join(cls, parts: Sequence["Packets"]) -> "Packets":
        """One after another."""
        if len(parts) < 2:
            return parts[0] if parts else NO_PACKETS
        return cls(
            np.concatenate([part.sender for part in parts]),
            np.frombuffer(b"".join([part.head.tobytes() for part in parts]), CSI_HEAD),
            np.concatenate([part.records for part in parts]),
            np.concatenate([part.leads for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.sender)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Packets":
        return Packets(self.sender[rows], self.head[rows], self.records[rows], self.leads[rows])

    def with_heads(self, heads: NDArray[Any]) -> "Packets":
        """The same matrices under other `CSI_HEAD`s."""
        pairs = zip(heads, self.records, strict=True)
        records = [head.tobytes() + record[CSI_HEAD.itemsize :] for head, record in pairs]
        return Packets.of(self.sender, records, self.leads.tolist())

    def to_log(self) -> bytes:
        """A log in the CSI tool's format that reads back as these packets, if they are a run.

        It holds no frame but our own transmitters'.
        """
        pairs = zip(self.leads, self.records, strict=True)
        return b"".join([lead + with_length(record) for lead, record in pairs])

    def to_pieces(self) -> list[bytes]:
        """For another process of rigd, which reads them faster than a log."""
        return [self.sender.tobytes(), *self.records.tolist(), *self.leads.tolist()]

    @classmethod
    def from_pieces(cls, senders: bytes, *pieces: bytes) -> Self:
        """Raises `ValueError` unless every record is whole, so that decoding it is safe."""
        sender = np.frombuffer(senders, np.int64)
        records, leads = pieces[: len(sender)], pieces[len(sender) :]
        if len(leads) != len(sender):
            raise ValueError("its packets and their senders differ in number")
        packets = cls.of(sender, records, leads)
        columns = (packets.head[name].tolist() for name in ("chains", "streams", "matrix_bytes"))
        if not set(zip(map(len, records), *columns, strict=True)) <= SOUND_SHAPES.keys():
            raise ValueError("a packet is of no known shape")
        # csiread would write beyond its matrix for a fourth antenna.
        if (packets.antennas.sum(1) != packets.head["chains"]).any():
            raise ValueError("a packet has chains without an antenna of their own")
        return packets

    def sender_counts(self) -> dict[str, int]:
        """Packets by sender's address, or "unknown"."""
        senders, counts = np.unique(self.sender, return_counts=True)
        return {sender_text(int(s)): int(n) for s, n in zip(senders, counts, strict=True)}

    @property
    def streams(self) -> NDArray[np.uint8]:
        """(n,) spatial streams."""
        return np.asarray(self.head["streams"])

    @property
    def antennas(self) -> NDArray[np.bool_]:
        """(n, 3): which of the antennas A, B and C each matrix holds."""
        return np.asarray(_HAS_ANTENNA[self.head["chains"], self.head["selection"]])

    @property
    def width_mhz(self) -> NDArray[np.int64]:
        """(n,) 20 or 40."""
        return np.where(self.head["rate"] & RATE_40_MHZ, 40, 20)

    @property
    def antenna_rss_dbm(self) -> NDArray[np.float64]:
        """(n, 3) signal strength by antenna; NaN where absent."""
        rssi = self.head["rssi"]
        offset = _RSSI_TO_DBM - self.head["agc_db"].astype(np.float64)
        return np.where(rssi > 0, rssi + offset[:, None], np.nan)

    @property
    def rss_dbm(self) -> NDArray[np.float64]:
        """(n,) signal strength of all antennas together."""
        offset = _RSSI_TO_DBM - self.head["agc_db"].astype(np.float64)
        return np.asarray(10 * np.log10(_RSSI_POWER[self.head["rssi"]].sum(1)) + offset)

    def steps_s(self, after_clock_us: int | None = None) -> NDArray[np.float64]:
        """(n,) time since the packet before, through wraps and restarts of the card's clock."""
        clock = self.head["clock_us"]
        before = clock[:1] if after_clock_us is None else np.uint32(after_clock_us)
        steps = np.diff(clock, prepend=before)
        return np.where(steps > _LONGEST_PAUSE_US, 0, steps) / 1e6

    def has_gap(self, after_count: int | None = None) -> bool:
        """Whether the card's count shows that packets were lost on their way here."""
        # A named sender proves that the count ran on through records that were merely unusable.
        if not (unnamed := self.sender == UNKNOWN_SENDER).any():
            return False
        count = self.head["count"]
        before = count[:1] - np.uint16(1) if after_count is None else np.uint16(after_count)
        return bool(((np.diff(count, prepend=before) != 1) & unnamed).any())

    def csi(self) -> NDArray[np.complex64]:
        """(n, 30, 3, most streams) scaled so that noise has unit power; 0 where absent."""
        matrices = self._raw_matrices()
        values = matrices.reshape(len(self), -1).view(np.float32) if len(self) else np.empty((0, 0))
        head = self.head
        signal = 10 ** (self.rss_dbm / 10) / (np.einsum("ij,ij->i", values, values) / TONES)
        unmeasured = head["noise_dbm"] == _UNMEASURED_NOISE
        noise = 10 ** (np.where(unmeasured, _ASSUMED_NOISE_DBM, head["noise_dbm"]) / 10)
        rounding = signal * (head["chains"] * head["streams"])
        scale = np.sqrt(signal * _STREAM_GAIN[head["streams"]] / (noise + rounding))
        values *= scale.astype(np.float32)[:, None]
        return matrices

    def _raw_matrices(self) -> NDArray[np.complex64]:
        streams = int(self.streams.max(initial=1))
        matrices = np.empty((len(self), TONES, ANTENNAS, streams), np.complex64)
        parser = csiread.Intel(None, ANTENNAS, streams, if_report=False)
        for start in range(0, len(self), _DECODED_AT_ONCE):
            block = slice(start, start + _DECODED_AT_ONCE)
            decoded = []
            for record in self.records[block]:
                parser.pmsg(record)
                decoded.append(parser.csi.tobytes())
            matrices[block].reshape(-1)[:] = np.frombuffer(b"".join(decoded), np.complex128)
        # csiread never clears its matrix, so a smaller packet keeps values of a larger one.
        smaller = np.flatnonzero(self.head["chains"] * self.streams < ANTENNAS * streams)
        if len(smaller):
            part = self[smaller]
            has_stream = np.arange(streams) < part.streams[:, None]
            matrices[smaller] *= part.antennas[:, None, :, None] & has_stream[:, None, None, :]
        return matrices


NO_PACKETS = Packets.of([], [], [])
