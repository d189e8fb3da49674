import csv
import shutil

import pytest

from tests.helpers import DEMO_SITE

FRAMES = 12


@pytest.fixture
def site(tmp_path):
    """The office's slice with the start of its walk as the test walk `errand`, and no take."""
    folder = tmp_path / "site"
    (walk := folder / "walks/errand").mkdir(parents=True)
    for name in ("site.toml", "points.csv"):
        shutil.copy(DEMO_SITE / name, folder)
    lines = (DEMO_SITE / "walk/truth.csv").read_text().splitlines()[: 1 + FRAMES]
    (walk / "truth.csv").write_text("\n".join(lines))
    shutil.copy(DEMO_SITE / "walk/csi.dat", walk)
    times = ["file,time_s"]
    for row in csv.DictReader(lines):
        for frame in (DEMO_SITE / "walk").glob(f"cam?_{int(row['frame']):03}.jpg"):
            shutil.copy(frame, walk)
            times.append(f"{frame.name},{row['t']}")
    (walk / "times.csv").write_text("\n".join(times))
    return folder
