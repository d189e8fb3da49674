"""`rigd radio`, against a record of the commands that it would run."""

import shutil

import pytest

from rigd.drivers.csi import card_setup
from rigd.drivers.csi.card_setup import set_up_receiver, set_up_transmitter
from rigd.drivers.errors import DriverError
from rigd.drivers.tools import run_tool
from tools.sim.devices import IW_INFO

RATE = "sys/kernel/debug/ieee80211/phy0/iwlwifi/iwldvm/debug/monitor_tx_rate"


def changes(system):
    return [
        c for c in system.commands if not c.startswith(("modinfo", "udevadm")) and c[-4:] != "info"
    ]


def test_the_receiver_gets_its_channel_only_once_it_is_up(system):
    assert set_up_receiver(system.card, 36, "HT20") == "wlan0"
    assert changes(system) == [
        "modprobe -r iwldvm iwlwifi",
        "modprobe iwlwifi connector_log=0x5",
        "ip link set wlan0 down",
        "iw dev wlan0 set type monitor",
        "ip link set wlan0 up",
        "iw dev wlan0 set channel 36 HT20",
    ]


@pytest.mark.parametrize(
    ("width", "info", "rate"),
    [("HT20", ("20 MHz", 5180), "0x4101"), ("HT40+", ("40 MHz", 5190), "0x4901")],
)
def test_the_transmitter_gets_an_ht_rate(system, width, info, rate):
    system.info, rate_file = IW_INFO.format(36, *info), system.write(RATE, "0x0")
    system.add_interface("mon0", "none yet", pci_id=None)
    assert set_up_transmitter(system.card, 36, width) == "mon0"
    assert changes(system)[1:] == [
        "modprobe iwlwifi debug=0x40000",
        "ip link set wlan0 down",
        "iw dev wlan0 interface add mon0 type monitor",
        "ip link set mon0 up",
        f"iw dev mon0 set channel 36 {width}",
    ]
    assert rate_file.read_text() == rate


def test_the_laptops_own_intel_card_is_left_alone(system):
    system.add_interface("wlan", "iwlwifi", pci_id="0x0085")
    assert set_up_receiver(system.card, 36, "HT20") == "wlan0"
    assert not [command for command in system.commands if " wlan " in command]


def test_an_ordinary_laptop_keeps_its_wifi(system):
    system.patched = False
    with pytest.raises(DriverError, match="not the CSI tool's"):
        set_up_receiver(system.card, 36, "HT20")
    assert not changes(system)


def test_only_a_busy_card_is_asked_again(system):
    system.refusals["iw dev wlan0 set channel"] = ["Device or resource busy (-16)"]
    set_up_receiver(system.card, 36, "HT20")
    assert system.commands.count("iw dev wlan0 set channel 36 HT20") == 2
    system.refusals["ip link set wlan0 up"] = ["Operation not possible due to RF-kill"]
    with pytest.raises(DriverError, match="RF-kill"):
        set_up_receiver(system.card, 36, "HT20")


def test_a_failed_removal_counts_only_if_the_driver_stays(system):
    system.refusals["modprobe -r"] = ["Operation not permitted", "Module mac80211 is in use"]
    with pytest.raises(DriverError, match="needs root"):
        set_up_receiver(system.card, 36, "HT20")
    shutil.rmtree(system.root / "sys/module")
    assert set_up_receiver(system.card, 36, "HT20") == "wlan0"


def test_a_set_up_that_would_give_no_csi_is_an_error(system, monkeypatch):
    with pytest.raises(DriverError, match="no monitor_tx_rate"):
        set_up_transmitter(system.card, 36, "HT20")
    with pytest.raises(DriverError, match="does not stay on channel 64"):
        set_up_transmitter(system.card, 64, "HT20")
    system.info = IW_INFO.format(64, "20 MHz", 5180)
    with pytest.raises(DriverError, match=r"may not send on channel 64.*EEPROM"):
        set_up_transmitter(system.card, 64, "HT20")
    assert system.commands.count("iw dev mon0 del") == 3
    monkeypatch.setattr(card_setup, "_INTERFACE_S", 0)
    shutil.rmtree(system.root / "sys/class/net/wlan0")
    with pytest.raises(DriverError, match="made no interface"):
        set_up_receiver(system.card, 36, "HT20")


@pytest.mark.parametrize(
    ("width", "centre", "expected"),
    [("20 MHz (no HT)", 5180, "NOHT"), ("40 MHz", 5170, "HT40-"), ("40 MHz", 5190, "HT40+")],
)
def test_the_width_is_read_as_iw_takes_it(system, width, centre, expected):
    system.info = IW_INFO.format(36, width, centre)
    assert system.card.tuning("wlan0") == (36, expected)


def test_a_tools_failure_names_the_command_and_the_cause():
    assert run_tool("echo", "a  b") == "a  b\n"
    with pytest.raises(DriverError, match=r"`sh -c .*` failed: no luck"):
        run_tool("sh", "-c", "echo no luck >&2; exit 3")
    with pytest.raises(DriverError, match="`sleep 60` hangs"):
        run_tool("sleep", "60", timeout_s=0.05)
    with pytest.raises(DriverError, match="`no-such-tool` is not installed"):
        run_tool("no-such-tool")
