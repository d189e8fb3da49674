"""`rigd doctor`, on machines that the tests make up."""

import json
import os
import re
import shutil
import tomllib
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from rigd.doctor.air import check_air
from rigd.doctor.cameras import check_cameras
from rigd.doctor.card import check_card
from rigd.doctor.examine import Machine, examine
from rigd.doctor.files import check_disk, check_model
from rigd.drivers import camera
from rigd.drivers.csi.card import FIRMWARE
from rigd.drivers.csi.netlink import NoPermission
from rigd.drivers.csi.streams import Pipe, open_path
from rigd.drivers.v4l2 import CameraRefused
from rigd.pipeline.model_store import StoredModel, read_model
from rigd.site.config import RadioConfig, SiteConfig, Transmitter
from rigd.site.site import Site
from tests.helpers import DEMO_SITE, jpeg_of, rigd
from tools.sim.devices import IW_INFO, Webcam, plug_in
from tools.sim.logs import log_bytes

SET_UP = "sudo rigd radio receiver --channel 36 --width HT20"
FOUR = tuple(Transmitter(name=f"tx{n}", address=f"02:00:00:00:00:0{n}") for n in (1, 2, 3, 4))


def amiss(findings):
    return {f.name: f"{f.status}: {f.detail} -> {f.remedy}" for f in findings if f.status != "ok"}


def jpeg(level):
    return jpeg_of(np.full((48, 64), level))


def wall(number):
    return jpeg(100 + number % 50)


@pytest.fixture(autouse=True)
def a_busy_machine_is_no_stalled_camera(monkeypatch):
    monkeypatch.setattr(camera, "_STALL_S", 60)


@pytest.fixture
def site(tmp_path):
    (folder := tmp_path / "site").mkdir()
    (folder / "site.toml").write_text('name = "lab"\n')
    (folder / "points.csv").write_text("id,x,y\n1,0,0\n2,1,0\n")
    return folder


def test_a_blocked_card_is_the_one_fault(system):
    system.write("sys/class/net/wlan0/phy80211/rfkill1/hard", "1\n")
    system.write("sys/class/net/wlan0/flags", "0x1002\n")
    assert list(amiss(check_card(system.card, RadioConfig()))) == ["rfkill"]


@pytest.mark.parametrize(("flags", "warned"), [("sse4_2 avx2_no", True), ("sse4_2 avx", False)])
def test_a_processor_that_cant_train_is_named(system, site, flags, warned):
    system.write("proc/cpuinfo", f"processor\t: 0\nflags\t\t: fpu {flags}\n")
    report = examine(site, site / "model", False, "none", Machine(system.card))
    assert ("AVX" in amiss(report.findings).get("processor", "")) == warned


def test_a_sound_card_passes(system):
    findings = list(check_card(system.card, RadioConfig(channel=36)))
    assert [f.name for f in findings] == ["card", "driver", "firmware", "monitor mode", "channel"]
    assert not amiss(findings)


@pytest.mark.parametrize(
    ("file", "text", "check", "remedy"),
    [
        ("proc/net/connector", "Name ID\n", "driver", SET_UP),
        ("sys/module/iwlwifi/parameters/connector_log", "1\n", "driver", SET_UP),
        (f"lib/firmware/{FIRMWARE}", "a stock", "firmware", "sudo ln -sf"),
        ("lib/firmware/iwlwifi-5000-5.ucode", "stock", "firmware", "sudo dpkg-divert"),
        ("sys/class/net/wlan0/type", "1\n", "monitor mode", SET_UP),
        ("sys/class/net/wlan0/flags", "0x1002\n", "monitor mode", SET_UP),
    ],
)
def test_each_fault_of_the_card_is_found_alone_with_its_remedy(system, file, text, check, remedy):
    system.write(file, text)
    found = amiss(check_card(system.card, RadioConfig(channel=36)))
    assert list(found) == [check]
    assert found[check].startswith("failed") and remedy in found[check]


def test_a_wrong_channel_a_stock_driver_and_no_card(system):
    check = partial(check_card, system.card, RadioConfig(channel=36))
    system.info = IW_INFO.format(1, "20 MHz (no HT)", 5180)
    assert amiss(check()) == {"channel": f"failed: 1 NOHT, but site.toml says 36 HT20 -> {SET_UP}"}
    system.load_driver(None)
    system.patched = False
    assert "build it" in amiss(check())["driver"]
    shutil.rmtree(system.root / "sys/bus")
    assert list(amiss(check())) == ["card"]


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (lambda: log_bytes(80), {}),
        (lambda: log_bytes(60, senders=3), {"tx4": "failed: silent.*--number 4 --channel N"}),
        (lambda: log_bytes(100, senders=5), {"02:00:00:00:00:05": "warning: 200 packets/s"}),
        (lambda: log_bytes(39), {"tx4": "warning: 90 packets/s"}),
        (lambda: log_bytes(80) + log_bytes(20, 1, first=80), {"tx1": "warning.*same --number"}),
        (lambda: log_bytes(80, senders=0), {"csi": "failed.*connector_log=0x5"}),
        (lambda: log_bytes(80, rate=0x901), {"csi": "failed.*40 MHz"}),
        (lambda: log_bytes(80, rssi=(40, 12, 38)), {"csi": "warning: antenna B"}),
        (lambda: b"", {"csi": "failed: standard input ended"}),
    ],
)
def test_what_is_heard_in_a_tenth_of_a_second(tmp_path, log, expected):
    (path := tmp_path / "log").write_bytes(log())
    with path.open("rb") as file:
        config = SiteConfig(name="x", transmitters=FOUR)
        found = amiss(check_air(partial(Pipe, file.fileno()), config, 0.1))
    assert found.keys() == expected.keys()
    assert all(re.match(pattern, found[name]) for name, pattern in expected.items()), found


