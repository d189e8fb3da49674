"""Logs whose transmitter only the manifest names."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from rigd.drivers.csi.interleave import interleave
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.records import sender_number
from rigd.errors import InputError
from rigd.site.config import CONFIG_FILE, Transmitter, check_address
from rigd.site.radio import transmitters_heard
from rigd.site.text import folded


def stand_in_address(name: str) -> str:
    """A locally administered address that is the same for this name in every site."""
    return (b"\x06" + hashlib.sha256(folded(name).encode()).digest()[:5]).hex(":")


class Roster:
    """A site's transmitters, with those that a manifest adds."""

    def __init__(self, listed: Sequence[Transmitter]) -> None:
        self._listed = listed
        self.added: list[Transmitter] = []
        self.has_named_logs = any(map(_is_stand_in, listed))

    def find(self, name: str, where: str) -> Transmitter:
        """By name in any case, or by address."""
        self.has_named_logs, address = True, stand_in_address(name)
        with suppress(ValueError):
            address = check_address(name)
        known = [*self._listed, *self.added]
        for transmitter in known:
            if folded(name) == folded(transmitter.name) or address == transmitter.address:
                return transmitter
        # Where the user listed them, another name is a slip, not one more transmitter.
        if not all(map(_is_stand_in, self._listed)):
            raise InputError(
                f"{where}: transmitter {name!r} is not among those of {CONFIG_FILE}"
                f" ({', '.join(t.name for t in known)}); use their names, or add it there with the"
                f" address {address}"
            )
        self.added.append(Transmitter(name=name, address=address))
        return self.added[-1]

    def merged(self, logs: Mapping[Transmitter, tuple[Path, Packets]]) -> Packets:
        """One take's logs as one, in which each packet names its sender."""
        by_sender = {_sender(t): self._own(t, *log) for t, log in logs.items()}
        return interleave(dict(sorted(by_sender.items())))

    def _own(self, transmitter: Transmitter, path: Path, packets: Packets) -> Packets:
        """Where a log does name senders, they must agree with the manifest."""
        own = packets.sender == _sender(transmitter)
        if own.any():
            return packets[np.flatnonzero(own)]
        heard = {t.address for t in transmitters_heard(packets.sender_counts()) if t.address}
        if len(heard) > 1 or heard & {t.address for t in self._listed}:
            raise InputError(
                f"{path}: said to be the log of {transmitter.name}, but its packets are from"
                f" {', '.join(sorted(heard))}; leave its 'transmitter' empty"
            )
        return packets


def _is_stand_in(transmitter: Transmitter) -> bool:
    return transmitter.address == stand_in_address(transmitter.name)


def _sender(transmitter: Transmitter) -> int:
    return sender_number(transmitter.address or stand_in_address(transmitter.name))
