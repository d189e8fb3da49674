"""LC-DNN's samples: runs of a mark's packets, faded and drifted, or made up by a teacher."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.lite import Floats
from rigd.models.fingerprinting.radio_features import LEVELS, Amplitudes
from rigd.models.learning.floor import Floor
from rigd.models.learning.radio_survey import mean_of_present
from rigd.models.learning.settings import TRIALS
from rigd.models.networks.places import Indices, Places, RowsByMark
from rigd.models.networks.recipe import Recipe
from rigd.models.networks.settings import SAMPLES


class LevelModel(Protocol):
    """Knows each transmitter's levels all over the floor."""

    def moved(
        self,
        levels_dbm: Floats,
        mark: Indices,
        to: Indices,
        share: Floats,
        rng: np.random.Generator,
    ) -> Floats:
        """These levels as they might be a `share` of the way from `mark` to `to`."""


# From (marks, transmitters, levels), which are NaN where a transmitter was not heard.
Teacher = Callable[[Floats, Floor], LevelModel]


class RadioSamples:
    """Draws from the `usable` runs, each of which was recorded at one of `marks`."""

    def __init__(
        self,
        runs: Amplitudes,
        marks: Indices,
        usable: NDArray[np.bool_],
        floor: Floor,
        recipe: Recipe,
        teacher: Teacher,
    ) -> None:
        self._runs, self._augment = runs, recipe.augment
        usable = usable & np.isfinite(runs.levels_dbm).any((1, 2))
        self._rows = RowsByMark(marks, usable, floor.marks)
        self.surveyed = self._rows.surveyed
        self._most_faded = SAMPLES.most_faded + (1 - SAMPLES.most_faded) * floor.openness
        self._map = None
        if recipe.teacher:
            at_marks = (usable & (marks == mark) for mark in range(floor.marks))
            levels_dbm = np.stack([mean_of_present(runs.levels_dbm[at]) for at in at_marks])
            levels_dbm = levels_dbm[..., : LEVELS if recipe.lc_dnn.echoes else 1]
            # A map needs two marks.
            levels_dbm[:, np.isfinite(levels_dbm[..., 0]).sum(0) < 2] = np.nan
            self._map = teacher(levels_dbm, floor) if np.isfinite(levels_dbm).any() else None

    def draw(self, places: Places, rng: np.random.Generator) -> dict[str, Floats]:
        rows = self._rows.pick(places.mark, rng)
        shapes, levels_dbm = self._runs.shapes[rows], self._runs.levels_dbm[rows]
        levels_dbm[~self.surveyed[places.mark]] = np.nan
        if self._augment:
            shapes = self._faded(shapes, places, rng)
        if self._map:
            off = places.share > 0
            way = places.mark[off], places.neighbour[off], places.share[off]
            levels_dbm[off] = self._map.moved(levels_dbm[off], *way, rng)
            shapes[off] = self._unknown_patterns(int(off.sum()), rng)
        if self._augment:
            shapes, levels_dbm = _drifted(shapes, levels_dbm, rng)
        return Amplitudes(shapes, levels_dbm).inputs()

    def _faded(self, shapes: Floats, places: Places, rng: np.random.Generator) -> Floats:
        """Mixed with another run of the mark, and with a pattern that is none of its own."""
        count = len(shapes)
        again = self._runs.shapes[self._rows.pick(places.mark, rng)]
        shapes += _way(shapes, again) * rng.random((count, 1, 1, 1), np.float32) / 2
        fading = self._most_faded * rng.random((*shapes.shape[:2], 1, 1), np.float32)
        shapes += _way(shapes, self._unknown_patterns(count, rng)) * fading
        return shapes

    def _unknown_patterns(self, count: int, rng: np.random.Generator) -> Floats:
        """Fading as an unsurveyed place has it: each link from another run, half mirrored."""
        _, transmitters, links, _ = self._runs.shapes.shape
        rows = self._rows.any((count, transmitters, links), rng)
        shapes = self._runs.shapes[rows, np.arange(transmitters)[:, None], np.arange(links)]
        mirrored = rng.random(rows.shape) < 0.5
        shapes[mirrored] = shapes[mirrored][:, ::-1]
        return shapes


def _way(shapes: Floats, to: Floats) -> Floats:
    """Nothing where either lacks the link."""
    way = to - shapes
    way[np.isnan(way[..., 0])] = 0
    return way


def _drifted(shapes: Floats, levels_dbm: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """With other gains, and at times without an antenna or a transmitter."""
    count, transmitters, links, _ = shapes.shape
    drift_db = SAMPLES.link_drift_db * rng.standard_normal(
        (count, transmitters, links, 1), np.float32
    )
    shapes *= 10 ** (drift_db / 20)
    lost = np.repeat(rng.random((count, 1, 3)) < SAMPLES.antenna_loss, links // 3, axis=2)
    shapes[np.broadcast_to(lost, shapes.shape[:3])] = np.nan
    levels_dbm += rng.normal(0, TRIALS.drift_db, (count, transmitters, 1))
    luck = rng.random((count, transmitters))
    levels_dbm[(luck < TRIALS.silence / 2) & (luck < luck.max(1, keepdims=True))] = np.nan
    return shapes, levels_dbm
