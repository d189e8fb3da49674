"""The checks that tools/qemu_check.py runs inside its guest. They load modules and add users."""

from pathlib import Path

if "rigd.check" not in Path("/proc/cmdline").read_text().split():
    raise SystemExit("these checks change the system: run tools/qemu_check.py, which boots a guest")
