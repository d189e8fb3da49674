"""`rigd install transmitter`, heard by a second mac80211_hwsim radio."""

import socket
import struct
from functools import partial
from itertools import pairwise
from statistics import median

from tools.checks.qemu_guest.shell import rights, seconds_until, sh, shown

UNIT = "rigd-transmit"
_ADDRESSES = bytes.fromhex(2 * "0016ea123456" + "020000000003")
_CAP_NET_RAW, _ALL_PROTOCOLS, _SO_TIMESTAMP = 13, 3, 29


def check() -> None:
    print(sh("rigd install transmitter --number 3 --channel 6"))
    assert not sh("systemd-analyze verify /etc/systemd/system/rigd*.service")
    assert rights(UNIT) == ("rigd", 1 << _CAP_NET_RAW)
    _listen()
    print(shown(UNIT, "StatusText"))
    print(sh("rigd transmit --number 4 --count 1", code=1))
    for cause in ("kill -STOP $PID", "modprobe -r mac80211_hwsim"):
        pid = shown(UNIT, "MainPID")
        sh(f"PID={pid}; {cause}")
        took_s = seconds_until(partial(_runs_anew, pid), 300)
        print(f"after `{cause}` it sends again in {took_s:.0f} s")
    _listen()
    sh(f"systemctl stop {UNIT}")
    assert shown(UNIT, "Result") == "success"
    _restricted_channel()


def _restricted_channel() -> None:
    print(sh("rigd install transmitter --number 3 --channel 64", code=1))
    sh(f"systemctl stop {UNIT} rigd-transmitter-radio")
    print(sh("journalctl -o cat -u rigd-transmitter-radio | grep -m1 'may not send'"))


def _listener() -> socket.socket:
    sh("iw dev wlan1 set type monitor && ip link set wlan1 up")
    sh("iw dev wlan1 set channel 6 HT20")
    link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    link.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMP, 1)
    link.bind(("wlan1", _ALL_PROTOCOLS))
    link.settimeout(10)
    return link


def _runs_anew(old_pid: str) -> bool:
    sh("sleep 1")
    return shown(UNIT, "MainPID") != old_pid and shown(UNIT, "SubState") == "running"


def _listen() -> None:
    heard = []
    with _listener() as link:
        for _ in range(1000):
            packet, ((_, _, stamp),), _, _ = link.recvmsg(999, 64)
            seconds, microseconds = struct.unpack("ll", stamp)
            radiotap_bytes = int.from_bytes(packet[2:4], "little")
            heard.append((seconds * 10**6 + microseconds, packet[radiotap_bytes:]))
    for _, frame in heard:
        assert (frame[:2], frame[4:22], len(frame)) == (b"\x08\0", _ADDRESSES, 124)
    numbers = [int.from_bytes(frame[22:24], "little") >> 4 for _, frame in heard]
    lost = sum((after - before - 1) % 4096 for before, after in pairwise(numbers))
    steps_us = [after[0] - before[0] for before, after in pairwise(heard)]
    print(
        f"1000 frames heard, {lost} lost, {1e6 * len(steps_us) / sum(steps_us):.1f} a second,"
        f" median interval {median(steps_us) / 1000:.2f} ms"
    )
