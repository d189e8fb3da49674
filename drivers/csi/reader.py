"""The one reader of CSI records, for files and live bytes alike."""

import struct
from collections import Counter
from zlib import crc32

from rigd.drivers.csi.card import INJECTION_ADDRESS
from rigd.drivers.csi.packets import NO_PACKETS, Packets
from rigd.drivers.csi.records import (
    CSI_CODE,
    CSI_HEAD,
    FRAME_CODE,
    OTHER_CODES,
    SOUND_SHAPES,
    UNKNOWN_SENDER,
    antennas_of,
    find_sound_record,
    with_length,
)

SKIP_REASONS = {
    "other_frames": "frames of other networks, or with a bad checksum",
    "other_records": "records that hold neither CSI nor a frame",
    "bad_antenna_order": "CSI records that name an antenna twice, or a fourth",
    "no_signal_strength": "CSI records without any signal strength",
    "zero_matrix": "CSI records whose matrix is all zero",
    "damaged_places": "damaged places",
    "damaged_bytes": "bytes in damaged places",
    "torn_tail_bytes": "bytes of a last record that was cut off",
    "zero_tail_bytes": "zero bytes at the end, as after a power cut",
}

_HEAD_BYTES = 2 + CSI_HEAD.itemsize
# From the length prefix on: count, chains, streams, the three RSSIs, selection, matrix length.
_read_head = struct.Struct("<7xH2xBB3s2xBH").unpack_from
_VALID_SELECTIONS = [
    frozenset(s for s in range(256) if len(antennas_of(s, chains)) == chains) for chains in range(4)
]
_OUR_ADDRESSES = 2 * INJECTION_ADDRESS
_SHORTEST_OWN_FRAME = 3 + 24 + 4
_CRC_RESIDUE = 0x2144DF1C  # the CRC of any bytes followed by their own CRC
_MOST_DOUBTFUL_BYTES = 2**17


