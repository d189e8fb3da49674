"""Faults during `serve` at full rate: python -m tools.checks.fault_table OFFICE MODEL

Sensor faults are part of the recording; the others are done to the running daemon.
"""

import signal
import tempfile
import time
from pathlib import Path
from typing import Any

import click

from rigd import Subscription
from rigd.system.terminal import aligned
from tools.processes import FOLDER, Daemon, serving
from tools.sim.recordings import CLOCK_WRAPS_AT_S, FRAME_SETS_A_SECOND, Fault, full_rate_take

EVERY_S, LASTS_S = 5.0, 2.0
SENSOR_FAULTS = [
    *((kind, f"cam{n}") for kind in ("lost", "frozen", "corrupt") for n in range(4)),
    *(("black", "cam0"), ("silent", "tx2"), ("silent", "all"), ("overrun", "csi")),
]
Fixes = list[tuple[float, dict[str, Any]]]


def sensor_faults(from_s: float, seconds: float) -> list[Fault]:
    """One after another, for as long as there is time."""
    faults = []
    for n in range(int(seconds / EVERY_S)):
        kind, sensor = SENSOR_FAULTS[n % len(SENSOR_FAULTS)]
        start_s = from_s + n * EVERY_S
        faults.append(
            Fault(kind, sensor, start_s, start_s + (0.1 if kind == "overrun" else LASTS_S))
        )
    return faults


def is_normal(fix: dict[str, Any]) -> bool:
    ailing = any(w.startswith(("cam", "tx", "buffer", "capture", "infer")) for w in fix["warnings"])
    return fix["status"] == "fine" and not ailing


def row(name: str, words: str, fixes: Fixes, start_s: float, end_s: float) -> list[str]:
    """When the fixes first said `words`, and when they were normal again."""
    flagged = [t for t, f in fixes if 0 <= t - start_s < EVERY_S and words in str(f["warnings"])]
    after_s = max([end_s, *flagged])
    normal = next((t for t, fix in fixes if t >= after_s and is_normal(fix)), None)
    return [
        name,
        f"{flagged[0] - start_s:.2f}" if flagged else "never",
        "never" if normal is None else f"{normal - end_s:.2f}",
    ]


def undisturbed_row(name: str, fixes: Fixes, start_s: float, end_s: float) -> list[str]:
    during = [fix for t, fix in fixes if start_s <= t < end_s]
    return [name, "no fault", f"{sum(map(is_normal, during))} of {len(during)} fixes normal"]


def child_rows(daemon: Daemon) -> list[list[str]]:
    rows = []
    for name in ("capture", "inference"):
        for verb, number in (("killed", signal.SIGKILL), ("hung", signal.SIGSTOP)):
            start_s = time.monotonic()
            daemon.members()[name].send_signal(number)
            time.sleep(2 * EVERY_S)
            rows.append(row(f"{name} {verb}", f"{name} down", daemon.fixes, start_s, start_s))
    return rows


@click.command()
@click.argument("office", type=FOLDER)
@click.argument("model", type=FOLDER)
def main(office: Path, model: Path) -> None:
    faults = sensor_faults(EVERY_S, EVERY_S * len(SENSOR_FAULTS))
    calm_s = faults[-1].start_s + EVERY_S
    with tempfile.TemporaryDirectory() as scratch:
        take = full_rate_take(office / "walk", Path(scratch, "take"), calm_s + 60, faults)
        with serving(model, take) as daemon:
            daemon.wait_for_frame(1)
            with Subscription(model=model):
                daemon.wait_for_frame(round(calm_s * FRAME_SETS_A_SECOND))
                unread_from_s = time.monotonic()
                time.sleep(EVERY_S)
            of_children = child_rows(daemon)
    fixes = daemon.fixes
    origin_s = min(t - (f["frame"] + 1) / FRAME_SETS_A_SECOND for t, f in fixes if f["frame"])
    rows = [["fault", "flagged after s", "normal s after its end"]]
    for fault in faults:
        name = f"{fault.sensor} {fault.kind}"
        words = {"all silent": "tx4 silent", "csi overrun": "overrun"}.get(name, name)
        rows.append(row(name, words, fixes, origin_s + fault.start_s, origin_s + fault.end_s))
    wrap_s = origin_s + CLOCK_WRAPS_AT_S
    rows.append(undisturbed_row("clock and count wrap", fixes, wrap_s - 0.5, wrap_s + 2))
    rows.append(
        undisturbed_row("a subscriber never reads", fixes, unread_from_s, unread_from_s + EVERY_S)
    )
    click.echo(aligned(rows + of_children))


if __name__ == "__main__":
    main()
