"""Is the receiver's card set up: driver, firmware, monitor mode and channel?"""

import filecmp
from collections.abc import Iterator

from rigd.doctor.report import Finding, failed, ok, warning
from rigd.drivers.csi.card import FIRMWARE, LOG_CSI_AND_FRAMES, Card
from rigd.drivers.errors import DriverError
from rigd.site.config import RadioConfig

_NOTES = "firmware_notes/card.md"


def check_card(card: Card, radio: RadioConfig) -> Iterator[Finding]:
    """Stops at a failure from which the later ones would only follow."""
    if not card.is_present() and card.connector_group() is None:
        remedy = "see `lspci -nn`; to do without the card, give --csi none"
        yield failed("card", "there is no Intel 5300", remedy)
        return
    yield ok("card", "Intel 5300")
    set_up = f"sudo rigd radio receiver --channel {radio.channel or 'N'} --width {radio.width}"
    yield (driver := _driver(card, set_up))
    yield _firmware(card)
    if driver.status == "failed":
        return
    if card.is_blocked():
        remedy = "turn the laptop's wireless switch on, and run `sudo rfkill unblock wifi`"
        yield failed("rfkill", "the card is blocked", remedy)
        return
    listening = [i.name for i in card.interfaces() if i.is_monitor and i.is_up]
    if not listening:
        yield failed("monitor mode", "no interface of the card is up in monitor mode", set_up)
        return
    yield ok("monitor mode", listening[0])
    yield _channel(card, listening[0], radio, set_up)


def _driver(card: Card, set_up: str) -> Finding:
    if card.connector_group() is None:
        if card.has_patched_driver():
            return failed("driver", "the CSI tool's driver is installed, but not loaded", set_up)
        remedy = f"build it as {_NOTES} says; a new kernel needs it built again"
        return failed("driver", "this kernel lacks the CSI tool's driver", remedy)
    if not card.logs_csi():
        kinds = card.logged_kinds() or 0
        return failed("driver", f"connector_log is {kinds:#x}, not {LOG_CSI_AND_FRAMES:#x}", set_up)
    return ok("driver", "the CSI tool's, loaded")


def _firmware(card: Card) -> Finding:
    folder = card.root / "lib/firmware"
    used, patched = folder / FIRMWARE, folder / f"{FIRMWARE}.sigcomm2010"
    link = f"sudo ln -sf {patched.name} {used}"
    if newer := sorted(folder.glob("iwlwifi-5000-[3-9].ucode")):
        remedy = "; ".join(f"sudo dpkg-divert --rename --add {path}" for path in newer)
        return failed("firmware", f"the driver prefers the stock {newer[-1].name}", remedy)
    if not used.exists():
        return failed("firmware", f"{used} is missing", link if patched.exists() else _NOTES)
    if not patched.exists():
        return warning("firmware", f"there is no {patched} to compare it with", _NOTES)
    if not filecmp.cmp(used, patched, shallow=False):
        return failed("firmware", f"{used} is not the CSI tool's", link)
    return ok("firmware", patched.name)


def _channel(card: Card, interface: str, radio: RadioConfig, set_up: str) -> Finding:
    try:
        tuning = card.tuning(interface)
    except DriverError as error:
        return warning("channel", f"not checked: {error}", "sudo apt install iw")
    if tuning is None:
        return failed("channel", f"{interface} has no channel", set_up)
    channel, width = tuning
    if tuning != (radio.channel or channel, radio.width):
        wanted = f"{radio.channel or channel} {radio.width}"
        return failed("channel", f"{channel} {width}, but site.toml says {wanted}", set_up)
    return ok("channel", f"{channel} {width}")
