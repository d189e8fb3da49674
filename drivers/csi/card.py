"""What the system says about the Intel 5300 card and its driver."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rigd.drivers.errors import DriverError
from rigd.drivers.tools import run_tool

DRIVER = "iwlwifi"
FIRMWARE = "iwlwifi-5000-2.ucode"
LOG_CSI_AND_FRAMES = 0x5
PCI_DEVICES = ("0x4235", "0x4236")
# The card reports CSI only for frames both to and from this address.
INJECTION_ADDRESS = bytes.fromhex("0016ea123456")
# Of a data frame, up to its third address, which is the sender's own.
INJECTED_HEAD = bytes.fromhex("0800 ffff") + 2 * INJECTION_ADDRESS
LAST_2_GHZ_CHANNEL = 14
BARRED_ON_5_GHZ = (
    "a 5300's EEPROM can bar sending on 5 GHz, which no country setting lifts: try channel 1 to 11"
)


@dataclass(frozen=True)
class Interface:
    name: str
    is_monitor: bool
    is_up: bool


@dataclass(frozen=True)
class Card:
    """The card of a system whose /sys, /proc and /lib lie under `root`, and whose tools `run`."""

    root: Path = Path("/")
    run: Callable[..., str] = run_tool

    def is_present(self) -> bool:
        """Whether a 5300 is on the PCI bus."""
        return any(map(self._is_5300, self.root.glob("sys/bus/pci/devices/*")))

    def is_blocked(self) -> bool:
        """Whether rfkill blocks the card: by the laptop's switch, or by airplane mode."""
        return any(
            _text(switch / kind) == "1"
            for interface in self.interfaces()
            for switch in self._radio(interface.name).glob("rfkill*")
            for kind in ("soft", "hard")
        )

    def connector_group(self) -> int | None:
        """The netlink group of the CSI tool's driver, while that is loaded."""
        listed = re.search(r"^iwlagn\s+(\d+):", _text(self.root / "proc/net/connector"), re.M)
        return int(listed[1]) if listed else None

    def is_loaded(self) -> bool:
        """Whether the driver is loaded, be it the CSI tool's or the stock one."""
        return (self.root / "sys/module" / DRIVER).exists()

    def has_patched_driver(self) -> bool:
        """Whether the driver that modprobe would load is the CSI tool's."""
        try:
            return "connector_log" in self.run("modinfo", "-p", DRIVER)
        except DriverError:
            return False

    def logged_kinds(self) -> int | None:
        """The driver's `connector_log`, if it can be read."""
        value = _text(self.root / "sys/module" / DRIVER / "parameters/connector_log")
        return int(value) if value.isdecimal() else None

    def logs_csi(self) -> bool:
        """Whether the CSI tool's driver is loaded, and not known to log too little."""
        kinds = self.logged_kinds()
        enough = kinds is None or kinds & LOG_CSI_AND_FRAMES == LOG_CSI_AND_FRAMES
        return enough and self.connector_group() is not None

    def interfaces(self) -> list[Interface]:
        """The 5300's network interfaces. The laptop's own Wi-Fi may have the same driver."""
        return [
            self.interface(folder.name)
            for folder in sorted(self.root.glob("sys/class/net/*"))
            if self._is_5300(folder / "device")
        ]

    def interface(self, name: str) -> Interface:
        """The state of any network interface; one that is missing is down."""
        folder = self.root / "sys/class/net" / name
        is_up = bool(int(_text(folder / "flags") or "0", 16) & 1)
        return Interface(name, is_monitor=_text(folder / "type") == "803", is_up=is_up)

    def tuning(self, interface: str) -> tuple[int, str] | None:
        """The channel and its width as `iw` takes them, such as (64, "HT20")."""
        found = re.search(
            r"channel (\d+) \((\d+)[.\d]* MHz\), width: (\d+) MHz( \(no HT\))?, center1: (\d+)",
            self.run("iw", "dev", interface, "info"),
        )
        if not found:
            return None
        channel, frequency, width, no_ht, centre = found.groups()
        side = {"20": "", "40": "+" if int(centre) > int(frequency) else "-"}.get(width, "")
        return int(channel), "NOHT" if no_ht else f"HT{width}{side}"

    def may_send_on(self, interface: str, channel: int) -> bool:
        """By the radio rules in force. The kernel may drop other frames without a word."""
        radio = _text(self._radio(interface) / "name")
        listed = re.search(rf"MHz \[{channel}\](.*)", self.run("iw", "phy", radio, "info"))
        return bool(listed and not re.search("disabled|no IR|passive|radar", listed[1]))

    def rate_files(self, interface: str) -> list[Path]:
        """Where the driver takes the rate of injected frames. Only root sees them."""
        radio = _text(self._radio(interface) / "name")
        pattern = f"sys/kernel/debug/ieee80211/{radio}/iwlwifi/iwldvm/debug/monitor_tx_rate"
        return list(self.root.glob(pattern))

    def _radio(self, interface: str) -> Path:
        return self.root / "sys/class/net" / interface / "phy80211"

    def _is_5300(self, device: Path) -> bool:
        return _text(device / "vendor") == "0x8086" and _text(device / "device") in PCI_DEVICES


def _text(path: Path) -> str:
    """A kernel's attribute; empty if there is none."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
