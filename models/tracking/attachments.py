"""Notice what moves with the rig, such as whoever pushes it.

After a move, the room's corners have left their part of the view or are the map's. What is still
there, and looks more like itself a moment ago than like anything mapped, has come along.
"""

import numpy as np

from rigd.models.arrays import Ints, Mask
from rigd.models.tracking.motion import new_views
from rigd.models.tracking.settings import ATTACHMENTS
from rigd.models.vision.features.corners import TRACKING
from rigd.models.vision.features.descriptors import unpack
from rigd.models.vision.features.settings import CORNERS
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.cells import CELLS
from rigd.models.vision.localizing.scoring import Verdict
from rigd.models.vision.localizing.search import Registration


class Attachments:
    def __init__(self) -> None:
        self._score = np.zeros(CELLS)
        self._anchor: Registration | None = None
        self._compared_s = -np.inf

    @property
    def cells(self) -> Mask:
        masked: Mask = self._score > ATTACHMENTS.min_score
        return masked

    def observe(self, time_s: float, landmarks: Landmarks, verdict: Verdict) -> None:
        now, anchor = verdict.registration, self._anchor or verdict.registration
        moved = new_views(anchor.pose, now.pose) >= ATTACHMENTS.compare_every
        due = self.cells.any() and time_s - self._compared_s >= ATTACHMENTS.release_every_s
        if moved or due:
            hits = _recurring(landmarks, anchor, verdict) & (moved | self.cells)
            self._score += (1 - ATTACHMENTS.memory) * (hits - self._score)
            self._compared_s = time_s
        self._anchor = now if moved else anchor


def _recurring(landmarks: Landmarks, anchor: Registration, verdict: Verdict) -> Mask:
    now, before = verdict.registration.query, anchor.query
    # A frozen picture comes along too, but is a fault to name.
    rows = _unmapped(verdict.registration, CORNERS.bold_strength)
    rows = rows[~np.isin(now.features.view[rows], verdict.stale)]
    earlier = _unmapped(anchor, CORNERS.clear_strength)
    descriptors = now.features.descriptor[rows]
    here, there = (
        rays.astype(np.float32)
        for rays in (now.rays.direction[rows], before.rays.direction[earlier])
    )
    alike = descriptors @ before.features.descriptor[earlier].T
    alike *= here @ there.T > np.float32(np.cos(ATTACHMENTS.sway_rad))
    again = alike.max(1, initial=0)
    back = again > ATTACHMENTS.min_similarity
    mapped = unpack(landmarks.descriptor.take(verdict.registration.nearby.landmark, 0))
    as_mapped = (descriptors[back] @ mapped.T).max(1, initial=0)
    rows = rows[back][again[back] > as_mapped + ATTACHMENTS.lead_over_map]
    hits: Mask = np.bincount(now.cells[rows], minlength=CELLS) > 1
    return hits


def _unmapped(registration: Registration, strength: float) -> Ints:
    """The corners in cells without landmarks. Finer ones than every view has would cost time."""
    query = registration.query
    matched = np.bincount(query.cells[registration.inliers.feature], minlength=CELLS) > 1
    large = query.features.level >= TRACKING.first_level
    return np.flatnonzero(~matched[query.cells] & large & (query.features.strength > strength))
