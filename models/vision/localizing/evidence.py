"""How far a pose can be trusted.

Counting matches is not enough: another room with the same lockers gives many. But there the
matches lie to one side, or on a floor and ceiling that could be anywhere; expected landmarks stay
away, and the rig seems to float or sink. Where the pose is right, distinctive matches agree from
several sides, even if a wide baseline or clutter leaves most of each picture unexplained.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigd.models.arrays import Floats, Ints, Mask, dot, norm
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.cells import (
    CELLS,
    COLUMNS,
    EYE_LEVEL,
    ROWS,
    cell_centres,
    cells_of,
)
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.search import Registration
from rigd.models.vision.localizing.settings import EVIDENCE

_CENTRES = cell_centres()
_AZIMUTHS = np.arctan2(_CENTRES[::ROWS, 1], _CENTRES[::ROWS, 0])
_BEARINGS = np.exp(1j * _AZIMUTHS)
# (COLUMNS, COLUMNS): whether a column lies outside the sector round another.
_OUTSIDE = np.abs(np.angle(_BEARINGS[:, None] / _BEARINGS)) > EVIDENCE.sector_rad / 2


class Cues(NamedTuple):
    """What speaks for or against a pose, on scales on which it adds up. Cells are at eye level."""

    constant: float
    explained: float  # the share of the textured cells that hold a good match
    recognised: float  # cells at any height that hold a close match of something rare
    crowding: float  # close matches for each bearing that has any: one object gives many
    corroborated: float  # how far matches beat chance, outside the sector where they do so most
    missing: float  # cells where landmarks were due, and none came
    refuted: float  # those of them that show something else
    afloat: float  # how far the rig seems above or below the nearest keyframe


# From tools/tuning/fit_evidence.py.
WEIGHTS = Cues(
    constant=-2.85,
    explained=4.0,
    recognised=1.77,
    crowding=-0.91,
    corroborated=0.61,
    missing=-0.7,
    refuted=-0.19,
    afloat=-1.02,
)


@dataclass(frozen=True)
class Evidence:
    """Arrays are by camera."""

    contradicted: float  # of the textured cells where landmarks were due, the share that had none
    changed: bool  # more is contradicted than is usual on this site, and by several cameras
    cues: Cues
    ranged: int  # matched landmarks of known distance
    due: Floats  # cells where landmarks should be found
    textured: Floats  # cells
    support: Floats  # the share of them that hold a good match
    matches: Ints  # good ones
    recognised: Ints  # good matches of uncommon landmarks

    @property
    def anchors(self) -> float:
        """The ranged matches, and a little for each other: those tie the rig to a line only."""
        return self.ranged + EVIDENCE.unranged_worth * max(int(self.matches.sum()) - self.ranged, 0)

    @property
    def weight(self) -> float:
        """The log-odds of the pose over those that a fine fix needs, before rivals and Wi-Fi."""
        return float(np.dot(WEIGHTS, self.cues))


def is_textured(query: Query) -> bool:
    """Whether the pictures show enough for a surveyed place to be recognised."""
    return bool(query.texture.sum() >= EVIDENCE.min_textured_cells)


def weigh(
    landmark_map: LandmarkMap, registration: Registration, stale: tuple[int, ...] = ()
) -> Evidence:
    inliers, landmarks, query = registration.inliers, landmark_map.landmarks, registration.query
    cells, view = query.cells[inliers.feature], query.features.view[inliers.feature]
    commonness = landmarks.commonness[inliers.landmark]
    ranged = np.isfinite(landmarks.sigma[inliers.landmark])
    near = ranged & (landmarks.inverse_depth[inliers.landmark] > 1 / EVIDENCE.max_range_m)
    close = near & (inliers.similarity > EVIDENCE.close_similarity)
    good = inliers.similarity > EVIDENCE.good_similarity
    matched, cameras = _holding(cells[good]), _Cameras(query, stale)
    seen, due = query.texture * EYE_LEVEL, _due(landmark_map, registration)

    surprise = _by_bearing(cells, _surprise(inliers.similarity, commonness) * near)
    explained = cameras.jury(seen * matched) / (cameras.jury(seen) + 1)
    cues = Cues(
        constant=1.0,
        explained=explained.max(),
        recognised=np.log1p(_holding(cells[close & (commonness < RARITY.rare)]).sum()),
        crowding=_crowding(cells[close]),
        corroborated=np.log1p((_OUTSIDE @ surprise).min()),
        missing=np.log1p(cameras.jury(due * EYE_LEVEL * ~matched).min()),
        refuted=cameras.jury(due * seen * ~matched).min(),
        afloat=np.log1p(_afloat(landmark_map, registration)),
    )

    watched = cameras.each(due * (seen > 0))
    absent = cameras.each(due * (seen > 0) * ~_holding(cells))
    contradicted = float(absent.sum() / (watched.sum() + EVIDENCE.prior_due_cells))
    # One camera alone can't tell a changed place from a fault of its own.
    witnesses = absent > EVIDENCE.witness_share * (watched + EVIDENCE.prior_camera_cells)
    changed = contradicted > landmark_map.constants.changed_share and witnesses.sum() > 1
    # Blur hides landmarks too, but it also dulls the matches that remain.
    dulled = 2 * np.count_nonzero(inliers.similarity < EVIDENCE.sharp_similarity) > len(inliers)
    textured, count = cameras.each(query.texture), len(query.rig)
    return Evidence(
        contradicted,
        bool(changed and not dulled),
        cues,
        int(ranged.sum()),
        cameras.each(due),
        textured,
        cameras.each(query.texture * matched) / (textured + EVIDENCE.prior_camera_cells),
        np.bincount(view[good], minlength=count),
        np.bincount(view[good & (commonness < RARITY.common)], minlength=count),
    )


def chances(landmark_map: LandmarkMap, registration: Registration) -> Floats:
    """For each expected landmark, from 0 to 1: how surely it should be found."""
    expected, landmarks = registration.expected, landmark_map.landmarks
    rows = expected.landmark
    cosine = dot(expected.direction @ registration.pose.rotation.T, landmarks.direction[rows])
    # A landmark is found again if many keyframes saw it, from about this side and distance.
    turned = 2 * (1 - cosine) / EVIDENCE.refound_within_rad**2
    resized = ((expected.extent - landmarks.extent[rows]) / EVIDENCE.refound_within_levels) ** 2
    chance: Floats = np.exp(-(turned + resized) / 2)
    chance *= np.minimum(landmarks.observations[rows] / EVIDENCE.sure_observations, 1)
    finest = registration.query.rays.extent.min(initial=np.inf)
    chance *= expected.extent > finest - EVIDENCE.levels_below_finest
    return chance


class _Cameras:
    """Sums over the cells that each camera faces."""

    def __init__(self, query: Query, stale: tuple[int, ...]) -> None:
        self._present = [camera for camera in query.cameras if camera not in stale]
        self._count = len(query.rig)
        axes = query.rig.rotation[query.cameras, :, 2]
        self._facing = query.cameras[(_CENTRES @ axes.T).argmax(1)]

    def each(self, by_cell: Floats) -> Floats:
        return np.bincount(self._facing, by_cell, self._count).astype(float)

    def jury(self, by_cell: Floats) -> Floats:
        """Totals without each camera in turn, if enough remain: any one may be at fault."""
        sums = self.each(by_cell)[self._present]
        totals: Floats = sums.sum() - sums * (len(sums) > EVIDENCE.min_jury)
        return totals


def _holding(cells: Ints) -> Mask:
    return np.bincount(cells, minlength=CELLS) > 0


def _by_bearing(cells: Ints, worth: Floats) -> Floats:
    """For each column at eye level. A cell counts by its best match: neighbours err together."""
    best = np.zeros(CELLS)
    np.maximum.at(best, cells, worth.astype(float))
    sums: Floats = (best * EYE_LEVEL).reshape(COLUMNS, ROWS).sum(1)
    return sums


def _surprise(similarity: Floats, commonness: Floats) -> Floats:
    """From 0 to 1: the log of how much nearer a match is than chance comes on this site."""
    ratio = (EVIDENCE.never_alike - commonness) / (EVIDENCE.never_alike - similarity)
    surprise: Floats = np.clip(np.log(ratio), 0, 1)
    return surprise


def _crowding(cells: Ints) -> float:
    by_bearing = np.bincount(cells[EYE_LEVEL[cells]] // ROWS)
    breadth = 1 + np.minimum(by_bearing / 2, 1).sum()
    return float(np.log((EVIDENCE.prior_matches + by_bearing.sum()) / breadth))


def _afloat(landmark_map: LandmarkMap, registration: Registration) -> float:
    """About in standard deviations of the survey's own heights."""
    offsets = landmark_map.keyframes.position - registration.pose.position
    scatter_m = landmark_map.constants.height_scatter_m * EVIDENCE.height_slack
    return float(abs(offsets[norm(offsets).argmin(), 2]) / scatter_m)


def _due(landmark_map: LandmarkMap, registration: Registration) -> Floats:
    """For each cell of the view, from 0 to 1: how surely a landmark should be found there."""
    cells = cells_of(registration.expected.direction)
    summed = np.bincount(cells, chances(landmark_map, registration), CELLS)
    return np.minimum(summed / EVIDENCE.landmarks_for_due, 1)
