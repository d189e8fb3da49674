"""A sample, and its form on the bus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rigd.bus.codec import BadMessage, Header, decode, encode, pack, unpack
from rigd.drivers.csi.packets import Packets

SAMPLE_TOPIC, END_TOPIC = b"sample", b"end"


class SampleHeader(Header):
    sequence: int  # of this capture process; a gap is a drop
    frame: int | None  # None without a frame set
    time_s: float  # on the rig's clock: the mean of its frames' times
    wall_s: float  # the same moment, in seconds since 1970
    captured_s: float  # of its last frame, on the host's monotonic clock
    frame_times_s: dict[str, float]  # on the rig's clock, by the cameras whose JPEGs follow
    troubles: dict[str, str]  # by camera, or "csi"
    rates_hz: dict[str, float]  # by camera
    span_s: float  # of the packets' window, which is short at first
    overruns: int  # of this capture process
    overran: bool  # just now

    def follows(self, before: "SampleHeader") -> bool:
        """False where capture has started anew, and a replay's clock with it."""
        return self.sequence > before.sequence


@dataclass(frozen=True)
class Sample:
    """One frame set with the packets of its time window."""

    header: SampleHeader
    jpegs: Mapping[str, bytes]  # the cameras' own bytes
    packets: Packets
    ages_s: NDArray[np.float32]  # (packets,)

    def to_message(self) -> list[bytes]:
        jpegs = [self.jpegs[camera] for camera in self.header.frame_times_s]
        pieces = [*jpegs, self.ages_s.tobytes(), *self.packets.to_pieces()]
        return encode(SAMPLE_TOPIC, self.header, pack(pieces))

    @classmethod
    def from_message(cls, message: Sequence[bytes]) -> Self:
        """Raises `BadMessage` unless every part fits the others."""
        header, buffers = decode(message, SAMPLE_TOPIC, SampleHeader)
        cameras = header.frame_times_s
        try:
            pieces = unpack(buffers)
            ages, senders, *records = pieces[len(cameras) :]
            packets, ages_s = (
                Packets.from_pieces(senders, *records),
                np.frombuffer(ages, np.float32),
            )
            if len(ages_s) != len(packets):
                raise ValueError("its packets and their ages differ in number")
        except ValueError as error:
            raise BadMessage(f"a malformed sample: {error}") from None
        return cls(header, dict(zip(cameras, pieces, strict=False)), packets, ages_s)
