import shutil

import cv2
import numpy as np
import pytest

from tests.helpers import DEMO_SITE, jpeg_of
from tools.sim.logs import log_bytes

CAMERAS = [f"cam{n}" for n in range(4)]
OFFSETS_S = {"cam0": 0.006, "cam1": -0.006, "cam2": 0.002, "cam3": -0.002}
FOCAL_PX = 80 / np.tan(np.radians(65 / 2))
_SCENE = cv2.resize(np.random.default_rng(0).uniform(40, 250, (15, 100)), (800, 120))


def turning_walk(folder, seconds, turn_deg_s=lambda t: 30, spoil=None, log=None, rate_hz=7.5):
    """Small noisy pictures of a rig that turns on the spot, and 100 packets a second."""
    folder.mkdir(parents=True)
    (folder / "csi.dat").write_bytes(log or log_bytes(round(100 * seconds), interval_us=10_000))
    noise, rows, shift_px = np.random.default_rng(1), ["file,time_s"], 0.0
    for number in range(round(seconds * rate_hz) - 1):
        time_s = (number + 1) / rate_hz
        shift_px += FOCAL_PX * np.tan(np.radians(turn_deg_s(time_s) / rate_hz))
        for index, camera in enumerate(CAMERAS):
            pixels = np.roll(_SCENE, round(shift_px) + 200 * index, axis=1)[:, :160]
            if spoil and (pixels := spoil(camera, time_s, pixels)) is None:
                continue
            name = f"{camera}_{number:03d}.jpg"
            (folder / name).write_bytes(jpeg_of(pixels + noise.normal(0, 1, pixels.shape)))
            rows.append(f"{name},{time_s + OFFSETS_S[camera]:.4f}")
    (folder / "times.csv").write_text("\n".join(rows) + "\n")
    return folder


@pytest.fixture(scope="session")
def played(tmp_path_factory):
    """Four seconds without a fault. Tests must not change it."""
    return turning_walk(tmp_path_factory.mktemp("played") / "round", 4)


@pytest.fixture
def site(tmp_path):
    """Points 1, 2 and 3 lie in a row, and 4 off it."""
    (tmp_path / "site").mkdir()
    shutil.copy(DEMO_SITE / "site.toml", tmp_path / "site")
    (tmp_path / "site/points.csv").write_text("id,x,y\n1,1,1\n2,3,1\n3,6,1.1\n4,3,4\n")
    return tmp_path / "site"
