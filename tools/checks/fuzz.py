"""Fuzz one of rigd's parsers with atheris: python -m tools.checks.fuzz TARGET [libFuzzer options]

For example: python -m tools.checks.fuzz table -max_total_time=60
A parser may refuse its input; any other exception is a finding.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris
import numpy as np
import structlog

with atheris.instrument_imports(include=["rigd"]):
    from rigd.bus.codec import BadMessage
    from rigd.capture.sample import Sample
    from rigd.capture.sampler import Pace, Sampler
    from rigd.capture.source import open_replay
    from rigd.commands.demo import DEMO_SITE
    from rigd.drivers.csi.packets import Packets
    from rigd.drivers.csi.reader import LogReader
    from rigd.drivers.csi.records import find_sound_record
    from rigd.drivers.jpeg import Picture
    from rigd.errors import EXPECTED_FAILURES
    from rigd.evaluation.predictions import read_guests
    from rigd.models.observation import Camera
    from rigd.models.vision.geometry.rig import Rig
    from rigd.pipeline.recipes import read_recipe
    from rigd.pipeline.rig_file import RigFile, cameras_of, read_rig_file
    from rigd.recorder.archive import FIXES_FILE
    from rigd.recorder.fixes import own_fixes
    from rigd.site.config import read_config
    from rigd.site.importing.manifest import read_manifest
    from rigd.site.points import read_points
    from rigd.site.take_info import INFO_FILE, TakeInfo, read_info, with_info
    from rigd.site.truth import read_truth
    from rigd.site.walk import Walk

TAKE = DEMO_SITE / "surveys" / "later" / "5"
SHORT_LOG = (TAKE / "csi.dat").read_bytes()[:1000]
PART_SEPARATOR = b"<part>"
scratch = tempfile.TemporaryDirectory(dir="/dev/shm")


def as_file(data: bytes, name: str = "input") -> Path:
    (path := Path(scratch.name, name)).write_bytes(data)
    return path


def fuzz_log(data: bytes) -> None:
    results = []
    for cut in (0, sum(data[-2:]) * len(data) // 510):
        reader = LogReader()
        packets = Packets.join([reader.feed(data[:cut]), reader.feed(data[cut:]), reader.finish()])
        results.append((packets.to_log(), reader.skipped))
    (whole, skipped), (split, split_skipped) = results
    # What precedes a first record of the other byte order is counted by when that arrives.
    _, is_big_endian = find_sound_record(data, 0) or (0, True)
    assert whole == split and (skipped == split_skipped or not is_big_endian)
    assert np.isfinite(packets.csi()).all()
    assert np.array_equal(LogReader().feed(packets.to_log()).sender, packets.sender)


def fuzz_jpeg(data: bytes) -> None:
    picture = Picture(data)
    assert picture.grey(10**6).shape[::-1] == picture.size


def fuzz_walk(table: str, data: bytes) -> None:
    """One of a walk's tables, beside a short log and two frame sets."""
    (folder := Path(scratch.name, table)).mkdir(exist_ok=True)
    for name in ("a_0.jpg", "b_0.jpg", "a_1.jpg"):
        (folder / name).touch()
    (folder / "csi.dat").write_bytes(SHORT_LOG)
    (folder / table).write_bytes(data)
    walk = Walk(folder)
    times_s = [*walk.set_times_s.values()]
    assert np.isfinite(times_s).all() and times_s == sorted(times_s)
    for _, packets_s in walk.timed_packets():
        assert np.isfinite(packets_s).all() and (np.diff(packets_s) >= 0).all()
    assert all(stop.point == "1" for stop in walk.stops({"1"}))
    read_truth(walk)


def fuzz_rig(data: bytes) -> None:
    file = read_rig_file(as_file(data))
    assert read_rig_file(as_file(file.text().encode())).cameras == file.cameras


def a_rig() -> bytes:
    cameras = cameras_of(Rig.nominal([Camera("a", 0, 70)], [(640, 480)]), ("a",))
    file = RigFile(name="cart", site="s", model="m", created="", doubt_m=0.01, cameras=cameras)
    return file.text().encode()


def fuzz_predictions(data: bytes) -> None:
    asked = [("later", "1"), ("later", "2"), ("walks/errand", "1")]
    for guest in read_guests([as_file(data)], asked, [("reference", "1")]):
        assert np.isfinite([e.xy for e in guest.estimates.values() if e.xy]).all()


def fuzz_fixes(data: bytes) -> None:
    for fix in own_fixes(Walk(as_file(data, FIXES_FILE).parent)):
        fix.describe()


def fuzz_message(data: bytes) -> None:
    Sample.from_message(data.split(PART_SEPARATOR)).packets.csi()


def a_sample() -> bytes:
    source = open_replay(TAKE / "csi.dat", 0)
    sampler = Sampler(source, Pace(0.003, 0.02))
    samples = (s for readings in iter(source.rig.poll, None) for s in sampler.add(readings))
    return PART_SEPARATOR.join(next(samples).to_message())


# Each with a sound input to start from.
TARGETS: dict[str, tuple[Callable[[bytes], object], Callable[[], bytes]]] = {
    "log": (fuzz_log, lambda: SHORT_LOG),
    "jpeg": (fuzz_jpeg, (TAKE / "cam2_000.jpg").read_bytes),
    "config": (lambda data: read_config(as_file(data)), (DEMO_SITE / "site.toml").read_bytes),
    "table": (lambda data: read_points(as_file(data)), (DEMO_SITE / "points.csv").read_bytes),
    "manifest": (
        lambda data: read_manifest(as_file(data), {}),
        lambda: b"file;point;x;y;survey;role;camera\ninput;1;0,5;2;a;test;\ninput;2;1;1;;test;c\n",
    ),
    "take": (
        lambda data: read_info(as_file(data, INFO_FILE).parent),
        lambda: with_info({"csi.dat": b""}, TakeInfo(role="test"))[INFO_FILE],
    ),
    "times": (
        partial(fuzz_walk, "times.csv"),
        lambda: b"file,time_s\na_0.jpg,0.1000\nb_0.jpg,0.1100\na_1.jpg,0.3000\n",
    ),
    "clock": (partial(fuzz_walk, "clock.csv"), lambda: b"packet,time_s\n0,0.5\n2,70\n"),
    "stops": (partial(fuzz_walk, "stops.csv"), lambda: b"time_s;point\n0,5;1\n1;2\n"),
    "truth": (partial(fuzz_walk, "truth.csv"), lambda: b"frame,t,x,y,heading_deg\n0,.1,1,2,90\n"),
    "rig": (fuzz_rig, a_rig),
    "recipe": (
        lambda data: read_recipe(str(as_file(data))),
        lambda: b'base = "paper"\nseed = 1\n[inputs]\ncameras = ["a"]\n[lc_dnn]\nechoes = false\n',
    ),
    "predictions": (fuzz_predictions, lambda: b"take,x,y,method\nlater/1,1,2,a\n2,nan,,a\n"),
    "fixes": (fuzz_fixes, lambda: b'{"time":1,"status":"fine","x":1,"y":2,"velocity":[0,1]}\n'),
    "message": (fuzz_message, a_sample),
}


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    parse, seed = TARGETS[sys.argv[1]]
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    (corpus := Path(scratch.name, "corpus")).mkdir()
    (corpus / "seed").write_bytes(seed())

    def attempt(data: bytes) -> None:
        with suppress(BadMessage, *EXPECTED_FAILURES):
            parse(data)

    atheris.Setup([sys.argv[0], *sys.argv[2:], str(corpus)], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
