"""Run the peer: a script that maps a site with COLMAP, and prints a table of its tests."""

import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

PEER_SETTINGS = {
    "best": [],
    "fast": ["--first-octave", "0", "--peak-threshold", "0.002", "--ratio", "0.9"],
    "thin": ["--every", "3", "--pair-range", "7.5"],
}
Results = dict[str, dict[str, float]]


def run_peer(script: Path, site: Path, options: Sequence[str]) -> Results:
    command = [sys.executable, str(script), str(site), *options]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    results = {"map": {"s": float(re.findall(r"(\d+) s CPU", output)[0])}}
    for line in output.splitlines()[2:]:
        survey, _, _, mean_m, *_, processor_ms, _ = line.split()
        results[survey] = {"mean": 100 * float(mean_m), "ms": float(processor_ms)}
    return results
