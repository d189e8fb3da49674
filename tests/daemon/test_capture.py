import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.bus.codec import BadMessage
from rigd.capture.grouping import FrameGrouper
from rigd.capture.sample import Sample
from rigd.capture.sampler import Pace, Sampler
from rigd.capture.source import Source, open_replay
from rigd.drivers.csi.reader import LogReader
from rigd.drivers.csi.records import CSI_HEAD
from rigd.drivers.replay import ReplayRig
from rigd.drivers.rig import Frame, Readings
from tests.helpers import DEMO_SITE, jpeg_of
from tools.sim.logs import log_bytes

CAMERAS = ["cam0", "cam1", "cam2", "cam3"]
PERIOD_S = 1 / 30
WALK = [path.read_bytes() for path in sorted((DEMO_SITE / "walk").glob("cam0_*.jpg"))]


def group(times_by_camera, delays_s=(0, 0, 0, 0)):
    """Feed frames in the order in which they would arrive."""
    arrivals = sorted(
        (time_s + delay_s, name, time_s)
        for name, times, delay_s in zip(CAMERAS, times_by_camera, delays_s, strict=True)
        for time_s in times
    )
    grouper = FrameGrouper(CAMERAS, PERIOD_S)
    return [
        found
        for arrived_s, name, time_s in arrivals
        for found in grouper.add([Frame(name, b"", time_s, time_s)], arrived_s)
    ]


def four(values):
    return st.lists(values, min_size=4, max_size=4)


@given(four(st.floats(0, 0.999)), four(st.floats(0, 0.012)))
def test_free_running_cameras_give_the_tightest_sets_at_full_rate(phases, delays_s):
    sets = group([(np.arange(60) + phase) * PERIOD_S for phase in phases], delays_s)
    tightest = 1 - np.diff([*sorted(phases), min(phases) + 1]).max()
    assert len(sets) >= 58
    assert all(len(found.frames) == 4 for found in sets)
    assert max(found.skew_s for found in sets[2:]) <= min(tightest + 0.031, 0.7501) * PERIOD_S


@given(four(st.floats(0.99, 1.01)), st.integers(0, 99))
def test_drifting_and_jittering_cameras_use_no_frame_twice(rates, seed):
    jitter = np.random.default_rng(seed).normal(0, 0.0003, (4, 300))
    sets = group(
        [np.arange(300) * PERIOD_S * rate + j for rate, j in zip(rates, jitter, strict=True)]
    )
    frames = [frame for found in sets for frame in found.frames]
    assert len(set(frames)) == len(frames)
    assert len(sets) >= 280
    assert np.percentile([found.skew_s for found in sets], 99) <= 0.77 * PERIOD_S


def test_a_camera_that_stops_is_left_out_and_taken_back():
    times = np.arange(90) * PERIOD_S
    sets = group([times, times + 0.004, times + 0.008, np.delete(times, np.s_[30:60]) + 0.012])
    sizes = [len(found.frames) for found in sets]
    assert (sizes[:30], set(sizes[32:55]), sizes[-28:]) == ([4] * 30, {3}, [4] * 28)


def test_a_camera_that_halves_its_rate_slows_the_sets_and_keeps_them_tight():
    times = np.arange(90) * PERIOD_S
    sets = group([times, times + 0.004, times + 0.008, times[::2] + 0.012])
    assert len(sets) >= 44
    assert max(found.skew_s for found in sets) < 0.013


def sample_through(jpeg_at, steps=60):
    """Samples of two cameras at 30 sets a second."""
    sampler = Sampler(Source(ReplayRig(None, [], ["a", "b"]), PERIOD_S), Pace(0.25, 0.1))
    samples = []
    for n in range(steps):
        jpegs = {"a": WALK[n % len(WALK)], "b": jpeg_at(n)}
        frames = [Frame(c, j, n * PERIOD_S, 0) for c, j in jpegs.items() if j]
        samples += sampler.add(Readings(n * PERIOD_S, frames=frames))
    return samples


def test_a_frozen_camera_is_left_out_at_once_then_named_then_taken_back():
    samples = sample_through(lambda n: WALK[10 if 10 <= n < 40 else n % len(WALK)])
    assert ["b" in sample.jpegs for sample in samples] == [True] * 11 + [False] * 29 + [True] * 20
    assert [samples[n].header.troubles for n in (12, 30, 41)] == [{}, {"b": "frozen"}, {}]


def test_a_clipped_blank_wall_is_not_frozen():
    wall = jpeg_of(np.full((480, 640), 255))
    assert all(len(s.jpegs) == 2 and not s.header.troubles for s in sample_through(lambda _: wall))


def test_a_backlog_of_old_packets_is_not_fresh():
    sampler = Sampler(Source(ReplayRig(None, [], []), PERIOD_S), Pace(0.25, 0.1))
    sampler.add(Readings(0.0))
    (sample,) = sampler.add(Readings(2.0, LogReader().feed(log_bytes(1600))))
    assert sample.packets.head["count"][[0, -1]].tolist() == pytest.approx([1400, 1599], abs=1)
    assert len(sampler.add(Readings(2.3))[0].packets) == 0


def test_a_gap_in_the_cards_count_is_an_overrun_and_a_wrap_is_not():
    sampler, reader = (
        Sampler(Source(ReplayRig(None, [], []), PERIOD_S), Pace(0.25, 0.1)),
        LogReader(),
    )
    sampler.add(Readings(0.0))
    (wrapped,) = sampler.add(Readings(0.1, reader.feed(log_bytes(20, first=65_530))))
    (gap,) = sampler.add(Readings(0.2, reader.feed(log_bytes(20, first=65_590))))
    assert (wrapped.header.overran, gap.header.overran, gap.header.overruns) == (False, True, 1)


def replayed_samples(path, **options):
    source = open_replay(path, 0, **options)
    sampler = Sampler(source, Pace(0.25, 0.1))
    return [s for readings in iter(source.rig.poll, None) for s in sampler.add(readings)]


def test_a_replay_gives_one_sample_for_each_frame_set_and_can_resume():
    samples = replayed_samples(DEMO_SITE / "walk")
    assert [sample.header.frame for sample in samples] == list(range(len(WALK)))
    assert [sample.jpegs["cam0"] for sample in samples] == WALK
    assert all(len(sample.packets) > 30 and sample.ages_s.max() <= 0.25 for sample in samples)
    resumed = replayed_samples(DEMO_SITE / "walk", after_s=samples[20].header.time_s)
    assert [sample.header.frame for sample in resumed] == list(range(21, len(WALK)))


@pytest.fixture(scope="module")
def message():
    return replayed_samples(DEMO_SITE / "surveys/between/102")[0].to_message()


def test_a_sample_crosses_the_bus_unchanged(message):
    assert Sample.from_message(message).to_message() == message


@given(st.integers(0, 3), st.binary(max_size=40), st.booleans())
def test_a_malformed_message_is_refused(message, part, junk, drop):
    broken = [*message[:part], *([] if drop else [junk]), *message[part + 1 :]]
    with pytest.raises(BadMessage):
        Sample.from_message(broken)


def test_a_message_whose_packet_names_a_fourth_antenna_is_refused(message):
    sample = Sample.from_message(message)
    record = bytearray(sample.packets.records[0])
    record[CSI_HEAD.fields["selection"][1]] = 0b11_01_00
    sample.packets.records[0] = bytes(record)
    with pytest.raises(BadMessage, match="antenna"):
        Sample.from_message(sample.to_message())
