"""What is believed of a standing survey's poses: that they are level, and about as typed."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from rigd.models.arrays import Floats, Mask, norm, wrap
from rigd.models.vision.geometry.rig import Poses, heading_of
from rigd.models.vision.mapping.keyframes import TypedPoses
from rigd.models.vision.mapping.normal_equations import Pull
from rigd.models.vision.mapping.settings import ADJUSTMENT


@dataclass(frozen=True)
class MarkPrior:
    typed: TypedPoses
    mark_m: float = 0.05  # standard deviation of the rig's place on a mark, along each axis
    heading: float = float(np.radians(6.0))
    misplaced: frozenset[int] = frozenset()  # keyframes whose typed position is not believed
    misturned: frozenset[int] = frozenset()
    firmness: float = 1.0  # how many times a typed position counts

    def departures(self, poses: Poses) -> Floats:
        """(keyframes, POSE_SIZE): how far each pose is from level and from what was typed."""
        up = poses.rotation[:, :, 2]
        heading = wrap(heading_of(poses.rotation) - self.typed.heading)
        shift = poses.position[:, :2] - self.typed.xy
        return np.column_stack([-up[:, 1], up[:, 0], heading, shift, poses.position[:, 2]])

    def pull(self, poses: Poses) -> Pull:
        """The loss is Huber's: no mark pulls hard."""
        departures, tilt = self.departures(poses), ADJUSTMENT.tilt_rad
        usual = [tilt, tilt, self.heading, self.mark_m, self.mark_m, ADJUSTMENT.height_m]
        sigma = np.tile(usual, (len(poses), 1))
        sigma[list(self.misplaced), 3:5] = ADJUSTMENT.mistyped_m
        sigma[list(self.misturned), 2] = np.pi
        size = np.abs(departures / sigma)
        size[:, 3:5] = norm(size[:, 3:5])[:, None]
        capped = np.minimum(size, ADJUSTMENT.huber)
        emphasis = ADJUSTMENT.pose_emphasis * np.array([1, 1, 1, self.firmness, self.firmness, 1])
        weights = emphasis * ADJUSTMENT.huber / np.maximum(size, ADJUSTMENT.huber) / sigma**2
        cost = np.delete(emphasis * capped * (2 * size - capped), 4, axis=1).sum()
        gradient = (departures * weights).ravel()
        return Pull(float(cost), gradient, sparse.diags_array(weights.ravel()))

    def doubting(self, poses: Poses, sure: Mask) -> "MarkPrior":
        """Without belief in whatever was typed that is far from the poses that are `sure`."""
        departures = self.departures(poses)
        misplaced = norm(departures[:, 3:5]) > max(
            ADJUSTMENT.typo_sigmas * self.mark_m, ADJUSTMENT.min_typo_m
        )
        misturned = np.abs(departures[:, 2]) > max(
            ADJUSTMENT.typo_sigmas * self.heading, ADJUSTMENT.min_typo_rad
        )
        return replace(
            self,
            misplaced=frozenset(np.flatnonzero(misplaced & sure).tolist()),
            misturned=frozenset(np.flatnonzero(misturned & sure).tolist()),
        )

    def fitted(self, poses: Poses, linked: Mask) -> "MarkPrior":
        """With the scatter that this survey's marks turn out to have."""
        departures = self.departures(poses)[linked]
        count = len(departures)
        if count < 3:
            return self

        def pooled(found: float, usual: float) -> float:
            total = (count - 2) * found**2 + ADJUSTMENT.usual_weight * usual**2
            return float(np.sqrt(total / (count - 2 + ADJUSTMENT.usual_weight)))

        # Medians of a Rayleigh and a half-normal distribution; the fit has used up two marks.
        mark_m = np.median(norm(departures[:, 3:5])) / 1.177 * np.sqrt(count / (count - 2))
        heading = np.median(np.abs(departures[:, 2])) / 0.674
        return replace(
            self,
            mark_m=max(pooled(mark_m, ADJUSTMENT.usual_mark_m), ADJUSTMENT.min_mark_m),
            heading=max(pooled(heading, ADJUSTMENT.usual_heading_rad), ADJUSTMENT.min_heading_rad),
        )
