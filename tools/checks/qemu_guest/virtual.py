"""What the real devices would send, fed into the guest's kernel."""

import fcntl
import itertools
import os
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tools.checks.qemu_guest.shell import sh
from tools.sim.devices import GROUP, datagrams
from tools.sim.logs import log_bytes

OFFICE_SLICE = Path("/opt/check/office_slice")
MJPG_CAMERAS = [Path(f"/dev/video{10 + n}") for n in range(4)]
MJPG_FPS = 3
_VIDIOC_S_FMT, _OUTPUT = 0xC0D05605, 2


def broadcast(log: bytes) -> None:
    """Send a log's records to the connector's group, as the driver does."""
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, 11) as link:
        for datagram in datagrams(log):
            with suppress(ConnectionRefusedError):
                link.sendto(datagram, (0, 1 << GROUP - 1))


@contextmanager
def repeating(step: Callable[[int], object], interval_s: float) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        start_s = time.monotonic()
        for number in itertools.count():
            if done.wait(max(start_s + number * interval_s - time.monotonic(), 0)):
                return
            step(number)

    (thread := threading.Thread(target=repeat)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def transmitters() -> Iterator[None]:
    """Four of them, at a quarter of their rate: the emulated processor is slow."""
    chunks = [log_bytes(20, first=20 * n, interval_us=5000) for n in range(50)]
    with repeating(lambda number: broadcast(chunks[number % len(chunks)]), 0.1):
        yield


def numbered(jpeg: bytes, number: int) -> bytes:
    """With a comment, so that no two frames are the same."""
    return jpeg[:2] + struct.pack(">HHI", 0xFFFE, 6, number) + jpeg[2:]


@contextmanager
def mjpg_cameras() -> Iterator[list[bytes]]:
    """Four v4l2loopback devices that show one mark of the office's slice. Gives their pictures."""
    sh("modprobe v4l2loopback devices=4 video_nr=10,11,12,13 max_buffers=4; udevadm settle")
    take = min(OFFICE_SLICE.glob("surveys/reference/*"))
    jpegs = [min(take.glob(f"cam{n}_*.jpg")).read_bytes() for n in range(4)]
    outputs = [os.open(device, os.O_RDWR) for device in MJPG_CAMERAS]
    for output in outputs:
        mode = struct.pack("I4x2I4s", _OUTPUT, 640, 480, b"MJPG").ljust(208, b"\0")
        fcntl.ioctl(output, _VIDIOC_S_FMT, mode)
        os.write(output, jpegs[0])

    def show(number: int) -> None:
        for output, jpeg in zip(outputs, jpegs, strict=True):
            os.write(output, numbered(jpeg, number))

    try:
        with repeating(show, 1 / MJPG_FPS):
            yield jpegs
    finally:
        for output in outputs:
            os.close(output)
