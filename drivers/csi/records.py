"""The layout of the CSI tool's records."""

import itertools
import re
import struct
from collections.abc import Iterable

import numpy as np

CSI_CODE = 0xBB
FRAME_CODE = 0xC1
OTHER_CODES = frozenset({0x1C, 0xC0, 0xC3, 0xC5, 0xD0, 0xD1})
TONES = 30
ANTENNAS = 3

UNKNOWN_SENDER = -1

# A CSI record from its code to the start of its matrix.
CSI_HEAD = np.dtype(
    [
        ("code", "u1"),
        ("clock_us", "<u4"),
        ("count", "<u2"),
        ("unused", "<u2"),
        ("chains", "u1"),
        ("streams", "u1"),
        ("rssi", "u1", ANTENNAS),
        ("noise_dbm", "i1"),
        ("agc_db", "u1"),
        ("selection", "u1"),
        ("matrix_bytes", "<u2"),
        ("rate", "<u2"),
    ]
)
RATE_40_MHZ = 0x800


def _matrix_bytes(chains: int, streams: int) -> int:
    return 60 * chains * streams + 12


def _value_bits(values: int) -> int:
    """A mask over a matrix that leaves out each tone's three unused bits."""
    tone_bits = 3 + 16 * values
    return sum((2**tone_bits - 8) << tone * tone_bits for tone in range(TONES))


def _shape_pattern(chains: int, streams: int, matrix_bytes: int) -> bytes:
    """What follows a CSI record's code."""
    fixed = bytes([chains, streams]), struct.pack("<H", matrix_bytes)
    return b".{8}%b.{6}%b" % tuple(map(re.escape, fixed))


def _length_pattern(length: int) -> bytes:
    """What precedes it: big-endian from the stock logger, little-endian from one that streams."""
    big, little = (re.escape(struct.pack(order, length)) for order in (">H", "<H"))
    return b"(?<=(?:%b|%b).)" % (big, little)


def _after_code(patterns: Iterable[bytes]) -> re.Pattern[bytes]:
    return re.compile(b"%c(?:%b)" % (CSI_CODE, b"|".join(patterns)), re.DOTALL)


# (record length, chains, streams, matrix length) that agree, with the bits that hold values.
SOUND_SHAPES = {
    (_matrix_bytes(rx, tx) + CSI_HEAD.itemsize, rx, tx, _matrix_bytes(rx, tx)): _value_bits(rx * tx)
    for rx, tx in itertools.product((1, 2, 3), repeat=2)
}
SHAPE_OF_ANY_LAYOUT = _after_code(_shape_pattern(*shape) for _, *shape in SOUND_SHAPES)
_SOUND_HEAD = _after_code(_length_pattern(n) + _shape_pattern(*shape) for n, *shape in SOUND_SHAPES)
_SOUND_LENGTHS = frozenset(length for length, *_ in SOUND_SHAPES)


def find_sound_record(data: bytes, at: int) -> tuple[int, bool] | None:
    """Where the next sound CSI record's length stands, and whether that is big-endian."""
    if not (code := _SOUND_HEAD.search(data, at + 2)):
        return None
    start = code.start() - 2
    return start, int.from_bytes(data[start : start + 2]) in _SOUND_LENGTHS


def antennas_of(selection: int, chains: int) -> set[int]:
    """The card's real antennas that the first `chains` chains name."""
    return {selection >> 2 * chain & 3 for chain in range(chains)} - {ANTENNAS}


def with_length(record: bytes) -> bytes:
    """A record (code and body) as a log stores it."""
    return len(record).to_bytes(2) + record


def sender_text(sender: int) -> str:
    """A sender as people write it: its address, or "unknown"."""
    return "unknown" if sender == UNKNOWN_SENDER else sender.to_bytes(6).hex(":")


def sender_number(address: str) -> int:
    """The inverse of `sender_text`, for an address."""
    return int(address.replace(":", ""), 16)
