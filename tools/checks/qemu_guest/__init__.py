"""The checks that tools/checks/qemu.py runs inside its guest. They load modules and add users."""

from pathlib import Path

if "rigd.check" not in Path("/proc/cmdline").read_text().split():
    raise SystemExit("these checks change the system: tools.checks.qemu runs them in a guest")
