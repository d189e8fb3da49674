"""Say how the rig differs from the one that the map or a calibration knows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from rigd.models.vision.calibrating.settings import CROSS_CHECK
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.geometry.state import FOCAL, MOUNT_TURN, State, by_camera
from rigd.models.vision.localizing.scoring import Verdict


def camera_warnings(
    known: Rig, learned: State | None, verdict: Verdict, names: Sequence[str]
) -> tuple[str, ...]:
    """Changes are those `learned` over many views, if any were; otherwise this one view's."""
    if verdict.state is None:
        return ()
    return (
        *_swaps(verdict.state, names, verdict.heading_known),
        *_changes(known, learned or verdict.state, tuple(names)),
        *_stale(verdict, names),
    )


def _swaps(state: State, names: Sequence[str], sure: bool) -> Iterator[str]:
    if state.swapped:
        doubt = "" if sure else ", or else other cameras are"
        yield f"{_listed(names, state.swapped)} are swapped since the survey{doubt}"


@lru_cache(1)  # what was learned seldom changes
def _changes(known: Rig, state: State, names: tuple[str, ...]) -> tuple[str, ...]:
    """Only what is beyond both the survey's own calibration and the present doubt."""
    known, rig = known[np.array(state.wiring)], state.rig
    turns = np.arccos(np.clip(((rig.rotation * known.rotation).sum((1, 2)) - 1) / 2, -1, 1))
    zooms = rig.lens[:, 0] / known.lens[:, 0] - 1
    sigmas = np.sqrt(np.maximum(by_camera(state.covariance.diagonal()), 0))
    flipped = rig.upside_down != known.upside_down
    turned = turns - sigmas[:, MOUNT_TURN].max(1) > CROSS_CHECK.named_turn_rad
    warnings = []
    for camera, name in enumerate(names):
        changes = []
        if flipped[camera]:
            changes.append("upside down")
        elif turned[camera]:
            changes.append(f"turned by about {np.degrees(turns[camera]):.0f} deg")
        if abs(zooms[camera]) - sigmas[camera, FOCAL] > CROSS_CHECK.named_refocus:
            changes.append(f"refocused by about {abs(zooms[camera]):.0%}")
        if changes:
            warnings.append(
                f"{name} is {' and '.join(changes)}: fixes allow for it, and `rigd calibrate`"
                " stores it"
            )
    return tuple(warnings)


def _stale(verdict: Verdict, names: Sequence[str]) -> Iterator[str]:
    if verdict.disputed:
        backing = np.setdiff1d(np.flatnonzero(verdict.evidence.matches), verdict.stale).tolist()
        yield (
            f"the cameras show two places: {_listed(names, verdict.stale)} against"
            f" {_listed(names, backing)}; are some pictures stale?"
        )
    else:
        for camera in verdict.stale:
            yield f"{names[camera]} shows another place, and is left out: is it stale?"


def _listed(names: Sequence[str], cameras: Sequence[int]) -> str:
    *others, last = (names[camera] for camera in cameras)
    return f"{', '.join(others)} and {last}" if others else last
