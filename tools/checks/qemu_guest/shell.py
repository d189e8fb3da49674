"""Commands and waiting, in the guest."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path


def sh(command: str, code: int = 0) -> str:
    """What a command that ends with `code` prints."""
    done = subprocess.run(
        command,
        shell=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=400,
    )
    assert done.returncode == code, f"`{command}` gave {done.returncode}: {done.stdout}"
    return done.stdout.strip()


def seconds_until(condition: Callable[[], object], timeout_s: float = 120) -> float:
    started_s = time.monotonic()
    while not condition():
        assert time.monotonic() - started_s < timeout_s, "timed out"
        time.sleep(0.02)
    return time.monotonic() - started_s


def shown(unit: str, setting: str) -> str:
    return sh(f"systemctl show --value -p {setting} {unit}")


def rights(unit: str) -> tuple[str, int]:
    """The user and the effective capabilities of a unit's main process."""
    pid = shown(unit, "MainPID")
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return sh(f"ps -o user= -p {pid}"), int(status["CapEff"], 16)
