"""Rigs that a new one may be like, made from the survey's."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from rigd.models.arrays import Floats, Ints
from rigd.models.rig_fitting.settings import GUESSES
from rigd.models.vision.features.cylinder import nominal_focal, working_size
from rigd.models.vision.geometry.rig import NO_SIZE, Rig, turn


def guesses(nominal: Rig, sizes: Ints) -> Iterator[Rig]:
    """For pictures of these sizes: other lenses, heights and pitches, the likeliest first."""
    rig, stretch = resized(nominal, sizes), sizes / nominal.size
    yield rig
    # Another mode of one camera may instead keep the picture's height, or its pixels' size.
    for zooms in (stretch[:, 1] / stretch[:, 0], 1 / stretch[:, 0]):
        if np.abs(np.log(zooms)).max() > np.log(GUESSES.zoom_step) / 2:
            yield zoomed(rig, np.where((nominal.size == NO_SIZE).all(1), 1, zooms))
    limits = GUESSES.zoom_steps, GUESSES.height_steps, GUESSES.pitch_steps
    grid = product(*(range(-most, most + 1) for most in limits), (0, GUESSES.turned_over_steps))
    # Few trolleys differ in every way at once.
    ranked = sorted(grid, key=lambda steps: np.linalg.norm(steps) + np.count_nonzero(steps))
    for zoom, height, pitch, turned_over in ranked[1 : GUESSES.max_guesses]:
        tipped = turn(np.array([pitch * GUESSES.pitch_step_rad, 0, 0]))
        rolled = turn(np.array([0, 0, np.pi * bool(turned_over)]))
        yield replace(
            zoomed(rig, np.full(len(rig), GUESSES.zoom_step**zoom)),
            rotation=rig.rotation @ tipped @ rolled,
            offset=rig.offset + np.array([0, 0, height * GUESSES.height_step_m]),
        )


def resized(rig: Rig, sizes: Ints) -> Rig:
    """Its cameras giving other pictures, which span the same angle from left to right."""
    widths = working_size(sizes.T)[0] / working_size(rig.size.T)[0]
    return replace(rig, size=sizes, lens=_magnified(rig.lens, widths))


def zoomed(rig: Rig, zooms: Floats) -> Rig:
    return replace(rig, lens=_magnified(rig.lens, zooms), fov_deg=_fov_deg(rig, zooms))


def with_fitting_fov(rig: Rig, like: Rig) -> Rig:
    """Corners match the map's if they are sought for about the right lens.

    In coarse steps, as the pictures of one field of view are worked on together.
    """
    zooms = np.log(rig.lens[:, 0] / like.lens[:, 0]) / np.log(GUESSES.fov_step)
    shared = np.median(zooms)
    steps = np.round(np.where(np.abs(zooms - shared) < 0.75, shared, zooms))
    return replace(rig, fov_deg=_fov_deg(like, GUESSES.fov_step**steps))


def zooms_to(rig: Rig, fov_deg: Floats) -> Floats:
    """What gives each camera this field of view."""
    each = zip(rig.size.tolist(), fov_deg, rig.lens[:, 0], strict=True)
    return np.array([nominal_focal(size, fov) / focal for size, fov, focal in each])


def _magnified(lens: Floats, factors: Floats) -> Floats:
    """With the same distortion at the same angle."""
    magnified: Floats = lens * factors[:, None] ** np.array([1, 0, 0, -2, -4])
    return magnified


def _fov_deg(rig: Rig, zooms: Floats) -> Floats:
    return np.round(2 * np.degrees(np.arctan(np.tan(np.radians(rig.fov_deg) / 2) / zooms)), 2)
