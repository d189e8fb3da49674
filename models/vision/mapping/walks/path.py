"""Where the rig was at each frame set of a walk."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, Ints, Table, wrap
from rigd.models.vision.geometry.rig import Poses, heading_of, level_rotation
from rigd.models.vision.mapping.walks.settings import PATH


@dataclass(frozen=True)
class Path(Table):
    """In the order of time. A new piece begins wherever the rig was lost."""

    frame_set: Ints
    time_s: Floats
    piece: Ints
    place: Floats  # x + iy
    heading: Floats  # without jumps within a piece
    nearness: Floats  # of what the rig saw, as a multiple of the usual inverse depth

    def pieces(self) -> Iterator[Ints]:
        """The rows of each."""
        starts = np.flatnonzero(np.diff(self.piece)) + 1
        return (rows for rows in np.split(np.arange(len(self)), starts) if len(rows))

    def without_scraps(self) -> "Path":
        """Less the pieces that are too short to be placed."""
        counts = np.bincount(self.piece[self.keyframes()], minlength=1)
        return self[counts[self.piece] >= PATH.min_keyframes]

    @property
    def xy(self) -> Floats:
        return np.column_stack([self.place.real, self.place.imag])

    @property
    def poses(self) -> Poses:
        return Poses(level_rotation(self.heading), np.pad(self.xy, ((0, 0), (0, 1))))

    def twists(self) -> Floats:
        """(rows, 3), as in `Motion`."""
        twists = np.zeros((len(self), 3))
        for rows in self.pieces():
            time_s, heading = self.time_s[rows], self.heading[rows]
            velocity = np.gradient(self.place[rows], time_s) * np.exp(-1j * heading)
            twists[rows] = np.column_stack(
                [velocity.real, velocity.imag, np.gradient(heading, time_s)]
            )
        return twists

    def progress(self) -> Floats:
        """How far the rig has moved and turned by each row, in keyframes' worth."""
        moved, turned = np.abs(np.diff(self.place)), np.abs(np.diff(self.heading))
        steps = np.hypot(moved / PATH.keyframe_m, turned / PATH.keyframe_rad)
        return np.concatenate([[0], np.cumsum(steps * (np.diff(self.piece) == 0) + 1e-6)])

    def keyframes(self, share: float = 1.0) -> Ints:
        """Rows at this share of the usual step, with both ends of every piece."""
        chosen, reach_m = [], PATH.keyframe_m / np.clip(self.nearness, *PATH.nearness_range)
        for rows in self.pieces():
            chosen.append(rows[0])
            for row in rows[1:].tolist():
                moved = abs(self.place[row] - self.place[chosen[-1]]) / reach_m[row]
                turned = (self.heading[row] - self.heading[chosen[-1]]) / PATH.keyframe_rad
                if np.hypot(moved, turned) >= share or row == rows[-1]:
                    chosen.append(row)
        return np.array(chosen, np.intp)

    def through(self, keyframes: Ints, poses: Poses) -> "Path":
        """Bent to pass through these poses. The rows between keep their place among them."""
        progress, place = self.progress(), poses.position[:, :2] @ [1, 1j]
        turn = np.unwrap(wrap(heading_of(poses.rotation) - self.heading[keyframes]))
        between = np.interp(progress, progress[keyframes], np.arange(len(keyframes)))
        before = np.minimum(between.astype(int), len(keyframes) - 2)
        ends = np.array([before, before + 1])
        shares = np.array([before + 1 - between, between - before])
        carried = place[ends] + (self.place - self.place[keyframes[ends]]) * np.exp(1j * turn[ends])
        heading = self.heading + (shares * turn[ends]).sum(0)
        return replace(self, place=(shares * carried).sum(0), heading=heading)
