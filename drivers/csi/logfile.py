"""Read a CSI log from a file."""

import os
from collections.abc import Iterator
from pathlib import Path

from rigd.drivers.csi.foreign import other_format, signed_format
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.reader import LogReader
from rigd.drivers.errors import DriverError

_CHUNK_BYTES = 2**18


def stream_log(path: Path, reader: LogReader | None = None) -> Iterator[Packets]:
    """The log's usable packets in batches, in constant memory. A log without any is refused."""
    reader = reader or LogReader()
    found = False
    with path.open("rb") as file:
        start = chunk = file.read(_CHUNK_BYTES)
        # Checked first, as an archive may store stretches of a log unchanged.
        if kind := signed_format(start):
            raise DriverError(f"{path}: the file is {kind}")
        while True:
            packets = reader.feed(chunk) if chunk else reader.finish()
            if len(packets):
                found = True
                yield packets
            if not chunk:
                break
            chunk = file.read(_CHUNK_BYTES)
    if not found:
        raise DriverError(f"{path}: {_why_no_packets(start, reader)}")


def read_log(path: str | os.PathLike[str], reader: LogReader | None = None) -> Packets:
    """All the log's usable packets."""
    return Packets.join(list(stream_log(Path(path), reader)))


def _why_no_packets(start: bytes, reader: LogReader) -> str:
    if not start:
        return "the file is empty"
    if reader.skipped.keys() & {"bad_antenna_order", "no_signal_strength", "zero_matrix"}:
        return "no CSI that is usable: every record lacks its antennas, strength or matrix"
    if kind := other_format(start):
        return f"the file is {kind}"
    if start[2:3] == b"\xc1":
        return "no CSI, only frames; do the transmitters send at an HT rate (monitor_tx_rate)?"
    return "no CSI in the file"
