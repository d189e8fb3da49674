"""A test walk's `truth.csv`. It is for scoring: nothing that trains may import this."""

from typing import Annotated

from pydantic import Field

from rigd.errors import InputError
from rigd.site.config import Strict
from rigd.site.points import Coordinate
from rigd.site.table import Number, read_table
from rigd.site.timing import Seconds
from rigd.site.walk import TRUTH_FILE, Walk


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
    return dict(sorted(poses.items()))
