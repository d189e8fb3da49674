"""How far a pose can be trusted."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigd.models.arrays import Floats, Ints, Mask, dot, norm
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.cells import CELLS, EYE_LEVEL, ROWS, cell_centres, cells_of
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.search import Registration

_CENTRES = cell_centres()


class Cues(NamedTuple):
    constant: float
    explained: float
    breadth: float
    crowding: float
    recognised: float
    missing: float
    afloat: float


_COEFFICIENTS = Cues(1.1, 6.8, 3.1, -2.1, 1.0, -2.6, -0.6)


@dataclass(frozen=True)
class Evidence:
    contradicted: float  # of the textured parts where landmarks were due, the share that had none
    changed: bool  # more is contradicted than is usual on this site
    cues: Cues
    ranged: int  # matched landmarks of known distance
    textured: Floats
    support: Floats
    matches: Ints
    recognised: Ints

    @property
    def weight(self) -> float:
        return float(np.dot(_COEFFICIENTS, self.cues))


def is_textured(query: Query) -> bool:
    return bool(query.texture.sum() >= 10)


def weigh(landmark_map: LandmarkMap, registration: Registration) -> Evidence:
    inliers, landmarks, query = registration.inliers, landmark_map.landmarks, registration.query
    texture, due = query.texture, _due(landmark_map, registration)
    cells = query.cells[inliers.feature]
    ranged = np.isfinite(landmarks.sigma[inliers.landmark])

    def holding(chosen: Mask) -> Mask:
        return np.bincount(cells[chosen], minlength=CELLS) > 0

    close = ranged & (landmarks.inverse_depth[inliers.landmark] > 1 / 20)
    close &= inliers.similarity > 0.8
    rare = landmarks.commonness[inliers.landmark] < RARITY.rare
    by_bearing = np.bincount(cells[close & EYE_LEVEL[cells]] // ROWS)
    breadth = 1 + np.minimum(by_bearing / 2, 1).sum()
    good = inliers.similarity > 0.75
    matched = holding(good)
    explained = texture[EYE_LEVEL & matched].sum() / (texture[EYE_LEVEL].sum() + 1)
    offsets = landmark_map.keyframes.position - registration.pose.position
    nearest = offsets[norm(offsets).argmin()]
    cues = Cues(
        constant=1.0,
        explained=explained,
        breadth=np.log(breadth),
        crowding=np.log((3 + by_bearing.sum()) / breadth),
        recognised=np.log1p(holding(close & rare).sum()),
        missing=np.log1p(due[EYE_LEVEL & ~matched].sum()),
        afloat=np.log1p(0.75 * abs(nearest[2]) / landmark_map.constants.height_scatter_m),
    )
    watched = due * (EYE_LEVEL & (texture > 0))
    contradicted = (watched.sum() - watched[np.unique(cells)].sum()) / (watched.sum() + 5)
    dulled = 2 * np.count_nonzero(inliers.similarity < 0.85) > len(inliers)
    changed = bool(contradicted > landmark_map.constants.changed_share and not dulled)
    count, view = len(query.rig), query.features.view[inliers.feature]
    camera = query.cameras[(_CENTRES @ query.rig.rotation[query.cameras, :, 2].T).argmax(1)]
    textured = np.bincount(camera, texture, count)
    support = np.bincount(camera, texture * matched, count) / (textured + 0.5)
    uncommon = landmarks.commonness[inliers.landmark] < RARITY.common
    return Evidence(
        float(contradicted),
        changed,
        cues,
        int(ranged.sum()),
        textured,
        support,
        np.bincount(view[good], minlength=count),
        np.bincount(view[good & uncommon], minlength=count),
    )


def _due(landmark_map: LandmarkMap, registration: Registration) -> Floats:
    """For each cell of the view, from 0 to 1: how surely a landmark should be found there."""
    cells = cells_of(registration.expected.direction)
    return np.minimum(np.bincount(cells, chances(landmark_map, registration), CELLS) / 4, 1)


def chances(landmark_map: LandmarkMap, registration: Registration) -> Floats:
    """For each expected landmark, from 0 to 1: how surely it should be found."""
    expected, landmarks = registration.expected, landmark_map.landmarks
    rows = expected.landmark
    cosine = dot(expected.direction @ registration.pose.rotation.T, landmarks.direction[rows])
    # A landmark is found again if many keyframes saw it, from about this side and distance.
    chance: Floats = np.exp(
        24 * (cosine - 1) - 0.55 * (expected.extent - landmarks.extent[rows]) ** 2
    )
    chance *= np.minimum(landmarks.observations[rows] / 6, 1)
    chance *= expected.extent > registration.query.rays.extent.min(initial=np.inf) - 0.5
    return chance
