"""A test walk's `truth.csv`. It is for scoring: nothing that trains may import this."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from rigd.errors import InputError
from rigd.site.config import Strict
from rigd.site.points import Coordinate
from rigd.site.table import Number, read_table
from rigd.site.timing import Seconds
from rigd.site.walk import TRUTH_FILE, Walk

_FASTEST_M_S = 10.0  # a stroll, typed in centimetres
_WIDE_M = 100.0  # within less, the rig may have been carried from place to place


class TruePose(Strict):
    """Where the rig was at a frame set."""

    frame: Annotated[int, Field(ge=0)]
    t: Seconds
    x: Coordinate
    y: Coordinate
    heading_deg: Number


def read_truth(walk: Walk) -> dict[int, TruePose]:
    """By frame set's number (ascending); empty if the walk has no `truth.csv`."""
    path = walk.path / TRUTH_FILE
    if not path.exists():
        return {}
    table = read_table(path, list(TruePose.model_fields))
    poses: dict[int, TruePose] = {}
    for line, pose in table.parse(TruePose).items():
        if poses.setdefault(pose.frame, pose) != pose:
            raise InputError(f"{table.where(line)}: frame {pose.frame} has another pose above")
    _check_unit([poses[frame] for frame in sorted(poses)], path)
    return dict(sorted(poses.items()))


def _check_unit(poses: Sequence[TruePose], path: Path) -> None:
    """Or every fix would be blamed for it."""
    rows = np.reshape([(pose.t, pose.x, pose.y) for pose in poses], (-1, 3))
    duration_s = np.ptp(rows[:, 0]) if poses else 0
    way_m = np.hypot(*np.diff(rows[:, 1:], axis=0).T).sum()
    if way_m > _FASTEST_M_S * duration_s and np.ptp(rows[:, 1:], axis=0).max() > _WIDE_M:
        raise InputError(
            f"{path}: the rig covers {way_m:.0f} m in {duration_s:.0f} s, so x and y seem to"
            " be in centimetres or millimetres; give them in metres"
        )
