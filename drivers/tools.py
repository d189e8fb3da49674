"""Run the system's own tools, such as iw and modprobe."""

import os
import shutil
import subprocess

from rigd.drivers.errors import DriverError

_ADMIN_FOLDERS = ("/usr/sbin", "/sbin")  # not on every user's PATH


def run_tool(tool: str, *arguments: str, timeout_s: float = 30) -> str:
    """The output of a tool, which must succeed."""
    command = " ".join([tool, *arguments])
    program = shutil.which(tool, path=os.pathsep.join([*os.get_exec_path(), *_ADMIN_FOLDERS]))
    if not program:
        raise DriverError(f"`{tool}` is not installed")
    try:
        done = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=timeout_s,
            cwd="/",
        )
    except subprocess.TimeoutExpired:
        raise DriverError(f"`{command}` hangs") from None
    if done.returncode:
        raise DriverError(f"`{command}` failed: {' '.join(done.stderr.split())}")
    return done.stdout
