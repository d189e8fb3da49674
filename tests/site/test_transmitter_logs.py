"""One log for each transmitter, named by the manifest's column `transmitter`."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigd.drivers.csi.interleave import interleave
from rigd.drivers.csi.reader import LogReader
from rigd.errors import InputError
from rigd.site.config import Transmitter
from rigd.site.importing.importer import import_manifest
from rigd.site.radio import RadioSetup
from rigd.site.site import Site
from tests.helpers import contents, json_lines, rigd
from tools.sim.logs import log_bytes


def anonymous(count, first=0, interval_us=1250):
    return LogReader().feed(log_bytes(count, senders=0, first=first, interval_us=interval_us))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(2, 120), st.integers(0, 3 * 10**6)), min_size=1, max_size=4))
def test_every_live_window_of_a_merged_log_holds_every_transmitter(shapes):
    logs = {n: anonymous(count, 40_000 * n, step_us) for n, (count, step_us) in enumerate(shapes)}
    merged = LogReader().feed(interleave(logs).to_log())
    times_s = merged.steps_s().cumsum()
    assert not merged.has_gap()
    for sender, packets in logs.items():
        own = merged.sender == sender
        assert np.array_equal(merged[own].csi(), packets.csi())
        assert np.diff([0, *times_s[own], times_s[-1]]).max() < 0.25


def test_a_sample_of_a_long_take_holds_a_rare_transmitter():
    merged = interleave({1: anonymous(100)[np.arange(40_000) % 100], 2: anonymous(3)})
    transmitters = [Transmitter(name=f"t{n}", address=f"00:00:00:00:00:0{n}") for n in (1, 2)]
    radio = RadioSetup(transmitters=transmitters, width_mhz=20, interval_s=0.01).radio(merged)
    assert np.bincount(radio.transmitter).tolist() == [2000, 3]


@pytest.fixture
def run_import(tmp_path):
    for n, name in enumerate("abcdef"):
        (tmp_path / name).write_bytes(log_bytes(20 + 100 * (n % 2), senders=0, first=1000 * n))
    (tmp_path / "mixed").write_bytes(log_bytes(40))

    def run(*rows, site="site"):
        (tmp_path / "m.csv").write_text("\n".join(["file,point,x,y,transmitter", *rows]))
        import_manifest(tmp_path / "m.csv", tmp_path / site, lambda items, _: items)
        return Site.open(tmp_path / site)

    return run


def test_the_rows_order_does_not_matter_and_a_later_import_may_add_a_transmitter(run_import):
    rows = "a,A,0,0,ap1", "b,A,0,0,ap2"
    one, other = run_import(*rows, site="one/s"), run_import(*rows[::-1], site="other/s")
    assert contents(one.path) == contents(other.path)
    assert "weak:" not in rigd("status", "--site", one.path).stdout
    site = run_import(*rows, "c,B,1,0,AP2", "d,B,1,0,AA-BB-CC-00-00-01", site="one/s")
    assert [t.name for t in site.config.transmitters] == ["ap1", "ap2", "AA-BB-CC-00-00-01"]
    assert site.config.transmitters[2].address == "aa:bb:cc:00:00:01"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["c,B,1,0", "d,B,1,0"], "add a column 'transmitter'"),
        (["c,B,1,0,ap1", "d,B,1,0"], "fill in its 'transmitter'"),
        (["c,B,1,0"], "whose log is it"),
        (["c,B,1,0,ap1", "d,B,1,0,AP1"], "two logs of"),
        (["c,B,1,0,ap1", "c,B,1,0,ap2"], "same recording"),
        (["a,B,1,0,ap2"], "same recording as .*reference/A"),
        (["mixed,B,1,0,ap1"], "its packets are from 02:00"),
    ],
)
def test_a_log_whose_transmitter_is_in_doubt_is_refused(run_import, rows, cause):
    run_import("a,A,0,0,ap1", "b,A,0,0,ap2")
    with pytest.raises(InputError, match=cause):
        run_import(*rows)


def test_real_logs_of_three_transmitters_train_locate_and_replay(shared_data, tmp_path):
    rigd("import", shared_data / "wsr/manifest.csv", "--site", tmp_path)
    rigd("train", cwd=tmp_path)
    figures = json.loads(rigd("evaluate", "--json", cwd=tmp_path).stdout)["methods"]["auto"]
    assert figures["overall"]["right_mark"] >= 0.9 and figures["overall"]["mean_m"] <= 0.08
    take = "surveys/take4/L1"
    assert json.loads(rigd("locate", take, "--json", cwd=tmp_path).stdout)["point"] == "L1"
    fixes = json_lines(rigd("serve", "--replay", take, "--speed", 0, "--json", cwd=tmp_path).stdout)
    assert len(fixes) > 20 and fixes[-1]["point"] == "L1"
    assert not any("silent" in warning for fix in fixes for warning in fix["warnings"])
