"""Run rigd as a user does."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

ROOT = Path(__file__).parent.parent
RIGD = str(Path(sys.executable).with_name("rigd"))
DEMO_SITE = ROOT / "tests" / "office_slice"  # a standing survey, test takes and a walk


def rigd(*arguments, code=0, timeout=300, **options):
    """Run the installed command, and check its exit code and that it shows no traceback."""
    done = subprocess.run(
        [RIGD, *map(str, arguments)], capture_output=True, text=True, timeout=timeout, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stderr
    return done


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def wait_for(condition, timeout=30):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def jpeg_of(pixels):
    return cv2.imencode(".jpg", np.clip(pixels, 0, 255).astype(np.uint8))[1].tobytes()


def contents(folder):
    """Every file below a folder, hidden ones too, to compare before and after."""
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def examples(page, language):
    """The blocks of code on a page of the manual."""
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert found
    return found
