"""Keep the receiver's radio set up: rfkill closes its interface, and CSI may simply stop."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress

import structlog

from rigd.drivers.csi.card import Card
from rigd.drivers.csi.card_setup import listen_anew, set_up_receiver
from rigd.drivers.csi.netlink import hears_csi, join_connector
from rigd.drivers.errors import DriverError

CHECK_EVERY_S = 1.0
# The transmitters may merely be off, so the wait doubles while no set-up brings CSI back.
_FIRST_WAIT_S, _LONGEST_WAIT_S = 5.0, 60.0
log = structlog.get_logger()


class ReceiverKeeper:
    """It listens beside `serve` or `collect`, as the connector gives each listener a copy."""

    def __init__(
        self,
        card: Card,
        channel: int,
        width: str,
        join: Callable[[int], socket.socket] = join_connector,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._card, self._channel, self._width = card, channel, width
        self._join, self._clock = join, clock
        self._attempts = 0  # since CSI last came
        self._due_s = clock() + _FIRST_WAIT_S
        self._was_blocked = False

    def check(self) -> str:
        """Mend the radio if that is due. Returns its state, in words."""
        if self._card.is_blocked():
            self._was_blocked = True
            return "blocked by rfkill"
        if self._was_blocked:
            self._was_blocked, self._attempts = False, 0
            self._set_up("the rfkill block has ended")
        if self._hears_csi():
            self._attempts, self._due_s = 0, self._clock() + _FIRST_WAIT_S
            return "CSI arrives"
        if self._clock() >= self._due_s:
            self._set_up("no CSI arrives")
        return "no CSI arrives"

    def _hears_csi(self) -> bool:
        if (group := self._card.connector_group()) is not None:
            with suppress(OSError), self._join(group) as link:
                return hears_csi(link, CHECK_EVERY_S)
        return False

    def _set_up(self, cause: str) -> None:
        # A reload also cuts off any other Intel card, so silence alone earns only one.
        reload = self._attempts == 1 or not (self._card.logs_csi() and self._card.interfaces())
        log.info(f"{cause}: {'reloading the driver' if reload else 'setting the radio up'} again")
        try:
            (set_up_receiver if reload else listen_anew)(self._card, self._channel, self._width)
        except DriverError as error:
            log.warning(str(error))
        self._attempts += 1
        wait_s = _FIRST_WAIT_S * 2 ** min(self._attempts, 8)
        self._due_s = self._clock() + min(wait_s, _LONGEST_WAIT_S)
