"""Compiled loops against the plain, slow way to the same result."""

import inspect
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rigd.models.tracking.tracker  # noqa: F401  (with it, all the kernels)
from rigd.models import compiled
from rigd.models.arrays import unit
from rigd.models.vision.features.descriptors import pack, similarities
from rigd.models.vision.features.patches import describe
from rigd.models.vision.features.peaks import find_peaks
from rigd.models.vision.localizing import guided

seeds = st.integers(0, 2**32 - 1)
sides = st.integers(12, 40).map(lambda half: 2 * half)


def blotches(seed, rows, columns):
    noise = np.random.default_rng(seed).normal(128, 200, (rows, columns))
    picture = cv2.GaussianBlur(noise, (0, 0), 1.5).astype(np.float32)
    picture[: rows // 2] = 128  # or all would count as noise
    return picture


@given(seeds, sides, sides)
def test_corners_are_the_peaks_of_the_smaller_eigenvalue(seed, rows, columns):
    picture, inside = blotches(seed, rows, columns), np.zeros((rows, columns), bool)
    inside[5:-5, 5:-5] = True
    dy, dx = np.gradient(2 * picture.astype(float))
    xx, xy, yy = (cv2.GaussianBlur(each, (5, 5), 1.3) for each in (dx * dx, dx * dy, dy * dy))
    response = xx + yy - np.hypot(xx - yy, 2 * xy)
    peaks = (response >= cv2.dilate(response, np.ones((5, 5)))) & (response > 1.5) & inside
    layer, x, y, strength = find_peaks(np.stack([0 * picture, picture]), inside, 1000)
    assert (layer == 1).all()
    assert np.rint([y, x]).tolist() == np.array(np.nonzero(peaks)).tolist()
    assert 1.5 * strength == pytest.approx(response[peaks], rel=1e-3)


@given(seeds, sides, sides)
def test_a_patch_turned_by_half_a_circle_has_its_cells_and_directions_reversed(seed, rows, columns):
    picture, random = blotches(seed, rows + 32, columns + 32), np.random.default_rng(seed)
    x, y = random.uniform(15, [[columns + 16], [rows + 16]], (2, 5))
    y[0] = rows / 2 + 16
    stack, layer = np.stack([picture, picture[::-1, ::-1]]), np.repeat([0, 1], 5)
    found = describe(stack, layer, np.r_[x, columns + 31 - x], np.r_[y, rows + 31 - y])
    upright, turned = found.reshape(2, 5, 16, 8) ** 2
    assert upright[0].sum() == pytest.approx(1, abs=1e-4)
    assert np.roll(turned[:, ::-1], 4, axis=2) == pytest.approx(upright, abs=2e-3)


@given(seeds, st.floats(0.01, 0.1), st.floats(1, 4))
def test_a_window_holds_the_features_near_a_landmark_all_round_the_rig(seed, radius, sweep):
    random = np.random.default_rng(seed)
    seen, due = unit(random.normal(size=(2, 600, 3)) * (1, 1, 0.4))
    extent, due_extent = random.uniform(0, 2, (2, 600))
    reach = np.array([sweep * radius, radius, 2])
    apart = (((due[:, None] - seen) / reach[[0, 0, 1]]) ** 2).sum(2)
    apart += ((due_extent[:, None] - extent) / 2) ** 2
    pairs = guided._within(
        guided._bearings(seen), seen, extent, guided._bearings(due), due, due_extent, reach
    )
    found = set(zip(*pairs, strict=True))
    assert set(zip(*np.nonzero(apart < 0.8), strict=True)) <= found
    assert found <= set(zip(*np.nonzero(apart < 1), strict=True))


def test_a_row_that_is_not_there_is_an_error_and_no_crash():
    descriptors = unit(np.ones((2, 64)))
    with pytest.raises(IndexError):
        similarities(descriptors, [0], pack(descriptors), [10**9])


def test_no_kernel_uses_another_file_as_its_stored_code_would_outlast_a_change_there():
    assert len(compiled.KERNELS) > 10
    for function in compiled.KERNELS + compiled.INNER_LOOPS:
        module = inspect.getmodule(function)
        imports = [
            line for line in inspect.getsource(module).split("\nfrom ")[1:] if "rigd." in line
        ]
        foreign = " ".join(
            line.split("\n\n")[0].partition(" import ")[2].replace(",", " ")
            for line in imports
            if not line.startswith("rigd.models.triples")
        )
        assert not set(function.__code__.co_names) & set(foreign.split()), function


def similarity_in_a_new_process(**environment):
    script = (
        "from rigd.models.vision.features.descriptors import similarities;"
        "print(*similarities([[1] * 64], [0], [[5] * 64], [0]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | environment, capture_output=True, text=True
    )
    return done.stdout + done.stderr


def test_kernels_run_where_no_folder_can_be_written():
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserWideCacheLocator", "XDG_CACHE_HOME": "/dev/null"}
    assert similarity_in_a_new_process(**nowhere) == "2.0\n"


def test_kernels_run_after_a_power_cut_emptied_their_stored_code(tmp_path):
    similarity_in_a_new_process(NUMBA_CACHE_DIR=str(tmp_path))
    (stored,) = tmp_path.rglob("*.nbc")
    stored.write_bytes(b"")
    assert similarity_in_a_new_process(NUMBA_CACHE_DIR=str(tmp_path)) == "2.0\n"
