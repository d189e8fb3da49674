"""`rigd install receiver`, a surveyor's take, and the service in its sandbox."""

import json
import re
import shlex
import shutil
import time
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from rigd.drivers.csi.card import FIRMWARE
from tools.checks.qemu_guest.shell import rights, seconds_until, sh, shown
from tools.checks.qemu_guest.virtual import (
    MJPG_CAMERAS,
    MJPG_FPS,
    OFFICE_SLICE,
    mjpg_cameras,
    transmitters,
)

SITE = Path("""/home/surveyor/lab; $HOME 100% "é" \\x""")
MODEL = Path("/opt/check/model")
QUOTED = shlex.quote(str(SITE))
INSTALL = f"rigd install receiver --site {QUOTED} --http 127.0.0.1:8080"
_CAP_NET_ADMIN = 12


def check() -> None:
    _make_surveyor_and_site()
    print(message := sh(INSTALL, code=1))
    assert "can't read it" in message
    sh("chmod o+x /home/surveyor")
    print(sh(INSTALL))
    assert not sh("systemd-analyze verify /etc/systemd/system/rigd*.service")
    sh("usermod -aG video,rigd surveyor")
    with mjpg_cameras(), transmitters():
        _survey()
        if MODEL.exists():
            _serve()


def _as_surveyor(command: str, code: int = 0) -> str:
    return sh(f"runuser -l surveyor -c {shlex.quote(f'cd {QUOTED}; {command}')}", code)


def _make_surveyor_and_site() -> None:
    sh("useradd -m surveyor; chmod 750 /home/surveyor; ln -s /opt/rigd/bin/rigd /usr/local/bin")
    Path("/etc/sudoers.d/surveyor").write_text("Defaults !fqdn\nsurveyor ALL=NOPASSWD: ALL\n")
    sh(f"echo 127.0.0.1 localhost $(hostname) > /etc/hosts; mkdir {QUOTED}")
    shutil.copy(OFFICE_SLICE / "points.csv", SITE)
    config = re.sub(
        r'name = "cam(\d)"\n',
        lambda camera: f'{camera[0]}device = "{MJPG_CAMERAS[int(camera[1])]}"\nfps = {MJPG_FPS}\n',
        (OFFICE_SLICE / "site.toml").read_text(),
    )
    (SITE / "site.toml").write_text(config + "\n[radio]\nchannel = 6\n")
    sh("chown -R surveyor: /home/surveyor")
    # There is no real firmware here, but `rigd doctor` listens only if there seems to be.
    sh(f"mkdir -p /lib/firmware; cd /lib/firmware; touch {FIRMWARE} {FIRMWARE}.sigcomm2010")


def _survey() -> None:
    point = min(OFFICE_SLICE.glob("surveys/reference/*")).name
    collect = f"collect --point {point} --packets 400 --frames 4"
    print(message := _as_surveyor(f"rigd {collect}", code=1))
    assert "rigd-card" in message
    print(_as_surveyor("rigd-card doctor"))
    print(_as_surveyor(f"rigd-card {collect}"))
    (log,) = SITE.glob("surveys/*/*/csi.dat")
    assert log.owner() == "surveyor" and len(list(log.parent.glob("*.jpg"))) == 16


def _fix() -> dict[str, Any]:
    time.sleep(1)
    try:
        with urlopen("http://127.0.0.1:8080/api/fix", timeout=20) as answer:
            return dict(json.load(answer))
    except OSError:
        return {"sensors": []}


def _serve() -> None:
    shutil.copytree(MODEL, SITE / "model")
    sh("systemctl start rigd")
    assert rights("rigd") == ("rigd", 1 << _CAP_NET_ADMIN)
    pid, seen = shown("rigd", "MainPID"), set()

    def uses_all_sensors() -> bool:
        seen.update((fix := _fix())["sensors"])
        print(fix)
        return len(seen) == 5

    seconds_until(uses_all_sensors, 30)
    print("watch:", _as_surveyor("timeout 100 rigd watch --json | head -1"))
    print(message := _as_surveyor("rigd-card collect --point 1 --survey again", code=1))
    assert "user rigd" in message
    sh("systemctl reload rigd; sleep 35")  # longer than the watchdog waits
    assert (shown("rigd", "MainPID"), shown("rigd", "SubState")) == (pid, "running")
    sh("systemctl stop rigd")
    assert shown("rigd", "Result") == "success"
    print(sh("journalctl --no-pager -o cat -n 30 -u rigd; systemd-analyze security rigd | tail -1"))
