"""A sample, and its form on the bus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rigd.bus.codec import BadMessage, Header, decode, encode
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
        buffers = [*self.packets.to_buffers(), self.ages_s.tobytes(), *jpegs]
        return encode(SAMPLE_TOPIC, self.header, buffers)

    @classmethod
    def from_message(cls, message: Sequence[bytes]) -> Self:
        """Raises `BadMessage` unless every part fits the others."""
        header, buffers = decode(message, SAMPLE_TOPIC, SampleHeader)
        cameras = list(header.frame_times_s)
        if len(buffers) != 4 + len(cameras):
            raise BadMessage(f"a sample of {len(cameras)} frames in {len(buffers)} parts")
        senders, lengths, records, ages, *jpegs = buffers
        try:
            packets = Packets.from_buffers(senders, lengths, records)
        except ValueError as error:
            raise BadMessage(f"a sample with malformed packets: {error}") from None
        if len(ages) != len(packets) * np.float32().itemsize:
            raise BadMessage("a sample whose packets and their ages differ in number")
        by_camera = dict(zip(cameras, jpegs, strict=True))
        return cls(header, by_camera, packets, np.frombuffer(ages, np.float32))
