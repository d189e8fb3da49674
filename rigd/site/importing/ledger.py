"""Which take has which recording, told by content, so that a renamed copy is known too."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zlib import crc32

import structlog

from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.records import CSI_HEAD
from rigd.errors import InputError

_ONE_PACKET_IN = 8  # is noted, chosen by its content, so that every copy notes the same ones
log = structlog.get_logger()


@dataclass(frozen=True)
class Piece:
    """One log or one frame."""

    path: Path
    sensor: str  # its camera or transmitter, where it is of one
    sha256: str
    packet_hashes: frozenset[int] = frozenset()

    @classmethod
    def of_log(cls, path: Path, sensor: str, packets: Packets) -> Self:
        matrices = (record[CSI_HEAD.itemsize :] for record in packets.records)
        noted = frozenset(hash(matrix) for matrix in matrices if not crc32(matrix) % _ONE_PACKET_IN)
        return cls(path, sensor, hashlib.sha256(packets.to_log()).hexdigest(), noted)


class Ledger:
    def __init__(self) -> None:
        self._owners: dict[str, tuple[str, str, Path]] = {}  # take, sensor and file, by checksum
        self._packets: dict[int, str] = {}  # the take

    def note(self, take: str, pieces: Iterable[Piece]) -> None:
        """Those of a take that the site has."""
        for piece in pieces:
            self._owners.setdefault(piece.sha256, (take, piece.sensor, piece.path))
            self._packets |= dict.fromkeys(piece.packet_hashes, take)

    def add(self, take: str, pieces: Iterable[Piece], where: str) -> None:
        """Refuse what another take, or another sensor of this one, has already."""
        for piece in pieces:
            owner, sensor, path = self._owners.get(piece.sha256, (take, piece.sensor, piece.path))
            if (owner, sensor) != (take, piece.sensor):
                raise InputError(
                    f"{where}: {piece.path}, for {take}, is the same recording as {path}, of"
                    f" {owner}; one recording can't be used twice"
                )
            shared = {self._packets.get(packet, take) for packet in piece.packet_hashes}
            for other in sorted(shared - {take}):
                log.warning(
                    f"{where}: {piece.path}, for {take}, is in part the same recording as {other};"
                    " set one of them aside with `rigd takes`"
                )
            self.note(take, [piece])
