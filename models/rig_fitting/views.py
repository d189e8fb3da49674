"""Find where in the map frame sets were taken, and how fast the rig then went."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rigd.models.answers import Sighting
from rigd.models.arrays import Floats, Mask, wrap
from rigd.models.locator import Locator
from rigd.models.rig_fitting.settings import CHOICE, FIT
from rigd.models.rig_fitting.stretches import FrameSet, Stretch
from rigd.models.tracking.motion import new_views
from rigd.models.tracking.tracker import Tracker
from rigd.models.vision.calibrating.voting import supporters
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.state import TWIST, State
from rigd.models.vision.localizing.cells import CELLS


@dataclass(frozen=True)
class PlacedView:
    frame_set: FrameSet
    state: State  # its pose and twist; at first, also the cameras as it alone has them
    margin: float  # of its evidence over what a fine fix needs
    fine: bool
    supporters: tuple[int, ...]  # the cameras that vouch for it
    attached: Mask  # by cell: filled by whoever pushes the rig
    twist: Floats  # as far as it is known without this view's own pictures
    twist_sigma: Floats


@dataclass(frozen=True)
class Followed:
    views: list[PlacedView]  # fine ones, none of which repeats another
    fine: int  # frame sets
    tried: int


def from_cold(
    locator: Locator, frame_set: FrameSet, moving: bool, patient: bool
) -> PlacedView | None:
    """Its likeliest place, however unlikely that is."""
    observation, unseen = frame_set.observe(), locator.unseen_rig(moving)
    assert unseen is not None
    pictures, _ = locator.pictures(observation, np.zeros(CELLS, bool))
    return _placed(frame_set, locator.search(observation, pictures, unseen, patient, ()), unseen)


def follow(locator: Locator, stretches: Iterable[Stretch]) -> Followed:
    """Walks are tracked as `serve` would, and standing takes located as `locate` would."""
    tracker, unseen = Tracker(locator), locator.unseen_rig(moving=True)
    assert unseen is not None
    walked, stood = list[PlacedView | None](), list[PlacedView | None]()
    for stretch in stretches:
        for frame_set in stretch.frame_sets:
            if stretch.moving:
                tracker.update(frame_set.time_s, frame_set.observe())
                walked.append(_placed(frame_set, tracker.sighting, unseen))
            else:
                stood.append(from_cold(locator, frame_set, moving=False, patient=True))
    path, stops = ([view for view in views if view and view.fine] for views in (walked, stood))
    # A standing view is the sharper of two alike, and one with a speed the more telling.
    ranked = stops + sorted(_with_motion(path), key=lambda view: not view.twist.any())
    views = sorted(_different(ranked), key=lambda view: view.frame_set.time_s)
    stride = max(-(-len(views) // CHOICE.max_views), 1)
    return Followed(views[::stride], len(path) + len(stops), len(walked) + len(stood))


def _placed(frame_set: FrameSet, sighting: Sighting, unseen: State) -> PlacedView | None:
    if (verdict := sighting.verdict) is None or sighting.pictures is None:
        return None
    return PlacedView(
        frame_set,
        verdict.state or unseen.at(verdict.registration.pose),
        verdict.margin,
        verdict.fine,
        tuple(supporters(verdict).tolist()),
        sighting.pictures.attached,
        unseen.twist,
        np.sqrt(unseen.covariance.diagonal()[TWIST]),
    )


def _with_motion(path: Sequence[PlacedView]) -> list[PlacedView]:
    """With the speed that the poses before and after give, and the pusher from the start.

    Alone, a frame set can't tell a slow shutter from a brisk rig.
    """
    usual = sum(view.attached.astype(int) for view in path) > FIT.attached_share * len(path)
    views = [replace(view, attached=view.attached | usual) for view in path]
    for at in range(1, len(path) - 1):
        view, others = views[at], (path[at - 1], path[at + 1])
        steps_s = np.array([other.frame_set.time_s - view.frame_set.time_s for other in others])
        if np.abs(steps_s).max() <= CHOICE.max_gap_s:
            moves = np.array([_move(view.state.pose, other.state.pose) for other in others])
            twists = moves / steps_s[:, None]
            sigma = np.hypot(FIT.twist_noise, np.ptp(twists, axis=0) / 2)
            views[at] = replace(view, twist=twists.mean(0), twist_sigma=sigma)
    return views


def _move(start: Pose, end: Pose) -> Floats:
    shift = (end.position - start.position) @ start.rotation
    return np.append(shift[:2], wrap(end.heading - start.heading))


def _different(views: Sequence[PlacedView]) -> list[PlacedView]:
    """Without those that repeat an earlier one, and so share its errors."""
    kept: list[PlacedView] = []
    for view in views:
        if all(new_views(view.state.pose, other.state.pose) >= FIT.new_view for other in kept):
            kept.append(view)
    return kept
