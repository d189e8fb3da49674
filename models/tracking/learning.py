"""What the filter keeps of the cameras from one frame set to the next.

Each set is fitted over every fault, so one set needs no memory. But a shelf that was moved looks
like a camera that was turned, until the rig goes on. So a change is only kept while most recent
views agree on it, and always as a departure from the known rig: it can't drift, and it heals.
"""

from collections import deque
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from rigd.models.arrays import Floats, norm
from rigd.models.tracking.motion import new_views
from rigd.models.tracking.settings import LEARNING
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import turn
from rigd.models.vision.geometry.state import DELAY, FOCAL, MOUNT_TURN, READOUT, State, by_camera
from rigd.models.vision.localizing.scoring import Verdict


class RigLearner:
    def __init__(self, known: State) -> None:
        self._known, self.rig = known.rig, known
        # By camera: its turn from the known mount as a rotation vector, then its zoom.
        self._seen: list[deque[Floats]] = [deque(maxlen=LEARNING.views) for _ in known.wiring]
        self._timing = by_camera(np.arange(len(known.mean)))[:, [DELAY, READOUT]].ravel()
        self._at: Pose | None = None
        self._time_s = -np.inf

    def observe(self, time_s: float, verdict: Verdict) -> None:
        """Take in a fine fix."""
        state, pose = verdict.state, verdict.registration.pose
        if state is None or verdict.evidence.changed:
            return
        moved = self._at is None or new_views(self._at, pose) >= LEARNING.every_views
        due = not 0 <= time_s - self._time_s < LEARNING.every_s
        if not (moved or due or state.wiring != self.rig.wiring):
            return
        self._at, self._time_s = pose if moved else self._at, time_s
        wiring = np.array(state.wiring)
        known, rig = self._known[wiring], state.rig
        turns = [cv2.Rodrigues(matrix)[0].ravel() for matrix in rig.rotation @ known.rotation.mT]
        departures = np.column_stack([np.array(turns), rig.lens[:, 0] / known.lens[:, 0] - 1])
        matching = np.flatnonzero(verdict.evidence.matches >= LEARNING.min_matches).tolist()
        seeing = [picture for picture in matching if picture not in verdict.stale]
        for picture in seeing if len(seeing) > 1 else ():  # one alone would agree with itself
            self._seen[wiring[picture]].append(departures[picture])
        # The same view again says nothing more of the shutter.
        sound = moved and verdict.fault_chance < 0.5
        self.rig = self._believed(state, state if sound else self.rig)

    def _believed(self, state: State, timed: State) -> State:
        wiring = np.array(state.wiring)
        departures = np.array([_consensus(seen) for seen in self._seen])
        if (norm(departures[:, :3]) > LEARNING.least_turn_rad).sum() > len(wiring) / 2:
            # A turn that all cameras share is the rig's heading.
            departures[:, 2] -= np.median(departures[:, 2])
        turned = norm(departures[:, :3]) > LEARNING.least_turn_rad
        zoomed = np.abs(departures[:, 3]) > LEARNING.least_zoom
        lens = self._known.lens.copy()
        lens[:, 0] *= 1 + departures[:, 3] * zoomed
        rotation = turn(departures[:, :3] * turned[:, None]) @ self._known.rotation
        base = replace(self._known, lens=lens, rotation=rotation)[wiring]
        base = replace(base, size=self._known.size, fov_deg=self._known.fov_deg)

        mean, variance = np.zeros(len(state.mean)), self.rig.covariance.diagonal().copy()
        by_camera(variance)[:, MOUNT_TURN] = turned[wiring, None] * LEARNING.turn_sigma_rad**2
        by_camera(variance)[:, FOCAL] = (turned | zoomed)[wiring] * LEARNING.zoom_sigma**2
        covariance, block = np.diag(variance), np.ix_(self._timing, self._timing)
        mean[self._timing], covariance[block] = timed.mean[self._timing], timed.covariance[block]
        return State(base, state.wiring, mean, covariance)


def _consensus(seen: deque[Floats]) -> Floats:
    """The departure that most views agree on; none, if too few do."""
    views = np.array(seen).reshape(-1, 4)
    turned, zoomed = (
        norm(views[:, :3]) > LEARNING.least_turn_rad,
        abs(views[:, 3]) > LEARNING.least_zoom,
    )
    if not (turned | zoomed).any():
        return np.zeros(4)
    turns = Rotation.from_rotvec(views[:, :3]).as_quat()
    agree = np.abs(turns @ turns.T) > np.cos(LEARNING.agree_rad / 2)
    if agree.sum(1).max() <= LEARNING.views // 2:
        return np.zeros(4)
    most = agree[agree.sum(1).argmax()]
    return np.append(Rotation.from_quat(turns[most]).mean().as_rotvec(), np.median(views[most, 3]))
