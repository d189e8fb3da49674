"""`rigd radio receiver --watch`, on a clock that the tests move."""

import socket

import pytest

from rigd.drivers.csi import keeper
from rigd.drivers.csi.keeper import ReceiverKeeper
from tools.sim.devices import datagrams
from tools.sim.logs import frame_record, log_bytes

TUNE, RELOAD = "iw dev wlan0 set channel 36 HT20", "modprobe iwlwifi connector_log=0x5"
SWITCH = "sys/class/net/wlan0/phy80211/rfkill0/soft"


class Watched:
    def __init__(self, system):
        self.system, self.now_s, self.air = system, 0, log_bytes(1)
        self.keeper = ReceiverKeeper(system.card, 36, "HT20", self.join, lambda: self.now_s)

    def join(self, _):
        driver, link = socket.socketpair(type=socket.SOCK_DGRAM)
        with driver:
            for datagram in datagrams(self.air):
                driver.send(datagram)
        return link

    def run(self, seconds):
        """Which of the two telling commands were run, and how many seconds into this time."""
        done = []
        for second in range(1, seconds + 1):
            self.now_s += 1
            self.system.commands.clear()
            self.keeper.check()
            done += [(second, c) for c in self.system.commands if c in (TUNE, RELOAD)]
        return done


@pytest.fixture
def watched(system, monkeypatch):
    monkeypatch.setattr(keeper, "CHECK_EVERY_S", 0.005)
    return Watched(system)


def test_the_radio_is_set_up_when_a_block_ends_and_not_before(watched, system):
    system.write(SWITCH, "1\n")
    watched.air = b""
    assert watched.run(100) == []
    system.write(SWITCH, "0\n")
    assert watched.run(3) == [(1, TUNE)]


def test_frames_without_csi_bring_ever_rarer_set_ups_and_one_reload(watched):
    assert watched.run(20) == []
    watched.air = frame_record(1)
    tunes = [(second, TUNE) for second in (15, 35, 75, 135)]
    assert watched.run(140) == [(5, TUNE), (15, RELOAD), *tunes]
    watched.air = log_bytes(1)
    assert watched.run(80) == []
    watched.air = b""
    assert watched.run(6) == [(5, TUNE)]


def test_a_lost_driver_is_loaded_again_and_a_failure_is_outlived(watched, system):
    system.load_driver(None)
    system.refusals["modprobe iwlwifi"] = ["Input/output error"]
    assert watched.run(15) == [(5, RELOAD), (15, RELOAD), (15, TUNE)]
