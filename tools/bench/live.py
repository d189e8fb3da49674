"""Measure the live rig's processor time at full rate, and how soon it notices a camera's faults.

    python -m tools.bench.live

Another process sends 800 packets a second over a netlink socket. The four cameras are stand-ins
that copy a 60 kB frame 30 times a second, so OpenCV's and the kernel's share is not counted.
"""

import multiprocessing
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from rigd.drivers.csi.netlink import NetlinkSource
from rigd.drivers.live import LiveRig
from tools.sim.devices import Reader, System, Webcam, Wire, plug_in
from tools.sim.logs import log_bytes

SECONDS = 10


def send(wire: Wire, chunks: list[bytes]) -> None:
    start_s = time.monotonic()
    for number, chunk in enumerate(chunks):
        time.sleep(max(start_s + number * 0.005 - time.monotonic(), 0))
        wire.send(chunk)


def measure_load(rig: LiveRig, wire: Wire, chunks: list[bytes]) -> None:
    sender = multiprocessing.get_context("spawn").Process(target=send, args=(wire, chunks))
    sender.start()
    Reader(rig).until(lambda reader: len(reader.readings[-1].packets))
    packets = frames = overruns = 0
    start_s, start_used_s = time.monotonic(), time.process_time()
    while (took_s := time.monotonic() - start_s) < SECONDS and (readings := rig.poll()):
        packets += len(readings.packets)
        frames += len(readings.frames)
        overruns += readings.overruns
    share = (time.process_time() - start_used_s) / took_s
    sender.join()
    print(
        f"{packets / took_s:.0f} packets/s and {frames / took_s:.0f} frames/s, {overruns} overruns:"
        f" {share:.1%} of a core"
    )


def measure_faults(rig: LiveRig, webcam: Webcam) -> None:
    for state in ("off", "silent", "hung"):
        times_s = []
        for webcam.state in (state, "on"):
            start_s = time.monotonic()
            Reader(rig).until(lambda reader: bool(reader.faults) == (webcam.state != "on"))
            times_s.append(time.monotonic() - start_s)
        print(f"camera {state}: reported in {times_s[0]:.2f} s, back in {times_s[1]:.2f} s")


def main() -> None:
    chunks = [log_bytes(4, first=4 * n) for n in range(200 * SECONDS)]
    frame, wire = bytearray(60_000), Wire()
    webcams = {f"cam{n}": Webcam(lambda number: bytes(frame), fps=30) for n in range(4)}
    with tempfile.TemporaryDirectory() as folder:
        source = partial(NetlinkSource, System(Path(folder)).card, wire.join)
        settings, open_stream = plug_in(Path(folder), **webcams)
        with closing(LiveRig(settings, source, open_stream)) as rig:
            measure_load(rig, wire, chunks)
            measure_faults(rig, webcams["cam0"])


if __name__ == "__main__":
    main()