class LogReader:
    """Frames, checks and pairs records. Any split of the same bytes gives the same packets."""

    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()  # by key of SKIP_REASONS
        self.count_gaps = 0  # places where the card's count shows that packets were lost
        self._unread = b""
        self._big_endian = True  # of lengths, as the first CSI record shows, or that after damage
        self._searching = False  # after damage, until the next sound CSI record
        self._damaged_bytes = 0
        self._only_zeros = True
        # The records before `_unread` whose lengths nothing vouches for: should damage follow,
        # the search starts inside them, as they may have swallowed good records.
        self._doubtful = b""
        self._searched_again = 0  # bytes of them still ahead, which are not damage themselves
        self._own_frame = b""
        self._unusable = b""
        self._next_count: int | None = None

    def feed(self, data: bytes) -> Packets:
        """The usable packets that `data` completes."""
        return self._read(self._unread + data, final=False) if data else NO_PACKETS

    def finish(self) -> Packets:
        """End the input: the last packets, with the tail accounted for."""
        packets = self._read(self._unread, final=True)
        tail, self._unread = self._unread, b""
        if self._searching:
            self._pass_over(tail)
            self._end_damage(at_end=True)
        elif tail:
            self.skipped["torn_tail_bytes" if any(tail) else "zero_tail_bytes"] += len(tail)
        return packets

    def note_overrun(self) -> None:
        """Records were dropped here, so the pending frame may be another packet's."""
        self._own_frame = b""

    def _read(self, data: bytes, final: bool) -> Packets:
        found: tuple[list[int], list[bytes], list[bytes]] = [], [], []
        at = 0
        if self._next_count is None and (first := find_sound_record(data, 0)):
            _, self._big_endian = first
        while True:
            if self._searching:
                sound = find_sound_record(data, at)
                resume = sound[0] if sound else max(at, len(data) - _HEAD_BYTES)
                self._pass_over(data[at:resume])
                at = resume
                if not sound:
                    break
                _, self._big_endian = sound
                self._end_damage(at_end=False)
            at, damaged = self._read_records(data, at, *found)
            # What looks like a torn last record is damage if a sound one starts inside it.
            if not (damaged or (final and find_sound_record(data, at + 1))):
                break
            if self._doubtful:
                data, at, self._searched_again = self._doubtful + data[at:], 0, len(self._doubtful)
            self._searching, self._own_frame, self._doubtful = True, b"", b""
            self._pass_over(data[at : at + 1])
            at += 1
        self._unread = data[at:]
        return Packets.of(*found) if found[0] else NO_PACKETS

    def _read_records(
        self, data: bytes, at: int, senders: list[int], records: list[bytes], leads: list[bytes]
    ) -> tuple[int, bool]:
        """Read up to an incomplete record or damage: where that is, and whether it is damage.

        This loop sets the reader's speed, hence the state held in local names.
        """
        frame, doubtful, next_count = self._own_frame, self._doubtful, self._next_count
        size, damaged = len(data), False
        high, low = (0, 1) if self._big_endian else (1, 0)
        while at + 3 <= size:
            length, code = data[at + high] << 8 | data[at + low], data[at + 2]
            end = at + 2 + length
            if code == CSI_CODE:
                if at + _HEAD_BYTES > size:
                    break
                count, chains, streams, rssi, selection, matrix_bytes = _read_head(data, at)
                value_bits = SOUND_SHAPES.get((length, chains, streams, matrix_bytes))
                if value_bits is None or end > size:
                    damaged = value_bits is None
                    break
                if count != next_count and next_count is not None:
                    self.count_gaps += 1
                    frame = b""
                record, matrix = data[at + 2 : end], at + _HEAD_BYTES
                if selection not in _VALID_SELECTIONS[chains]:
                    self._skip(record, "bad_antenna_order")
                elif rssi == b"\0\0\0":
                    self._skip(record, "no_signal_strength")
                elif not (
                    data[matrix + 1] or int.from_bytes(data[matrix:end], "little") & value_bits
                ):
                    self._skip(record, "zero_matrix")
                else:
                    senders.append(int.from_bytes(frame[19:25]) if frame else UNKNOWN_SENDER)
                    records.append(record)
                    leads.append(self._unusable + frame)
                    self._unusable = b""
                frame, doubtful, next_count = b"", b"", count + 1 & 0xFFFF
            elif not length or (code != FRAME_CODE and code not in OTHER_CODES):
                damaged = True
                break
            elif end > size:
                break
            elif code == FRAME_CODE and crc32(data[at + 3 : end]) == _CRC_RESIDUE:
                frame, doubtful = with_length(data[at + 2 : end]) if high else data[at:end], b""
                if frame[7:19] != _OUR_ADDRESSES or len(frame) < _SHORTEST_OWN_FRAME:
                    self.skipped["other_frames"] += 1
                    frame = b""
            else:
                self.skipped["other_frames" if code == FRAME_CODE else "other_records"] += 1
                frame = b"" if code == FRAME_CODE else frame
                doubtful = (doubtful + data[at:end])[-_MOST_DOUBTFUL_BYTES:]
            at = end
        self._own_frame, self._doubtful, self._next_count = frame, doubtful, next_count
        return at, damaged

    def _skip(self, record: bytes, reason: str) -> None:
        self.skipped[reason] += 1
        # A copy of the log needs it, or the gap in the count would hide the next sender.
        self._unusable = with_length(record)

    def _pass_over(self, searched: bytes) -> None:
        damage = searched[self._searched_again :]
        self._searched_again -= len(searched) - len(damage)
        self._damaged_bytes += len(damage)
        self._only_zeros = self._only_zeros and damage.count(0) == len(damage)

    def _end_damage(self, at_end: bool) -> None:
        if at_end and self._only_zeros:
            self.skipped["zero_tail_bytes"] += self._damaged_bytes
        else:
            self.skipped["damaged_places"] += 1
            self.skipped["damaged_bytes"] += self._damaged_bytes
        self._searching, self._only_zeros = False, True
        self._damaged_bytes = self._searched_again = 0
