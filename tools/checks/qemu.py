"""Run the real drivers and the units in a Debian guest with virtual cameras and radios.

    sudo python -m tools.checks.qemu WORK [--model DIR] [cameras connector transmitter receiver]

Needs debootstrap, qemu-system-x86, e2fsprogs and uv. The guest is built once, in the folder WORK.
It has no network, and nothing outside WORK is changed. Without a model of tests/office_slice, the
receiver's check ends before `rigd serve`.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import click

ROOT = Path(__file__).parents[2]
CHECKS = ("cameras", "connector", "transmitter", "receiver")
_PACKAGES = (
    "systemd-sysv udev dbus kmod iw iproute2 procps sudo python3-venv v4l-utils"
    " linux-image-amd64 linux-headers-amd64 v4l2loopback-dkms"
)
_BUILD_SETTINGS = {
    "usr/sbin/policy-rc.d": "#!/bin/sh\nexit 101\n",  # start nothing while the guest is a folder
    "etc/initramfs-tools/conf.d/guest": "MODULES=list\nRESUME=none\n",
    "usr/share/initramfs-tools/modules.d/guest": "virtio_pci\nvirtio_blk\ncrc32c_generic\next4\n",
}
_SITE_PACKAGES = "opt/rigd/lib/python3.11/site-packages"
_LAUNCHER = "#!/opt/rigd/bin/python\nfrom rigd.cli import main\nmain()\n"
_UNIT = """[Unit]
After=multi-user.target
[Service]
WorkingDirectory=/opt/check
Environment=PYTHONUNBUFFERED=1 PATH=/opt/rigd/bin:/usr/local/bin:/usr/sbin:/usr/bin
ExecStart=/opt/rigd/bin/python -m tools.checks.qemu_guest {checks}
ExecStopPost=/usr/bin/systemctl poweroff --force --force
StandardOutput=tty
TTYPath=/dev/ttyS0
"""


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)


def build_system(guest: Path) -> None:
    """Debian 12, with v4l2loopback built for its kernel."""
    if (guest / "opt/rigd").exists():
        return
    shutil.rmtree(guest, ignore_errors=True)
    run("unshare", "--mount", "debootstrap", "--variant=minbase", "bookworm", guest)
    for name, text in _BUILD_SETTINGS.items():
        (guest / name).parent.mkdir(parents=True, exist_ok=True)
        (guest / name).write_text(text)
        (guest / name).chmod(0o755)
    inside = (
        *("unshare", "--pid", "--fork", f"--mount-proc={guest}/proc", "chroot", str(guest)),
        *("env", "-u", "TMPDIR", "DEBIAN_FRONTEND=noninteractive"),
    )
    run(*inside, "apt-get", "install", "-y", "--no-install-recommends", *_PACKAGES.split())
    run(*inside, "python3", "-m", "venv", "--without-pip", "/opt/rigd")


def install_rigd(guest: Path, work: Path) -> None:
    """From a wheel, as a user would."""
    run("uv", "build", "--quiet", "--out-dir", work / "dist", ROOT)
    (wheel,) = (work / "dist").glob("*.whl")
    target = "--target", guest / _SITE_PACKAGES, "--python-version", "3.11", "--link-mode=copy"
    run("uv", "pip", "install", "--quiet", *target, "--reinstall-package", "rigd", wheel)
    (launcher := guest / "opt/rigd/bin/rigd").write_text(_LAUNCHER)
    launcher.chmod(0o755)
    shutil.copy(ROOT / "tools/checks/qemu_guest/stand_ins.py", guest / _SITE_PACKAGES)
    (guest / _SITE_PACKAGES / "stand_ins.pth").write_text("import stand_ins\n")
    run("chroot", guest, "python3", "-m", "compileall", "-qq", f"/{_SITE_PACKAGES}")


def install_checks(guest: Path, checks: tuple[str, ...], model: Path | None) -> None:
    folder = guest / "opt/check"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(ROOT / "tools", folder / "tools")
    shutil.copytree(ROOT / "tests/office_slice", folder / "office_slice")
    if model:
        shutil.copytree(model, folder / "model")
    (guest / "etc/systemd/system/check.service").write_text(_UNIT.format(checks=" ".join(checks)))


def boot(guest: Path, work: Path) -> bool:
    """Whether every check passed."""
    (disk := work / "disk.img").unlink(missing_ok=True)
    run("mke2fs", "-q", "-t", "ext4", "-d", guest, disk, "4G")
    (kernel,) = (guest / "boot").glob("vmlinuz-*")
    (initrd,) = (guest / "boot").glob("initrd.img-*")
    options = (
        "root=/dev/vda rw console=ttyS0 quiet loglevel=1 mitigations=off panic=-1 rigd.check"
        " systemd.wants=check.service systemd.mask=serial-getty@ttyS0.service"
    )
    command: list[str | Path] = [
        *("timeout", "1800", "qemu-system-x86_64", "-accel", "tcg", "-smp", "1", "-m", "2G"),
        # The guest's clock counts instructions, one a nanosecond, so the host's load doesn't show.
        *("-icount", "shift=0,sleep=off"),
        # The oldest processor that NumPy runs on: laptops that take a 5300 are old.
        *("-cpu", "Nehalem", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot"),
        *("-kernel", kernel, "-initrd", initrd, "-append", options),
        *("-drive", f"file={str(disk).replace(',', ',,')},format=raw,if=virtio,cache=unsafe"),
    ]
    passed = False
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace"
    ) as qemu:
        for line in qemu.stdout or ():
            print(line.rstrip(), flush=True)
            passed |= line.strip() == "all checks passed"
    return passed


@click.command(help=__doc__)
@click.argument("work", type=click.Path(path_type=Path, resolve_path=True))
@click.argument("checks", nargs=-1, type=click.Choice(CHECKS))
@click.option("--model", type=click.Path(exists=True, path_type=Path))
def main(work: Path, checks: tuple[str, ...], model: Path | None) -> None:
    guest = work / "rigd-guest"
    work.mkdir(parents=True, exist_ok=True)
    build_system(guest)
    install_rigd(guest, work)
    install_checks(guest, checks or CHECKS, model)
    sys.exit(not boot(guest, work))


if __name__ == "__main__":
    main()
