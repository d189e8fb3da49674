"""Tell a JPEG that is merely padded from one that lost data. The decoder warns of both alike."""

import re
import struct
from collections.abc import Iterator

import numpy as np
import simplejpeg
from numpy.typing import NDArray

_MARKER = re.compile(rb"\xff([^\x00\x01\xd0-\xd7\xff])")  # those that have a length
_RESTART = re.compile(rb"\xff([\xd0-\xd7])")
_END_OF_SCAN = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_SEQUENTIAL_FRAMES, _TABLES = (0xC0, 0xC1), (0xC4, 0xDB)
_START_OF_SCAN, _RESTART_INTERVAL = 0xDA, 0xDD
_START, _END = b"\xff\xd8", b"\xff\xd9"
# libjpeg's words for data that ends too soon, or that is no code.
_LOST_DATA = ("premature end", "bad huffman code")
_NO_DATA_GREY = 128  # what libjpeg paints where the data has run out


def header_segments(jpeg: bytes) -> Iterator[tuple[int, slice]]:
    """Each segment's marker and place, with marker and length, up to the first scan's header."""
    at = len(_START)
    while found := _MARKER.search(jpeg, at):
        at = found.end() + int.from_bytes(jpeg[found.end() : found.end() + 2])
        yield found[1][0], slice(found.start(), at)
        if found[1][0] == _START_OF_SCAN:
            return


def without_stray_bytes(jpeg: bytes) -> bytes:
    """Less what lies between the header's segments, with which the decoder never bears."""
    places = [place for _, place in header_segments(jpeg)]
    return b"".join([_START, *(jpeg[place] for place in places), jpeg[places[-1].stop :]])


def is_cut_short(jpeg: bytes) -> bool:
    """Whether the end marker is missing. A thumbnail's, in the header, doesn't count."""
    scan_at = dict(header_segments(jpeg)).get(_START_OF_SCAN)
    return scan_at is None or jpeg.find(_END, scan_at.stop) < 0


def has_lost_data(jpeg: bytes, warning: str) -> bool:
    """For a JPEG that is not cut short, and of which the decoder gave this warning.

    The decoder tells only its first warning, so a harmless one hides the rest. Hence the restart
    markers are counted, and each interval between them that ends in grey is decoded on its own.
    """
    if _means_loss(warning):
        return True
    segments = list(header_segments(jpeg))
    last = {marker: jpeg[place] for marker, place in segments}
    frame = next((last[marker] for marker in _SEQUENTIAL_FRAMES if marker in last), None)
    if frame is None:  # progressive, which no camera streams; only its end may be padded
        return not warning.endswith("before marker 0xd9")
    try:
        greys = _unit_greys(jpeg, frame)
    except ValueError:
        return True
    interval = int.from_bytes(last.get(_RESTART_INTERVAL, b"")[4:])
    firsts = range(0, len(greys), interval or len(greys))
    parts = _RESTART.split(_END_OF_SCAN.split(jpeg[segments[-1][1].stop :], maxsplit=1)[0])
    due = bytes(0xD0 + number % 8 for number in range(len(firsts)))
    if b"".join(parts[1::2]) not in (due[:-1], due):  # some cameras end with one too
        return True
    tables = b"".join(jpeg[place] for marker, place in segments if marker in _TABLES)
    for first, data in zip(firsts, parts[::2], strict=False):
        units = greys[first : first + firsts.step]
        if units[-1] == _NO_DATA_GREY:
            own = struct.pack(">BBHH", 0xFF, _RESTART_INTERVAL, 4, interval and len(units))
            if _ends_early(_START + tables + frame + own + last[_START_OF_SCAN] + data + _END):
                return True
    return False


def _means_loss(warning: str) -> bool:
    return any(words in warning.lower() for words in _LOST_DATA)


def _block_greys(jpeg: bytes, strict: bool) -> NDArray[np.uint8]:
    """The quickest decoding: one pixel for each block of 8 by 8."""
    pixels = simplejpeg.decode_jpeg(jpeg, "GRAY", min_width=1, min_height=1, strict=strict)
    return np.asarray(pixels[..., 0])


def _unit_greys(jpeg: bytes, frame: bytes) -> NDArray[np.uint8]:
    """The first block of each minimum coded unit, in the order of the scan."""
    sampling = frame[11::3] if len(frame[11::3]) > 1 else b"\x11"
    across, down = max(factors >> 4 for factors in sampling), max(f & 15 for f in sampling)
    return _block_greys(jpeg, strict=False)[::down, ::across].ravel()


def _ends_early(jpeg: bytes) -> bool:
    try:
        _block_greys(jpeg, strict=True)
    except ValueError as error:
        return _means_loss(str(error))
    return False
