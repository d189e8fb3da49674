"""`rigd install`, under a scratch root, checked by systemd's own parser."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from rigd.service.receiver import receiver_plan
from tests.helpers import RIGD, rigd

SHIPPED = Path(__file__).parents[2] / "systemd"
AWKWARD = """lab; $HOME ${USER} %h 100% "a" 'b' é \\"""
# Each is in systemd 237; the newest are LockPersonality= and CacheDirectory=, of 235.
OLD_SETTINGS = """
    After AmbientCapabilities CacheDirectory CapabilityBoundingSet ConditionPathIsDirectory
    Description DeviceAllow DevicePolicy Environment EnvironmentFile ExecReload ExecStart Group
    KillMode LimitCORE LockPersonality Nice NoNewPrivileges PrivateDevices PrivateTmp
    ProtectControlGroups ProtectHome ProtectKernelModules ProtectKernelTunables ProtectSystem
    ReadWritePaths RemoveIPC Restart RestartSec RestrictAddressFamilies RestrictNamespaces
    RestrictRealtime RuntimeDirectory RuntimeDirectoryMode StartLimitIntervalSec SupplementaryGroups
    SystemCallArchitectures SystemCallErrorNumber SystemCallFilter TimeoutStartSec TimeoutStopSec
    Type UMask User WantedBy Wants WatchdogSec
