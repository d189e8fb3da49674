"""Refuse a calibration that its views do not fix, and say why."""

from collections.abc import Sequence

import numpy as np

from rigd.models.arrays import Ints, norm
from rigd.models.errors import ModelError
from rigd.models.rig_fitting.adjustment import Adjusted, departures
from rigd.models.rig_fitting.settings import ACCEPTANCE
from rigd.models.rig_fitting.views import Followed, PlacedView
from rigd.models.vision.geometry.rig import NO_SIZE, Rig
from rigd.models.vision.geometry.state import FOCAL, MOUNT_TURN, by_camera

_ADVICE = "walk some metres through a furnished, surveyed place, and turn the rig round on the way"


class NotCalibrated(ModelError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"not calibrated: {cause}")


def has_views(followed: Followed) -> bool:
    return len(followed.views) >= ACCEPTANCE.min_views


def require_views(followed: Followed) -> None:
    if not followed.views:
        raise NotCalibrated(
            "no surveyed place was recognised: is this the model of the place? If the lenses or"
            " mounts are of quite another kind, give their fov_deg and yaw_deg in site.toml"
        )
    if not has_views(followed):
        raise NotCalibrated(
            f"too few different fine views: {len(followed.views)}, and {ACCEPTANCE.min_views} are"
            f" needed; {_ADVICE}"
        )


def matching_views(adjusted: Adjusted) -> Ints:
    """By camera, in how many it saw what is mapped."""
    counts: Ints = (adjusted.matches >= ACCEPTANCE.min_matches).sum(0)
    return counts


def weak_cameras(adjusted: Adjusted, share_of_best: float) -> list[int]:
    """Those that match in few views, or find far less of what is due than the best one."""
    shares = adjusted.matches.sum(0) / (adjusted.due.sum(0) + 1)
    weak = (matching_views(adjusted) < ACCEPTANCE.min_camera_views) | (
        shares < share_of_best * shares.max()
    )
    return [int(camera) for camera in np.flatnonzero(weak & (adjusted.rig.size != NO_SIZE).any(1))]


def require_cameras(adjusted: Adjusted, names: Sequence[str]) -> None:
    if weak := weak_cameras(adjusted, ACCEPTANCE.min_share_of_best):
        raise NotCalibrated(
            f"{' and '.join(names[camera] for camera in weak)} saw too little that is mapped:"
            f" covered, blurred or frozen? If not, {_ADVICE}"
        )
    if not adjusted.error_m <= ACCEPTANCE.max_error_m:
        raise NotCalibrated(
            f"the views leave fixes in doubt by {100 * adjusted.error_m:.0f} cm; {_ADVICE}"
        )


def require_one_rig(rig: Rig, views: Sequence[PlacedView], names: Sequence[str]) -> None:
    """`views` were placed with `rig`, so each should have found its cameras as they are there."""
    for camera, name in enumerate(names):
        moved = [_has_moved(view, rig, camera) for view in views if camera in view.supporters]
        at_end = sum(moved[-ACCEPTANCE.moved_at_end :]) == ACCEPTANCE.moved_at_end
        if at_end or sum(moved) > ACCEPTANCE.max_moved_share * len(views):
            raise NotCalibrated(
                f"{name} is not the same in all views ({sum(moved)} of {len(moved)} differ): is it"
                " loose, was it knocked on the way, or are these recordings of two rigs? Give only"
                " what was recorded with the rig as it is now"
            )


def _has_moved(view: PlacedView, rig: Rig, camera: int) -> bool:
    own = by_camera(departures(view.state.rig, rig))[camera]
    turned = norm(own[MOUNT_TURN]) > ACCEPTANCE.moved_rad
    return bool(turned or abs(own[FOCAL]) > ACCEPTANCE.moved_zoom)
