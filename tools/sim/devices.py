"""Stand-ins for the kernel's side of the card and the cameras. None touches a real device."""

import socket
import struct
import threading
import time
from contextlib import contextmanager

from rigd.drivers.camera import CameraSettings
from rigd.drivers.csi.card import FIRMWARE, Card
from rigd.drivers.csi.packets import Packets
from rigd.drivers.errors import DriverError
from rigd.drivers.v4l2 import CameraLost, Mode

GROUP = 26
IW_INFO = "Interface wlan0\n\ttype monitor\n\tchannel {} (5180 MHz), width: {}, center1: {} MHz\n"
IW_PHY = "\t* 5180 MHz [36] (15.0 dBm)\n\t* 5320 MHz [64] (15.0 dBm) (no IR, radar detection)\n"


def datagrams(log):
    """A log's records as the driver sends them, with junk where it leaves junk."""
    at = 0
    while at < len(log):
        length = int.from_bytes(log[at : at + 2])
        record = log[at + 2 : at + 2 + length] + b"\xee" * (-length % 4)
        netlink = struct.pack("=IHHII", 36 + len(record), 3, 0, 0, 0)
        yield netlink + struct.pack("=IIIIHH", GROUP, 1, 0, 0xDEADBEEF, length, 0xABCD) + record
        at += 2 + length


class Wire:
    """Two netlink sockets of the family that is meant for programs, one sending to the other."""

    def __init__(self):
        self.sender = socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, socket.NETLINK_USERSOCK)
        self.sender.settimeout(20)
        self.joined = []

    def join(self, group):
        link = socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, socket.NETLINK_USERSOCK)
        link.bind((0, 0))
        self.joined.append(group)
        self.address = link.getsockname()
        return link

    def send(self, log):
        for datagram in datagrams(log):
            self.sender.sendto(datagram, self.address)


class System:
    """The files and tools of a machine whose card is set up to receive."""

    def __init__(self, root):
        self.root = root
        self.card = Card(root, self.run)
        self.commands = []
        self.patched = True
        self.refusals = {}  # by a command's start: the errors that it gives, in turn
        self.info = IW_INFO.format(36, "20 MHz", 5180)
        self.write("sys/bus/pci/devices/0000:03:00.0/vendor", "0x8086\n")
        self.write("sys/bus/pci/devices/0000:03:00.0/device", "0x4236\n")
        self.write("sys/module/iwlwifi/parameters/connector_log", "5\n")
        self.write(f"lib/firmware/{FIRMWARE}.sigcomm2010", "patched")
        self.write(f"lib/firmware/{FIRMWARE}", "patched")
        self.load_driver()
        self.add_interface("wlan0", "iwlwifi")
        self.add_interface("eth0", "e1000e", kind=1, pci_id="0x1502")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_text(text)
        return path.with_suffix(".new").rename(path)

    def load_driver(self, group=GROUP):
        line = f"iwlagn          {group}:1\n" if group else ""
        self.write("proc/net/connector", f"Name            ID\ncn_proc         1:1\n{line}")

    def add_interface(self, name, driver, kind=803, pci_id="0x4236"):
        self.write(f"sys/class/net/{name}/type", f"{kind}\n")
        self.write(f"sys/class/net/{name}/flags", "0x1003\n")
        self.write(f"sys/class/net/{name}/phy80211/name", "phy0\n")
        self.write(f"sys/class/net/{name}/device/vendor", "0x8086\n")
        device = self.write(f"sys/class/net/{name}/device/device", f"{pci_id}\n").parent
        (device / "driver").symlink_to(f"../../../../bus/pci/drivers/{driver}")

    def run(self, *words):
        self.commands.append(command := " ".join(words))
        for start, errors in self.refusals.items():
            if command.startswith(start) and errors:
                raise DriverError(f"`{command}` failed: {errors.pop(0)}")
        if words[0] == "modinfo":
            return "connector_log:set connector log mask\n" * self.patched + "swcrypto:\n"
        return IW_PHY if words[:2] == ("iw", "phy") else self.info


class Webcam:
    """Gives numbered frames at its rate. `state` is "on", "off", "silent" or "hung"."""

    def __init__(self, picture=lambda number: b"frame %d" % number, fps=50):
        self.picture, self.fps = picture, fps
        self.state, self.refusal = "on", None
        self.lag_s = 0
        self.sent = self.opened = self.closed = 0

    def open(self):
        if self.refusal or self.state == "off":
            raise self.refusal or CameraLost("unplugged")
        self.opened += 1
        return self

    def read(self, timeout_s):
        while self.state == "hung":
            time.sleep(0.01)
        if self.state == "off":
            raise CameraLost("stopped with an error")
        if self.state == "silent":
            return time.sleep(timeout_s)
        time.sleep(1 / self.fps)
        self.sent += 1
        return self.picture(self.sent), time.monotonic() - self.lag_s

    def close(self):
        self.closed += 1


def plug_in(folder, **webcams):
    """Settings for these cameras, and what opens them."""
    settings = [
        CameraSettings(name, folder / name, Mode(640, 480, webcam.fps))
        for name, webcam in webcams.items()
    ]
    return settings, lambda device, mode: webcams[device.name].open()


@contextmanager
def meanwhile(work):
    """Run `work` in a thread."""
    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        thread.join()


class Reader:
    """Polls a rig, and keeps everything."""

    def __init__(self, rig):
        self.rig, self.readings = rig, []

    def until(self, condition, timeout_s=30):
        deadline = time.monotonic() + timeout_s
        while True:
            readings = self.rig.poll()
            assert readings is not None, "the input ended"
            self.readings.append(readings)
            if condition(self):
                return self
            assert time.monotonic() < deadline, f"timed out, with the faults {self.faults}"

    @property
    def packets(self):
        return Packets.join([readings.packets for readings in self.readings])

    @property
    def counts(self):
        return self.packets.head["count"].tolist()

    @property
    def faults(self):
        return dict(self.readings[-1].faults)

    @property
    def overruns(self):
        return sum(readings.overruns for readings in self.readings)

    def frames(self, camera):
        return [f for readings in self.readings for f in readings.frames if f.camera == camera]
