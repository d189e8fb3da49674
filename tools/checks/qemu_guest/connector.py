"""The card's source, on the kernel's own netlink connector."""

from contextlib import closing
from functools import partial

from rigd.drivers.csi.card import Card
from rigd.drivers.csi.netlink import NetlinkSource
from rigd.drivers.csi.source import Gap
from rigd.drivers.live import LiveRig
from tools.checks.qemu_guest.shell import sh
from tools.checks.qemu_guest.virtual import broadcast
from tools.sim.devices import Reader
from tools.sim.logs import log_bytes


def check() -> None:
    sh("modprobe mac80211_hwsim")
    log = log_bytes(200)
    with closing(LiveRig([], partial(NetlinkSource, Card()))) as rig:
        broadcast(log)
        assert Reader(rig).until(lambda r: len(r.packets) == 200).packets.to_log() == log
    print("200 packets through group 26, byte for byte")
    with closing(NetlinkSource(Card())) as source:
        broadcast(log * 50)
        pieces = list(source.read())
        kept = sum(len(piece) for piece in pieces if isinstance(piece, bytes)) * 200 // len(log)
        assert Gap.OVERRUN in pieces
        broadcast(log)
        assert list(source.read()) == [log]
    print(f"unread, the buffer holds {kept} packets; the overrun is reported and survived")
