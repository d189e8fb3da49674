"""What a rig gives its reader. The live devices and a replay both keep this contract."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rigd.drivers.csi.packets import NO_PACKETS, Packets

# `poll` usually returns at least this often, so packets' times are known this well.
POLL_S = 0.025
RADIO = "csi"  # the card's name among the faults


@dataclass(frozen=True)
class Frame:
    """One camera's own JPEG bytes, unchecked."""

    camera: str
    jpeg: bytes
    time_s: float  # on the rig's clock
    captured_s: float  # on the host's `time.monotonic()`; live, that is the rig's clock
    number: int | None = None  # a recording knows which set the frame belongs to


@dataclass(frozen=True)
class Readings:
    """All that arrived since the poll before. Nothing is given twice."""

    time_s: float  # now, on the rig's clock, which never goes back
    packets: Packets = NO_PACKETS
    frames: Sequence[Frame] = ()  # oldest first
    overruns: int = 0  # times that a buffer lost packets or frames
    # Devices (RADIO or a camera's name) that are out of order now, with a few words on why.
    faults: Mapping[str, str] = field(default_factory=dict)
    recorded_s: NDArray[np.float64] | None = None  # a recording knows its packets' times

    def packet_times_s(self) -> NDArray[np.float64]:
        """(n,) on the rig's clock. The card's clock dates them, so a backlog is not fresh."""
        if self.recorded_s is not None:
            return self.recorded_s
        elapsed_s = self.packets.steps_s().cumsum()
        return np.asarray(self.time_s - (elapsed_s[-1:] - elapsed_s))


class Rig(Protocol):
    """A card and cameras, or a recording of them."""

    @property
    def cameras(self) -> Sequence[str]:
        """The names that frames can bear."""

    @property
    def has_radio(self) -> bool:
        """Whether packets are to be expected."""

    def poll(self, wait_s: float = POLL_S) -> Readings | None:
        """Wait until a frame arrives or `wait_s` has passed. None once the input has ended."""

    def close(self) -> None:
        """Release every device and thread."""
