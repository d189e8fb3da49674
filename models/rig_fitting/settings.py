"""The thresholds of fitting a rig to a map. Sizes are standard deviations."""

from dataclasses import dataclass
from math import radians

from rigd.models.vision.calibrating.settings import RigScatter
from rigd.models.vision.features.corners import Detail

_MANY_CORNERS = Detail(1, (400, 300, 200, 100, 50))  # a loud shirt takes the strongest
_ANY_RIG = RigScatter(
    turn_rad=radians(4.0),
    focal=0.05,
    centre_px=6.0,
    radial=0.015,
    delay_s=0.01,
    readout_s=0.003,
    shared_focal=0.1,
    shared_readout_s=0.02,
    height_m=0.3,
)


@dataclass(frozen=True)
class ChoiceSettings:
    """Which frame sets of the recordings are looked at."""

    max_frame_sets: int = 240  # that are tracked; bounds time and memory
    max_views: int = 40  # that the cameras are adjusted to; more add little
    least_step_s: float = 0.09  # between frame sets; enough to track by
    stretch_s: float = 2.0  # long enough for evidence to add up
    pause_s: float = 20.0  # put between recordings, so that no track runs on into the next
    same_view: float = 0.9  # correlation of thumbnails, above which the rig has hardly moved
    thumbnail_px: tuple[int, int] = (24, 18)
    max_gap_s: float = 0.6  # sets further apart say nothing of the speed between them


@dataclass(frozen=True)
class GuessSettings:
    """The rigs that are tried until one recognises the place. A step is what a search forgives."""

    zoom_step: float = 1.12
    zoom_steps: int = 5  # each way
    height_step_m: float = 0.2
    height_steps: int = 4
    pitch_step_rad: float = radians(7.0)  # of all cameras together
    pitch_steps: int = 2
    turned_over_steps: float = 2.0  # all cameras upside down are as unlikely as so many steps
    max_guesses: int = 120  # bounds the time that an unknown place takes
    probes: int = 9  # views on which a guess is proved
    probes_per_guess: int = 3  # those on which it is first tried
    hopeful_margin: float = -2.5  # log-odds; tracking makes a run of such views fine
    promising_share: float = 0.3  # of the probes that must be fine, or as a last resort hopeful
    max_followed: int = 3  # promising guesses; tracking is slow while it finds nothing
    fov_step: float = 1.15  # corners are sought as for the survey's lens, zoomed by such steps


@dataclass(frozen=True)
class Build:
    """How far the cameras of one kind of trolley sit from where the survey's did."""

    chance: float
    shift_m: float  # each by itself
    outwards_m: float  # all together, on a ring of another size


_BUILDS = Build(0.8, 0.004, 0.0), Build(0.15, 0.015, 0.1), Build(0.05, 0.15, 0.1)
_SHAKING = RigScatter(turn_rad=radians(0.06), focal=0.002)


@dataclass(frozen=True)
class FitSettings:
    scatter: RigScatter = _ANY_RIG
    builds: tuple[Build, ...] = _BUILDS  # the survey's, a larger or smaller one, and any other
    lens_flaw_px: float = 1.5  # near a picture's corner; that of a slightly tilted lens
    each_picture: RigScatter = _SHAKING  # and the map's own errors
    # A point on a level edge matches anywhere along it, so a map may hold it much too far off.
    # Beside a flat wall, a few such would decide a camera's height and focal length.
    max_range_m: float = 12.0
    common_trust: float = 0.2  # in a landmark that looks like many others, as those do
    steps_per_scale: int = 2  # of the loss
    shared_radial: tuple[float, float] = (0.1, 0.03)  # another make of lens
    detail: Detail = _MANY_CORNERS
    rounds: int = 2  # of recognising and adjusting; the second has the views that the first missed
    enough_share: float = 0.9  # of the frame sets that end up fine; with it, one round will do
    new_view: float = 0.5  # share of a wholly new view, below which one repeats another
    twist_noise: tuple[float, ...] = (0.02, 0.02, 0.02)  # m/s, m/s, rad/s, from neighbouring sets
    least_twist: float = 0.2  # m/s or rad/s; a slower rig shows nothing of its shutter
    attached_share: float = 0.25  # what came along for as much of a walk is left out of all of it
    same_mount_rad: float = radians(5.0)  # views that agree within it vote for one mount
    # The heading is that which most cameras keep within the first, or else within the second.
    kept_yaw_rad: tuple[float, ...] = (radians(0.5), radians(10.0))


@dataclass(frozen=True)
class AimingSettings:
    below_share_of_best: float = 0.4  # of the landmarks due; a camera that finds fewer is aimed
    min_similarity: float = 0.78  # of a match by looks alone
    max_off_axis_rad: float = radians(65.0)  # further out, a picture's plane stretches too much
    tolerance_rad: float = radians(1.2)  # within which matches agree
    min_agreeing: int = 15  # of all views together; fewer agree by chance
    samples: int = 20_000  # pairs of matches; enough if one match in fifty is right
    max_zoom: float = 1.8  # either way; corners match no further


@dataclass(frozen=True)
class FacingSettings:
    same_camera_rad: float = radians(0.7)  # within it, a camera may be the survey's own
    lead: float = 2.5  # times as unlike must every other way make the cameras
    remounted_rad: float = radians(20.0)  # further from every nominal yaw, a camera is mounted anew
    ahead_share: float = 0.7  # of its speed, for a rig to have been pushed ahead
    least_speed_m_s: float = 0.1  # a slower one only stood or turned


@dataclass(frozen=True)
class AcceptanceSettings:
    """What a calibration must rest on."""

    min_views: int = 3  # different ones; with fewer, a moved shelf can't be outvoted
    min_camera_views: int = 2  # in which each camera matches the map
    min_matches: int = 6  # close ones, for such a view
    min_similarity: float = 0.8  # of a close match
    # A camera that finds far less of what is due than the best one does matches by luck.
    min_share_of_best: float = 0.15
    max_error_m: float = 0.03  # that the calibration's own doubt adds to a fix
    moved_rad: float = radians(1.0)  # a view that turns a camera further contradicts the rest
    moved_zoom: float = 0.025  # likewise
    max_moved_share: float = 0.3  # of the views; more are no changed furniture
    moved_at_end: int = 3  # as many last views show a camera that is no longer as fitted


CHOICE = ChoiceSettings()
GUESSES = GuessSettings()
FIT = FitSettings()
AIMING = AimingSettings()
FACING = FacingSettings()
ACCEPTANCE = AcceptanceSettings()