"""


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


def make_site(folder, radio="channel = 36"):
    folder.mkdir()
    (folder / "site.toml").write_text(f'name = "lab"\n[radio]\n{radio}\n')
    (folder / "points.csv").write_text("id,x,y\n1,0,0\n")
    return folder


def install_receiver(root, site, *options, code=0):
    return rigd("install", "receiver", "--root", root, "--site", site, *options, code=code)


def install_transmitter(root):
    rigd("install", "transmitter", "--root", root, "--number", 3, "--channel", 40)


def units(root, folder="."):
    return sorted((root / "etc/systemd/system" / folder).glob("*.service"))


def verify(root, level="warning"):
    """What systemd says of the units. At the level "debug" that is also how it reads them."""
    if not shutil.which("systemd-analyze"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("systemd is not installed")
    done = subprocess.run(
        ["systemd-analyze", "verify", *units(root)],
        env=os.environ | {"SYSTEMD_LOG_LEVEL": level},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    # Remarks on the machine's own units are not ours.
    return done.stdout + "".join(line for line in done.stderr.splitlines() if "rigd" in line)


def test_the_units_of_each_role_are_valid_and_replace_the_others(root, tmp_path):
    install_receiver(root, make_site(tmp_path / "site") / ".." / "site")
    receiver = ["rigd-receiver-radio.service", "rigd.service"]
    assert [unit.name for unit in units(root)] == receiver
    assert [link.resolve() for link in units(root, "multi-user.target.wants")] == units(root)
    assert not verify(root)
    install_transmitter(root)
    transmit, radio = units(root)
    assert [link.resolve() for link in units(root, "multi-user.target.wants")] == [transmit]
    assert f"ExecStart={Path(RIGD).resolve()} transmit --number=3\n" in transmit.read_text()
    assert "radio transmitter --channel=40 --width=HT20\n" in radio.read_text()
    assert not verify(root)


def test_the_units_use_only_what_systemd_237_knows():
    text = "".join(unit.read_text() for unit in SHIPPED.glob("*.service"))
    assert set(re.findall(r"^(\w+)=", text, re.M)) == set(OLD_SETTINGS.split())
    assert not re.search(r"^[^#].*@system-service", text, re.M)


def test_a_users_path_reaches_systemd_as_text(root, tmp_path):
    site = make_site(tmp_path / AWKWARD)
    install_receiver(root, site, "--model", site, "--http", "[::1]:8080")
    assert not verify(root)
    parsed = verify(root, "debug")
    assert f"ConditionPathIsDirectory: {site} " in parsed
    (command,) = re.findall(r"Command Line: (.* serve .*)", parsed)
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {command}"], text=True)
    # A dollar stays doubled until systemd starts the command.
    assert words.replace("$$", "$").splitlines()[1:] == [
        *("serve", "--quiet", f"--site={site}", f"--model={site}", "--http=[::1]:8080")
    ]


def test_the_service_may_write_where_it_records_and_nowhere_else(root, tmp_path):
    site, folder = make_site(tmp_path / "site"), tmp_path / AWKWARD
    install_receiver(root, site)
    assert "ReadWritePaths:" not in verify(root, "debug")
    install_receiver(root, site, "--record", folder, "--record-mb", 500)
    parsed = verify(root, "debug")
    assert f"ReadWritePaths: {folder}\n" in parsed
    assert "--record-mb=500" in parsed and "--record=" in parsed and not verify(root)


def test_secrets_are_for_root_and_outlast_another_installation(root, tmp_path):
    install_receiver(root, site := make_site(tmp_path / "site"))
    (secrets := root / "etc/rigd/secrets.env").write_text("RIGD_HTTP_TOKEN=mine\n")
    install_receiver(root, site)
    assert (secrets.read_text(), secrets.stat().st_mode & 0o777) == (
        "RIGD_HTTP_TOKEN=mine\n",
        0o600,
    )


def test_a_service_that_reads_a_fifo_leaves_the_card_alone(root, tmp_path):
    install_receiver(root, make_site(tmp_path / "site", 'source = "csi.fifo"'), "--http")
    (unit,) = units(root)
    assert " --http=127.0.0.1:8765\n" in unit.read_text()
    assert not re.search(r"^(Wants=.|.*CAP_)", unit.read_text(), re.M)
    assert not verify(root)


@pytest.mark.parametrize(
    ("name", "radio", "options", "cause"),
    [
        ("site", "", [], "channel is not given"),
        ("site", "channel = 36", ["--csi", "-"], "no standard input"),
        ("site", "channel = 36", ["--mqtt", "mqtt://me:hunter2@broker"], "secrets.env"),
        ("site", "channel = 36", ["--mqtt", "mqtt://broker?password=hunter2"], "secrets.env"),
        ("site", "channel = 36", ["--mqtt", "mqtt://me:hunter2"], "not mqtt://HOST"),
        ("site", "channel = 36", ["--http", "localhost"], "not HOST:PORT"),
        ("site", "channel = 36", ["--keys", "."], "--keys needs --publish"),
        ("site", "channel = 36", ["--record-mb", "50"], "--record-mb needs --record"),
        ("site\nUser=root", "channel = 36", [], "control character"),
    ],
)
def test_a_refused_installation_writes_nothing(root, tmp_path, name, radio, options, cause):
    done = install_receiver(root, make_site(tmp_path / name, radio), *options, code=1)
    assert cause in done.stderr and "hunter2" not in done.stderr
    assert not root.exists()


def test_all_that_serve_opens_is_checked_for_the_services_user(tmp_path):
    plan = '[floor_plan]\nimage = "plan.png"\nextent = [0, 0, 1, 1]'
    site = make_site(tmp_path / "site", f'source = "log"\n{plan}')
    reads = receiver_plan(site, site / "model", None, None, {"http": "80", "mqtt": None}).reads
    assert {path.name for path in reads} == {"site.toml", "points.csv", "plan.png", "model", "log"}


def test_the_trolleys_and_ros_options_reach_the_unit(root, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "7")
    options = ["--base", "-0.3,0", "--rig-name", "cart", "--ros", "--ros-namespace", "/cart"]
    install_receiver(root, make_site(tmp_path / "site"), *options)
    words = (root / "etc/systemd/system/rigd.service").read_text().replace('"', "").split()
    due = "--base=-0.3,0 --rig-name=cart --ros --ros-namespace=cart --ros-domain=7"
    assert set(due.split()) <= set(words)


def test_a_transmitter_needs_no_numpy(root, tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit('Illegal instruction')")
    old = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    rigd("install", "transmitter", "--root", root, "--number", 3, "--channel", 6, **old)
    done = rigd("transmit", "--number", 3, "--interface", "absent", code=1, **old)
    assert "no such interface" in done.stderr
