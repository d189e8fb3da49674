"""A walk's trajectory in the TUM format, which evo and most SLAM tools read."""

import math
from collections.abc import Iterable

import structlog

from rigd.errors import InputError
from rigd.evaluation.outcomes import Truth
from rigd.evaluation.walks import mapped_poses, track_of, truth_of
from rigd.pipeline.model import Model
from rigd.site.truth import read_truth
from rigd.site.walk import TRUTH_FILE, Walk

Pose = tuple[float, float, float, float]  # the walk's own seconds, x, y and heading in degrees
log = structlog.get_logger()


def located_poses(model: Model, walk: Walk, method: str, all_positions: bool) -> list[Pose]:
    """The format has no way to say that a heading is unknown, so none is made up unasked."""
    track = track_of(model, walk, method)
    poses = [
        (time_s, fix.x, fix.y, fix.heading_deg or 0.0)
        for time_s, fix in track
        if fix.x is not None and fix.y is not None
        if all_positions or fix.heading_deg is not None
    ]
    lack = "no position" if all_positions else "no heading; --all-positions writes them as 0"
    if not poses:
        raise InputError(f"{walk.path}: its fixes have {lack}")
    if left_out := len(track) - len(poses):
        log.warning(f"{left_out} of {len(track)} fixes are left out, as they have {lack}")
    return poses


def true_poses(walk: Walk) -> list[Pose]:
    """At the times of its fixes."""
    if not read_truth(walk):
        raise InputError(f"{walk.path}: it has no {TRUTH_FILE}, or no row in it")
    return _poses(truth_of(walk, {}).truths)


def survey_poses(model: Model, walk: Walk) -> list[Pose]:
    """The path that training has found."""
    if not (truths := mapped_poses(model, walk)):
        raise InputError(f"{walk.path}: the model holds no path of it; is it a survey walk?")
    return _poses(truths)


def _poses(truths: Iterable[Truth]) -> list[Pose]:
    return [(each.time_s or 0, each.x, each.y, each.heading_deg or 0) for each in truths]


def tum_text(poses: Iterable[Pose]) -> str:
    """The rig's x axis points along its heading, and z is up."""
    lines = ["# timestamp tx ty tz qx qy qz qw"]
    for time_s, x, y, heading_deg in sorted(poses):
        half = math.radians(heading_deg) / 2
        lines.append(
            f"{time_s:.6f} {x:.4f} {y:.4f} 0 0 0 {math.sin(half):.8f} {math.cos(half):.8f}"
        )
    return "\n".join(lines) + "\n"
