"""How far a pose can be trusted.

Counting matches is not enough: another room with the same lockers gives many. But there the
matches gather on a few objects, while the rest of each picture stays unexplained, most of the
expected landmarks stay away, and the rig seems to float or sink.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigd.models.landmarks.arrays import Floats, Ints, dot, norm
from rigd.models.landmarks.atlas import Atlas
from rigd.models.landmarks.features import BOLD_STRENGTH
from rigd.models.landmarks.guided import Sight
from rigd.models.landmarks.search import Placing

_CELL = np.radians(10.0)
_CELL_ROWS = 20
_CELLS = 37 * _CELL_ROWS
_GOOD_SIMILARITY, _SHARP_SIMILARITY = 0.75, 0.85
_MIN_TEXTURED_CELLS = 10.0
# A fit's own covariance takes its matches' errors for independent, which they are not.
_FIT_INFLATION = 4.0
_MAP_INFLATION = 1.3
# The map's errors in heading and scale grow with the distance from its stations.
_MAP_LEVER_M = 1.5
_LEAST_ERROR_M = 0.004


class Signs(NamedTuple):
    """What speaks for or against a pose, on scales on which it adds up."""

    constant: float
    matches: float
    explained: float
    contradicted: float
    changed: float
    afloat: float


# From tools/fit_evidence.py.
_COEFFICIENTS = Signs(
    constant=-2.6, matches=1.7, explained=1.9, contradicted=-11.1, changed=-0.8, afloat=-0.5
)


@dataclass(frozen=True)
class Evidence:
    explained: float  # share of the pictures' textured parts that hold a good match
    contradicted: float  # share of them where landmarks were due, and none came
    changed: bool  # more is contradicted than is usual on this site
    signs: Signs
    ranged: int  # matched landmarks of known distance
    radius95_m: float  # if the pose is right

    @property
    def weight(self) -> float:
        """About the log-odds that the pose is right, before rivals and Wi-Fi."""
        return float(np.dot(_COEFFICIENTS, self.signs))


def is_textured(sight: Sight) -> bool:
    """Whether the pictures show enough for a surveyed place to be recognised."""
    return bool(_texture(sight).sum() >= _MIN_TEXTURED_CELLS)


def weigh(atlas: Atlas, placing: Placing) -> Evidence:
    inliers, texture = placing.inliers, _texture(placing.sight)
    cells = _cells(placing.sight.rays.direction[inliers.feature])
    explained = texture[np.unique(cells[inliers.similarity > _GOOD_SIMILARITY])].sum()
    explained /= texture.sum() + 1
    missed = _due(atlas, placing) * (texture > 0)
    missed[cells] = 0
    contradicted = missed.sum() / (texture.sum() + 5)
    # Blur hides landmarks too, but it also dulls the matches that remain.
    dulled = 2 * np.count_nonzero(inliers.similarity < _SHARP_SIMILARITY) > len(inliers)
    changed = bool(contradicted > atlas.constants.changed_share and not dulled)
    offsets = atlas.places.position - placing.pose.position
    nearest = offsets[norm(offsets).argmin()]
    afloat = abs(nearest[2]) / atlas.constants.height_scatter_m
    ranged = int(np.isfinite(atlas.landmarks.spread[inliers.landmark]).sum())
    signs = Signs(
        constant=1.0,
        matches=np.log(5 + ranged + 0.3 * (len(inliers) - ranged)),
        explained=np.log(explained + 0.02),
        contradicted=contradicted,
        changed=changed,
        afloat=np.log1p(0.75 * afloat),
    )
    radius95_m = _radius95_m(atlas, placing, ranged, float(norm(nearest)))
    return Evidence(float(explained), float(contradicted), changed, signs, ranged, radius95_m)


def _cells(directions: Floats) -> Ints:
    column = (np.arctan2(directions[:, 1], directions[:, 0]) + np.pi) // _CELL
    row = np.arcsin(np.clip(directions[:, 2], -1, 1)) // _CELL + _CELL_ROWS // 2
    cells: Ints = (column * _CELL_ROWS + row).astype(np.intp)
    return cells


def _texture(sight: Sight) -> Floats:
    bold = sight.rays.direction[sight.features.strength > BOLD_STRENGTH]
    return np.minimum(np.bincount(_cells(bold), minlength=_CELLS) / 4, 1)


def _due(atlas: Atlas, placing: Placing) -> Floats:
    """For each cell of the view, from 0 to 1: how surely a landmark should be found there."""
    expected, landmarks = placing.expected, atlas.landmarks
    rows = expected.landmark
    cosine = dot(expected.direction @ placing.pose.rotation.T, landmarks.direction[rows])
    # A landmark is found again if many stations saw it, from about this side and distance.
    chance = np.exp(24 * (cosine - 1) - 0.55 * (expected.extent - landmarks.extent[rows]) ** 2)
    chance *= np.minimum(landmarks.sightings[rows] / 6, 1)
    chance *= expected.extent > placing.sight.rays.extent.min(initial=np.inf) - 0.5
    return np.minimum(np.bincount(_cells(expected.direction), chance, _CELLS) / 4, 1)


def _radius95_m(atlas: Atlas, placing: Placing, ranged: int, from_station_m: float) -> float:
    """From the fit, the stations that it rests on, and the rig's centre when it faces elsewhere."""
    stations = atlas.landmarks.station[placing.inliers.landmark]
    if not len(stations):
        return np.inf
    inflation = _FIT_INFLATION * (1 + 30 / (ranged + 1))
    fit = np.linalg.inv(placing.fit.information)[3:5, 3:5].trace() * inflation**2
    mapped = atlas.places.variance[stations].mean() * _MAP_INFLATION**2
    mapped *= 1 + (from_station_m / _MAP_LEVER_M) ** 2
    turned = abs(
        np.exp(1j * placing.pose.heading) - np.exp(1j * atlas.places.heading[stations]).mean()
    )
    centre = atlas.constants.centre_variance * turned**2
    return float(1.9 * np.sqrt(fit + mapped + centre + _LEAST_ERROR_M**2))