def test_a_source_that_cant_be_listened_to(tmp_path):
    def refuse():
        raise NoPermission

    config = SiteConfig(name="x")
    assert "rigd-card" in amiss(check_air(refuse, config, 0))["permission"]
    fifo = partial(open_path, tmp_path / "fifo")
    assert "No such file" in amiss(check_air(fifo, config, 0))["csi"]
    os.mkfifo(tmp_path / "fifo")
    with closing(fifo()):
        assert amiss(check_air(fifo, config, 0))["csi"].startswith("warning: not checked")


def test_each_camera_is_judged_whatever_the_others_do(tmp_path):
    webcams = {
        "wall": Webcam(wall, fps=10),
        "black": Webcam(lambda number: jpeg(number % 3)),
        "cut": Webcam(lambda number: wall(number)[:-9]),
        "frozen": Webcam(lambda number: wall(0)),
        "slow": Webcam(wall),
        "gone": Webcam(),
        "picky": Webcam(),
    }
    settings, open_stream = plug_in(tmp_path, **webcams)
    webcams["slow"].fps, webcams["wall"].fps, webcams["gone"].state = 10, 50, "off"
    webcams["picky"].refusal = CameraRefused("refuses MJPG", "choose another mode")
    found = amiss(check_cameras(settings, open_stream, 1.5))
    causes = {
        "black": "failed: its frames are black -> uncover",
        "cut": "failed: its frames are truncated",
        "frozen": "failed: frozen",
        "slow": "frames/s, not 50",
        "gone": "unplugged",
        "picky": "refuses MJPG -> choose another mode",
    }
    assert found.keys() == causes.keys()
    assert all(cause in found[name] for name, cause in causes.items()), found


@pytest.mark.parametrize(("free", "status"), [(9e5, "failed"), (1.5e6, "warning"), (3e6, "ok")])
def test_the_disk_must_hold_the_survey(site, monkeypatch, free, status):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=free))
    assert check_disk(Site.open(site)).status == status


def test_ports_are_listed_as_lines_for_the_site(site, system, tmp_path):
    (ports := tmp_path / "by-path").mkdir()
    for number in "01":
        (ports / f"usb-0:{number}-video-index0").symlink_to(f"video{number}")
    with (site / "site.toml").open("a") as config:
        config.write(f'[[cameras]]\nname = "front"\nyaw_deg = 0\ndevice = "{ports}/video1"\n')
    machine = Machine(system.card, ports, lambda device, mode: Webcam(wall), 0.1)
    report = examine(site, site / "model", False, "none", machine)
    assert [port["camera"] for port in report.as_json()["ports"]] == [None, "front"]
    assert tomllib.loads(report.as_text().splitlines()[-2]) == {
        "device": f"{ports}/usb-0:0-video-index0"
    }
    assert not report.failed


def test_without_a_site_the_card_is_still_checked(system, tmp_path):
    system.load_driver(None)
    report = examine(tmp_path, tmp_path / "model", False, None, Machine(system.card, tmp_path))
    assert report.failed == ["site", "driver"]


def test_the_exit_code_says_whether_something_must_be_mended(site):
    doctor = partial(rigd, "doctor", "--site", site, "--csi", "none")
    assert "warning  model" in doctor().stdout
    (site / "model").mkdir()
    done = doctor("--json", code=1)
    report = json.loads(done.stdout)
    assert not report["ok"] and "to be mended: model" in done.stderr
    assert [c["remedy"] for c in report["checks"] if c["status"] == "failed"] == ["rigd train"]


def test_a_rig_without_sensors_and_a_missing_floor_plan_are_named(site, system, tmp_path):
    with (site / "site.toml").open("a") as config:
        config.write('[floor_plan]\nimage = "plan.png"\nextent = [0, 0, 9, 9]\n')
    report = examine(site, site / "model", False, "none", Machine(system.card, tmp_path))
    assert list(amiss(report.findings)) == ["sensors", "floor plan", "model"]
    assert report.failed == ["floor plan"]


def test_a_model_must_fit_the_rig(demo_model, site):
    assert check_model(demo_model, True, Site.open(DEMO_SITE)).status == "ok"
    manifest = read_model(demo_model).manifest
    trained = manifest.site.model_copy(update={"radio": RadioConfig(channel=36)})
    model = StoredModel(manifest.model_copy(update={"site": trained, "sha256": {}}), {})
    (site / "manifest.json").write_bytes(model.with_manifest()["manifest.json"])
    (site / "site.toml").write_text('name = "lab"\n[radio]\nchannel = 6\n')
    finding = check_model(site, True, Site.open(site))
    assert finding.status == "warning"
    assert re.search("cam3 removed; .* channel 36, not 6", finding.detail)
