"""Which way is ahead. To pictures, cables that are all one place on are a rig turned round."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rigd.models.arrays import Floats, norm, wrap
from rigd.models.rig_fitting.acceptance import NotCalibrated
from rigd.models.rig_fitting.adjustment import departures
from rigd.models.rig_fitting.guesses import resized
from rigd.models.rig_fitting.layout import centred, places_of, spun
from rigd.models.rig_fitting.settings import FACING
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.geometry.state import FOCAL, MOUNT_TURN, by_camera


@dataclass(frozen=True)
class _Way:
    rig: Rig
    spin: float
    changes: int  # cameras on another cable, and twice those mounted anew
    unlikeness: float  # of the usual camera to the nominal one in its place


def facing_ahead(rig: Rig, nominal: Rig, twists: Floats, names: Sequence[str]) -> Rig:
    """By cameras that are plainly the survey's; or else the fewest changes; or the way it went."""
    ways: dict[bytes, _Way] = {}
    for spin in sorted(wrap(nominal.yaw[:, None] - rig.yaw).ravel(), key=abs):
        turned = centred(spun(rig, spin), nominal)
        ways.setdefault(places_of(turned, nominal).tobytes(), _way(turned, spin, nominal))
    likest, *others = sorted(ways.values(), key=lambda way: way.unlikeness)
    unmistakable = all(FACING.lead * likest.unlikeness < way.unlikeness for way in others)
    if unmistakable and likest.unlikeness < FACING.same_camera_rad:
        return likest.rig
    fewest = min(way.changes for way in ways.values())
    tied = [way for way in ways.values() if way.changes == fewest]
    velocities = twists[:, 0] + 1j * twists[:, 1]
    least = FACING.ahead_share * max(np.abs(velocities).mean(), FACING.least_speed_m_s)
    ahead = [way for way in tied if (velocities.mean() * np.exp(1j * way.spin)).real > least]
    for choices in (tied, ahead):
        if len(choices) == 1:
            return choices[0].rig
    either = ", or else ".join(_swapped(way.rig, nominal, names) for way in tied)
    raise NotCalibrated(
        f"{either} are swapped, so the rig's heading is unknown: put the cables right, give each"
        " camera's yaw_deg in site.toml, or calibrate on a walk that goes straight ahead"
    )


def _way(rig: Rig, spin: float, nominal: Rig) -> _Way:
    places = places_of(rig, nominal)
    known = resized(nominal[places], rig.size)
    remounted = np.abs(wrap(rig.yaw - known.yaw)) > FACING.remounted_rad
    changes = (places != np.arange(len(rig))).sum() + 2 * remounted.sum()
    own = by_camera(departures(rig, known))
    # A zoom moves a picture's edge as a turn of about half as many radians does.
    unlikeness = np.hypot(norm(own[:, MOUNT_TURN]), own[:, FOCAL] / 2)
    return _Way(rig, spin, int(changes), float(np.median(unlikeness)))


def _swapped(rig: Rig, nominal: Rig, names: Sequence[str]) -> str:
    return " and ".join(names[k] for k, place in enumerate(places_of(rig, nominal)) if k != place)
