"""How far a pose can be trusted.

Counting matches is not enough: another room with the same lockers gives many. But there the
matches gather on a few objects, while the rest of each picture stays unexplained, most of the
expected landmarks stay away, and the rig seems to float or sink. Counts enter as logarithms.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigd.models.arrays import Floats, Ints, Mask, dot, norm
from rigd.models.vision.features.settings import CORNERS, RARITY
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.guided import Query
from rigd.models.vision.localizing.search import Registration

_CELL = np.radians(10.0)
_CELL_ROWS = 20
_CELLS = 37 * _CELL_ROWS
# Within 20 degrees of the horizon. Above and below, ceilings and floors match in every room.
_EYE_LEVEL = np.abs(np.arange(_CELLS) % _CELL_ROWS - (_CELL_ROWS - 1) / 2) < 2
_LEAST_INVERSE_DEPTH = 1 / 20  # what lies beyond a window is the same from every room
_GOOD_SIMILARITY, _CLOSE_SIMILARITY, _SHARP_SIMILARITY = 0.75, 0.8, 0.85
_MIN_TEXTURED_CELLS = 10.0
# A fit's own covariance takes its matches' errors for independent, which they are not.
_FIT_INFLATION = 4.0
_MAP_INFLATION = 1.3
# The map's errors in heading and scale grow with the distance from its keyframes.
_MAP_LEVER_M = 1.5
_LEAST_ERROR_M = 0.004


class Cues(NamedTuple):
    """What speaks for or against a pose, on scales on which it adds up."""

    constant: float
    explained: float  # the share of the textured parts at eye level that hold a good match
    breadth: float  # how much of the way round the rig holds close matches at eye level
    crowding: float  # how many of them there are for that breadth
    recognised: float  # the parts of the view that hold a close match of something rare
    missing: float  # the parts at eye level where landmarks were due, and none came
    afloat: float  # how far the rig seems above or below the nearest keyframe


# From tools/tuning/fit_evidence.py.
_COEFFICIENTS = Cues(
    constant=1.1,
    explained=6.8,
    breadth=3.1,
    crowding=-2.1,
    recognised=1.0,
    missing=-2.6,
    afloat=-0.6,
)


@dataclass(frozen=True)
class Evidence:
    contradicted: float  # of the textured parts where landmarks were due, the share that had none
    changed: bool  # more is contradicted than is usual on this site
    cues: Cues
    ranged: int  # matched landmarks of known distance
    radius95_m: float  # if the pose is right

    @property
    def weight(self) -> float:
        """About the log-odds that the pose is right, before rivals and Wi-Fi."""
        return float(np.dot(_COEFFICIENTS, self.cues))


def is_textured(query: Query) -> bool:
    """Whether the pictures show enough for a surveyed place to be recognised."""
    return bool(_texture(query).sum() >= _MIN_TEXTURED_CELLS)


def weigh(landmark_map: LandmarkMap, registration: Registration) -> Evidence:
    inliers, landmarks = registration.inliers, landmark_map.landmarks
    texture, due = _texture(registration.query), _due(landmark_map, registration)
    cells = _cells(registration.query.rays.direction[inliers.feature])
    ranged = np.isfinite(landmarks.sigma[inliers.landmark])

    def holding(chosen: Mask) -> Mask:
        return np.bincount(cells[chosen], minlength=_CELLS) > 0

    close = ranged & (landmarks.inverse_depth[inliers.landmark] > _LEAST_INVERSE_DEPTH)
    close &= inliers.similarity > _CLOSE_SIMILARITY
    rare = landmarks.commonness[inliers.landmark] < RARITY.rare
    by_bearing = np.bincount(cells[close & _EYE_LEVEL[cells]] // _CELL_ROWS)
    breadth = 1 + np.minimum(by_bearing / 2, 1).sum()
    matched = holding(inliers.similarity > _GOOD_SIMILARITY)
    explained = texture[_EYE_LEVEL & matched].sum() / (texture[_EYE_LEVEL].sum() + 1)
    offsets = landmark_map.keyframes.position - registration.pose.position
    nearest = offsets[norm(offsets).argmin()]
    cues = Cues(
        constant=1.0,
        explained=explained,
        breadth=np.log(breadth),
        crowding=np.log((3 + by_bearing.sum()) / breadth),
        recognised=np.log1p(holding(close & rare).sum()),
        missing=np.log1p(due[_EYE_LEVEL & ~matched].sum()),
        afloat=np.log1p(0.75 * abs(nearest[2]) / landmark_map.constants.height_scatter_m),
    )
    watched = due * (_EYE_LEVEL & (texture > 0))
    contradicted = (watched.sum() - watched[np.unique(cells)].sum()) / (watched.sum() + 5)
    # Blur hides landmarks too, but it also dulls the matches that remain.
    dulled = 2 * np.count_nonzero(inliers.similarity < _SHARP_SIMILARITY) > len(inliers)
    changed = bool(contradicted > landmark_map.constants.changed_share and not dulled)
    count = int(ranged.sum())
    radius95_m = _radius95_m(landmark_map, registration, count, float(norm(nearest)))
    return Evidence(float(contradicted), changed, cues, count, radius95_m)


def _cells(directions: Floats) -> Ints:
    column = (np.arctan2(directions[:, 1], directions[:, 0]) + np.pi) / _CELL
    row = np.arcsin(np.clip(directions[:, 2], -1, 1)) / _CELL + _CELL_ROWS // 2
    cells: Ints = column.astype(np.intp) * _CELL_ROWS + row.astype(np.intp)
    return cells


def _texture(query: Query) -> Floats:
    bold = query.rays.direction[query.features.strength > CORNERS.bold_strength]
    return np.minimum(np.bincount(_cells(bold), minlength=_CELLS) / 4, 1)


def _due(landmark_map: LandmarkMap, registration: Registration) -> Floats:
    """For each cell of the view, from 0 to 1: how surely a landmark should be found there."""
    expected, landmarks = registration.expected, landmark_map.landmarks
    rows = expected.landmark
    cosine = dot(expected.direction @ registration.pose.rotation.T, landmarks.direction[rows])
    # A landmark is found again if many keyframes saw it, from about this side and distance.
    chance = np.exp(24 * (cosine - 1) - 0.55 * (expected.extent - landmarks.extent[rows]) ** 2)
    chance *= np.minimum(landmarks.observations[rows] / 6, 1)
    chance *= expected.extent > registration.query.rays.extent.min(initial=np.inf) - 0.5
    return np.minimum(np.bincount(_cells(expected.direction), chance, _CELLS) / 4, 1)


def _radius95_m(
    landmark_map: LandmarkMap, registration: Registration, ranged: int, from_keyframe_m: float
) -> float:
    """From the fit, the keyframes under it, and the rig's centre when it faces elsewhere."""
    keyframes = landmark_map.landmarks.keyframe[registration.inliers.landmark]
    if not len(keyframes):
        return np.inf
    inflation = _FIT_INFLATION * (1 + 30 / (ranged + 1))
    fit = np.linalg.inv(registration.fit.information)[3:5, 3:5].trace() * inflation**2
    mapped = landmark_map.keyframes.variance[keyframes].mean() * _MAP_INFLATION**2
    mapped *= 1 + (from_keyframe_m / _MAP_LEVER_M) ** 2
    turned = abs(
        np.exp(1j * registration.pose.heading)
        - np.exp(1j * landmark_map.keyframes.heading[keyframes]).mean()
    )
    centre = landmark_map.constants.centre_variance * turned**2
    return float(1.9 * np.sqrt(fit + mapped + centre + _LEAST_ERROR_M**2))
