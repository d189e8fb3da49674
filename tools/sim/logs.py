"""Logs of the CSI tool, built byte by byte."""

import struct
import zlib
from typing import Any

import numpy as np

OUR_ADDRESS = bytes.fromhex("0016ea123456")


def record(code: int, body: bytes) -> bytes:
    return struct.pack(">HB", len(body) + 1, code) + body


def frame_record(sender: int, to: bytes = OUR_ADDRESS, payload: bytes = b"") -> bytes:
    """A 0xC1 record from transmitter number `sender`."""
    frame = b"\x08\0\0\0" + to + to + bytes([2, 0, 0, 0, 0, sender]) + b"\0\0" + payload
    return record(0xC1, frame + struct.pack("<I", zlib.crc32(frame)))


def csi_record(
    count: int,
    clock_us: int = 0,
    matrix: Any = None,
    antennas: Any = (0, 1, 2),
    rssi: Any = (40, 38, 36),
    rate: int = 0x101,
    agc: int = 30,
) -> bytes:
    """A 0xBB record. `matrix` is (30, chains, streams), with whole real and imaginary parts."""
    if matrix is None:
        shape = (30, len(antennas), 1, 2)
        matrix = np.random.default_rng(count).integers(-60, 60, shape) @ [1, 1j]
    _, chains, streams = matrix.shape
    parts = np.stack([matrix.real, matrix.imag], -1).astype(np.int8).reshape(30, -1)
    tone_bits = 3 + 16 * chains * streams
    bits = sum(
        int.from_bytes(tone.tobytes(), "little") << n * tone_bits + 3
        for n, tone in enumerate(parts)
    )
    length = 60 * chains * streams + 12
    selection = sum(antenna << 2 * chain for chain, antenna in enumerate(antennas))
    head = struct.pack("<IH2xBB3B", clock_us % 2**32, count % 2**16, chains, streams, *rssi)
    head += struct.pack("<bBBHH", -127, agc, selection, length, rate)
    return record(0xBB, head + bits.to_bytes(length, "little"))


def log_bytes(packets, senders=4, first=0, interval_us=1250, **options):
    """A clean log in which the senders take turns; with no senders, CSI records alone."""
    return b"".join(
        (frame_record(n % senders + 1) if senders else b"")
        + csi_record(n, n * interval_us, **options)
        for n in range(first, first + packets)
    )
