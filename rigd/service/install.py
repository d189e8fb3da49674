"""Carry out a plan: write its files, add the service's user, and start its units."""

import os
import pwd
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rigd.drivers.errors import DriverError
from rigd.drivers.tools import run_tool
from rigd.errors import InputError
from rigd.service.plans import ALL_UNITS, UNITS, Plan
from rigd.service.units import own_program
from rigd.system.atomic import make_folder, write_file

_USER = "rigd"
_AS_USER = "runuser", "-u", _USER, "--"
_ENABLED = f"{UNITS}/multi-user.target.wants"
_PRIVATE_FOLDERS = ("/tmp", "/var/tmp")
_START_S = 300


def install(plan: Plan, root: Path | None) -> str:
    """What was done. Under another `root`, only files are written."""
    os.umask(0o022)
    if root:
        _write(plan, root)
        return "\n".join(str(root / name) for name in sorted(plan.files))
    root = Path("/")
    if os.geteuid():
        raise InputError("installing needs root: use sudo")
    if not Path("/run/systemd/system").is_dir():
        raise InputError("systemd does not run here; --root DIR writes the files alone")
    _add_user()
    _check_access(plan.reads)
    if plan.writes:
        _give_folder(plan.writes)
    if obsolete := [unit for unit in _obsolete(plan) if (root / UNITS / unit).exists()]:
        run_tool("systemctl", "stop", *obsolete, timeout_s=_START_S)
    _write(plan, root)
    _start(plan.enabled)
    return f"Installed and enabled: {', '.join(plan.enabled)}. {plan.advice}".strip()


def _obsolete(plan: Plan) -> list[str]:
    """Units of an earlier installation would fight the new ones over the card."""
    return [unit for unit in ALL_UNITS if f"{UNITS}/{unit}" not in plan.files]


def _write(plan: Plan, root: Path) -> None:
    for name, file in plan.files.items():
        make_folder((path := root / name).parent)
        if not (file.is_users and path.exists()):
            write_file(path, file.text.encode())
        path.chmod(file.mode)
    make_folder(root / _ENABLED)
    for unit in ALL_UNITS:
        (root / _ENABLED / unit).unlink(missing_ok=True)
    for unit in _obsolete(plan):
        (root / UNITS / unit).unlink(missing_ok=True)
    for unit in plan.enabled:
        (root / _ENABLED / unit).symlink_to(f"../{unit}")


def _add_user() -> None:
    try:
        pwd.getpwnam(_USER)
    except KeyError:
        no_login = "--home-dir=/nonexistent", "--shell=/usr/sbin/nologin"
        run_tool("useradd", "--system", "--user-group", *no_login, _USER)


def _give_folder(folder: Path) -> None:
    """A new one is the service's, and shared with its group. One that is there is not changed."""
    _refuse_private(folder)
    if not folder.exists():
        make_folder(folder, private=True)
        shutil.chown(folder, _USER, _USER)
        folder.chmod(0o2770)
    try:
        run_tool(*_AS_USER, "test", "-d", str(folder), "-a", "-w", str(folder))
    except DriverError:
        raise InputError(
            f"{folder}: the user {_USER} can't write there; name a new folder, which is then made"
            " for it, below one that it can enter"
        ) from None


def _refuse_private(path: Path) -> None:
    if any(path.resolve().is_relative_to(folder) for folder in _PRIVATE_FOLDERS):
        raise InputError(f"{path}: the service has a /tmp of its own; move this to /srv/rigd")


def _check_access(reads: list[Path]) -> None:
    """Ask as the service's user, so that nothing is installed that could not start."""
    for path in (own_program(), *reads):
        _refuse_private(path)
    try:
        run_tool(*_AS_USER, str(own_program()), "--version")
    except DriverError as error:
        raise InputError(
            f"the user {_USER} can't run rigd; install it and its Python under /opt ({error})"
        ) from None
    for path in filter(Path.exists, reads):
        try:
            barred = run_tool(*_AS_USER, "find", "-H", str(path), "!", "-readable").splitlines()
        except DriverError:
            barred = [str(path)]
        if barred:
            raise InputError(
                f"{barred[0]}: the user {_USER} can't read it, or can't enter a folder above it;"
                " `namei -l` shows their rights"
            )


def _start(units: Iterable[str]) -> None:
    run_tool("systemctl", "daemon-reload")
    # What the next boot would do anyway. A machine may lack cameras' drivers, or udev.
    for command in ("systemctl restart systemd-modules-load", "udevadm control --reload"):
        with suppress(DriverError):
            run_tool(*command.split())
    failed = []
    for unit in units:
        try:
            run_tool("systemctl", "restart", unit, timeout_s=_START_S)
        except DriverError:
            failed.append(unit)
    if failed:
        raise InputError(
            f"installed, but {' and '.join(failed)} did not start; `journalctl -e -u 'rigd*'`"
            " says why"
        )
