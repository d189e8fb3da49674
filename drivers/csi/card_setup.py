"""Put the card into the mode for receiving or for transmitting. This needs root."""

import time
from contextlib import suppress

from rigd.drivers.csi.card import (
    BARRED_ON_5_GHZ,
    DRIVER,
    FIRMWARE,
    LAST_2_GHZ_CHANNEL,
    LOG_CSI_AND_FRAMES,
    Card,
)
from rigd.drivers.csi.records import RATE_40_MHZ
from rigd.drivers.errors import DriverError

MONITOR = "mon0"

_INJECTION_DEBUG = 0x40000
_ONE_STREAM_HT_MCS1 = 0x4101  # from antenna A
_INTERFACE_S, _SETTLING_S, _PAUSE_S = 15.0, 5.0, 0.25


def set_up_receiver(card: Card, channel: int, width: str) -> str:
    """Listen, with the sender's frame logged before each CSI record. The interface's name."""
    _reload(card, f"connector_log={LOG_CSI_AND_FRAMES:#x}")
    return listen_anew(card, channel, width)


def listen_anew(card: Card, channel: int, width: str) -> str:
    """As `set_up_receiver`, with the driver that is loaded."""
    name = _interface(card)
    card.run("ip", "link", "set", name, "down")
    _insist(card, "iw", "dev", name, "set", "type", "monitor")
    _tune(card, name, channel, width)
    return name


def set_up_transmitter(card: Card, channel: int, width: str) -> str:
    """Add an interface to inject through, at a rate that gives CSI. The interface's name."""
    _reload(card, f"debug={_INJECTION_DEBUG:#x}")
    name = _interface(card)
    card.run("ip", "link", "set", name, "down")
    _insist(card, "iw", "dev", name, "interface", "add", MONITOR, "type", "monitor")
    try:
        _tune(card, MONITOR, channel, width)
        _enable_sending(card, channel, width)
    except (DriverError, OSError):
        # Or `rigd transmit` would seem to work, on a set-up that was refused.
        with suppress(DriverError):
            card.run("iw", "dev", MONITOR, "del")
        raise
    return MONITOR


def _enable_sending(card: Card, channel: int, width: str) -> None:
    if not card.may_send_on(MONITOR, channel):
        more = BARRED_ON_5_GHZ if channel > LAST_2_GHZ_CHANNEL else "`iw reg get` shows the country"
        raise DriverError(
            f"the card may not send on channel {channel}: choose one that `iw list` shows without"
            f' "no IR" or "radar detection"; {more}'
        )
    if not (rate_files := card.rate_files(MONITOR)):
        raise DriverError("the driver has no monitor_tx_rate; is debugfs on /sys/kernel/debug?")
    for path in rate_files:
        path.write_text(f"{_ONE_STREAM_HT_MCS1 | (0 if width == 'HT20' else RATE_40_MHZ):#x}")


def _reload(card: Card, option: str) -> None:
    # Checked first, so that a laptop that isn't part of the rig keeps its Wi-Fi.
    if not card.has_patched_driver():
        raise DriverError(
            f"the {DRIVER} driver of this kernel is not the CSI tool's; see firmware_notes/card.md"
        )
    try:
        card.run("modprobe", "-r", "iwldvm", DRIVER)
    except DriverError as error:
        # Ubuntu's rule for removal also fails if another card still needs mac80211.
        if card.is_loaded():
            raise DriverError(f"{error} (this needs root, and iwlmvm unloaded)") from None
    card.run("modprobe", DRIVER, option)


def _interface(card: Card) -> str:
    deadline_s = time.monotonic() + _INTERFACE_S
    while not card.interfaces():
        if time.monotonic() > deadline_s:
            raise DriverError(
                f"the driver made no interface: is there an Intel 5300, and {FIRMWARE}? See `dmesg`"
            )
        time.sleep(_PAUSE_S)
    with suppress(DriverError):
        card.run("udevadm", "settle", "--timeout=10")  # udev may rename the interface
    return card.interfaces()[0].name


def _tune(card: Card, name: str, channel: int, width: str) -> None:
    # In this order: an interface that is down takes no channel.
    _insist(card, "ip", "link", "set", name, "up")
    _insist(card, "iw", "dev", name, "set", "channel", str(channel), width)
    if card.tuning(name) != (channel, width):
        raise DriverError(f"{name} does not stay on channel {channel} {width}")


def _insist(card: Card, *command: str) -> None:
    """A card that has only just started answers "Device or resource busy"."""
    deadline_s = time.monotonic() + _SETTLING_S
    while True:
        try:
            card.run(*command)
            return
        except DriverError as error:
            if "busy" not in str(error) or time.monotonic() > deadline_s:
                raise
        time.sleep(_PAUSE_S)
