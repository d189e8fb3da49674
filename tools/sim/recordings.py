"""Inputs for the benchmarks, made from the simulated office."""

import shutil
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from rigd.drivers.csi.logfile import read_log
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.records import sender_number, with_length
from rigd.site.create import points_text
from rigd.site.site import Site
from rigd.site.take import LOG_FILE, Take, frame_file
from rigd.site.walk import Walk
from tools.sim.spoilers import warped

FRAME_SETS_A_SECOND, PACKETS_A_SECOND = 30, 800
CLOCK_WRAPS_AT_S = 2.0
KNOCK_DEG = 3.0


@dataclass(frozen=True)
class Fault:
    """kind: lost, frozen, corrupt, black or knocked (a camera); silent (a transmitter, or all);
    overrun."""

    kind: str
    sensor: str
    start_s: float
    end_s: float

    def covers(self, time_s: float) -> bool:
        return self.start_s <= time_s < self.end_s


def full_rate_speed(walk: Walk) -> float:
    """The `--speed` at which it gives as many frame sets a second as the rig."""
    return FRAME_SETS_A_SECOND * float(np.median(np.diff(list(walk.set_times_s.values()))))


def to_and_fro(number: int, frame_sets: int) -> int:
    """Which of a walk's frame sets stands at this number in `full_rate_take`."""
    return frame_sets - 1 - abs(number % (2 * frame_sets - 2) - frame_sets + 1)


def full_rate_take(
    walk: Path,
    target: Path,
    seconds: float,
    faults: Sequence[Fault] = (),
    sets_a_second: int = FRAME_SETS_A_SECOND,
) -> Path:
    """The walk, to and fro, with 800 packets a second. The office's own pace is 5 sets a second.

    The card's clock wraps after two seconds, and its count soon after and then every 82 s.
    """
    (knocked := target / "knocked").mkdir(parents=True)
    frame_sets = list(Take(walk).frame_sets.values())
    places = [to_and_fro(n, len(frame_sets)) for n in range(round(seconds * sets_a_second))]
    spoilt = {
        "corrupt": (walk / frame_file("cam0", 0)).read_bytes()[:4000],
        "black": cv2.imencode(".jpg", np.zeros((480, 640), np.uint8))[1].tobytes(),
    }
    for name in (files[f.sensor] for f in faults if f.kind == "knocked" for files in frame_sets):
        (knocked / name).write_bytes(warped((walk / name).read_bytes(), (0, KNOCK_DEG, 0)))
    for number, place in enumerate(places):
        now = [fault for fault in faults if fault.covers((number + 1) / sets_a_second)]
        active = {fault.sensor: fault for fault in now if fault.kind != "knocked"}
        folders = {fault.sensor: knocked for fault in now if fault.kind == "knocked"}
        for camera in frame_sets[place]:
            file, fault = target / frame_file(camera, number), active.get(camera)
            if fault is None or fault.kind == "frozen":
                shown = places[int(fault.start_s * sets_a_second) - 2] if fault else place
                file.symlink_to((folders.get(camera, walk) / frame_sets[shown][camera]).resolve())
            elif fault.kind != "lost":
                file.write_bytes(spoilt[fault.kind])
    packets = read_log(walk / LOG_FILE)
    rows = [place * len(packets) // len(frame_sets) for place in places]
    of_radio = [fault for fault in faults if fault.kind in ("silent", "overrun")]
    with (target / LOG_FILE).open("wb") as log:
        log.writelines(_restamped(packets, rows, sets_a_second, of_radio))
    return target


def _restamped(
    walk: Packets, first_rows: Sequence[int], sets_a_second: int, faults: Sequence[Fault]
) -> Iterator[bytes]:
    count, near = 2**16 - 3 * PACKETS_A_SECOND, faults
    for n in range(len(first_rows) * PACKETS_A_SECOND // sets_a_second + 1):
        time_s = n / PACKETS_A_SECOND
        number, share = divmod(time_s * sets_a_second, 1)
        row = first_rows[min(int(number), len(first_rows) - 1)]
        row = (row + int(share * PACKETS_A_SECOND / sets_a_second)) % len(walk)
        if not n % PACKETS_A_SECOND:
            near = [f for f in faults if f.start_s < time_s + 1 and time_s < f.end_s]
        active = [fault for fault in near if fault.covers(time_s)]
        silent = [fault.sensor for fault in active if fault.kind == "silent"]
        if "all" in silent or walk.sender[row] in [_address(name) for name in silent]:
            continue
        count += 1
        if not any(fault.kind == "overrun" for fault in active):
            clock_us = round((time_s - CLOCK_WRAPS_AT_S) * 1e6) % 2**32
            head = struct.pack("<BIH", walk.records[row][0], clock_us, count % 2**16)
            yield walk.leads[row] + with_length(head + walk.records[row][len(head) :])


def _address(transmitter: str) -> int:
    return sender_number(f"02:00:00:00:00:0{transmitter[-1]}")


def long_log(source: Path, target: Path, size_bytes: int) -> Path:
    """One log, repeated."""
    data = source.read_bytes()
    with target.open("wb") as file:
        file.writelines(data for _ in range(size_bytes // len(data) + 1))
    return target


def enlarged_site(office: Path, target: Path, copies: int) -> Path:
    """Copies of the office side by side, with other colours and gains. Fit for time and memory."""
    site = Site.open(office)
    points = []
    for copy, take in product(range(copies), site.takes("reference")):
        shifted = {"id": f"{copy}-{take.point.id}", "x": take.point.x + 20 * copy}
        points.append(take.point.model_copy(update=shifted))
        (folder := target / "surveys" / "reference" / points[-1].id).mkdir(parents=True)
        (folder / LOG_FILE).write_bytes(_amplified(take.open().packets(), copy).to_log())
        for frame in take.path.glob("*.jpg"):
            (folder / frame.name).write_bytes(_altered(frame, copy))
    (target / "points.csv").write_text(points_text(points))
    shutil.copyfile(office / "site.toml", target / "site.toml")
    return target


def _amplified(packets: Packets, gain_db: int) -> Packets:
    heads = packets.head.copy()
    heads["agc_db"] += gain_db
    return packets.with_heads(heads)


def _altered(frame: Path, copy: int) -> bytes:
    """A tone curve that folds over, so that a copy's corners don't look like another's."""
    if not copy:
        return frame.read_bytes()
    levels = np.arange(256)[:, None] * (1 + 0.35 * copy) + 97 * copy + np.array([0, 20, 40])
    curve = 20 + 0.85 * np.abs(levels % 510 - 255)
    pixels = cv2.LUT(np.asarray(cv2.imread(str(frame))), curve.astype(np.uint8)[None])
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
