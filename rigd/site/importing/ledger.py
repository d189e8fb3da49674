"""Which take has which recording, told by content, so that a renamed copy is known too."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rigd.drivers.csi.packets import Packets
from rigd.errors import InputError
from rigd.site.duplicates import Traces, packet_traces


@dataclass(frozen=True)
class Piece:
    """One log or one frame."""

    path: Path
    sensor: str  # its camera or transmitter, where it is of one
    sha256: str
    packet_traces: frozenset[int] = frozenset()

    @classmethod
    def of_log(cls, path: Path, sensor: str, packets: Packets) -> Self:
        sha256 = hashlib.sha256(packets.to_log()).hexdigest()
        return cls(path, sensor, sha256, packet_traces(packets))


class Ledger:
    def __init__(self) -> None:
        self._owners: dict[str, tuple[str, str, Path]] = {}  # take, sensor and file, by checksum
        self._packets = Traces[str]()

    def note(self, take: str, pieces: Iterable[Piece]) -> None:
        """Those of a take that the site has."""
        for piece in pieces:
            self._owners.setdefault(piece.sha256, (take, piece.sensor, piece.path))
            self._packets.add(take, piece.packet_traces)

    def add(self, take: str, pieces: Iterable[Piece], where: str) -> None:
        """Refuse what another take, or another sensor of this one, has already."""
        for piece in pieces:
            owner, sensor, path = self._owners.setdefault(
                piece.sha256, (take, piece.sensor, piece.path)
            )
            if (owner, sensor) != (take, piece.sensor):
                raise InputError(
                    f"{where}: {piece.path}, for {take}, is the same recording as {path}, of"
                    f" {owner}; one recording can't be used twice"
                )
            if others := self._packets.add(take, piece.packet_traces):
                raise InputError(
                    f"{where}: {piece.path}, for {take}, is in part the same recording as"
                    f" {others[0]}; one recording can't be used twice"
                )
