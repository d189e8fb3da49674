"""What is expected of a rig and its faults. Sizes are standard deviations."""

from dataclasses import dataclass
from math import radians


@dataclass(frozen=True)
class RigScatter:
    """How far each camera may be from what is believed of it, and all of them together."""

    turn_rad: float = 0.0
    shift_m: float = 0.0
    focal: float = 0.0  # a share
    centre_px: float = 0.0
    radial: float = 0.0
    delay_s: float = 0.0
    readout_s: float = 0.0
    shared_focal: float = 0.0
    shared_readout_s: float = 0.0
    height_m: float = 0.0


@dataclass(frozen=True)
class FaultSettings:
    """Chances are odds against a sound rig, of which nothing has been seen yet.

    They err high: a view that can't rule a fault out should have a radius that allows for it.
    """

    knock_rad: float = radians(3.0)  # of one camera, about each axis
    knock_chance: float = 0.06
    refocus: float = 0.03  # a share of the focal length, of one camera or all
    refocus_chance: float = 0.02
    all_refocused_chance: float = 0.12
    stale_m: float = 0.15  # a picture from a moment ago; from further off, it matches nothing
    stale_rad: float = radians(4.0)
    stale_chance: float = 0.004
    any_twist: tuple[float, ...] = (0.7, 0.7, 1.0)  # m/s, m/s and rad/s, of a rig that is pushed
    jolt_chance: float = 0.05
    another_rig: RigScatter = RigScatter(
        turn_rad=radians(2.0), shift_m=0.01, focal=0.025, centre_px=5.0, radial=0.01
    )
    another_rig_chance: float = 0.06
    # No standing survey shows these, so they are learned on the move.
    timing: RigScatter = RigScatter(delay_s=0.003, readout_s=0.002, shared_readout_s=0.014)


@dataclass(frozen=True)
class UpdateSettings:
    scales: tuple[float, ...] = (5.0, 2.0)  # of the Cauchy loss, step by step
    free_scales: tuple[float, ...] = (12.0, 5.0, 2.0)  # where cameras may be a degree out
    inflation: float = 2.0  # of a corner's noise
    cell_correlation: float = 0.3  # between the errors of two matches in one cell
    # One camera alone places the rig by slight perspective, which the map's errors distort.
    lone_inflation: float = 5.0  # of the variance
    company: int = 12  # matches in the other cameras, that end it
    # Shaking and the map's own errors.
    each_picture: RigScatter = RigScatter(turn_rad=radians(0.06), focal=0.002)
    negligible_chance: float = 1e-5  # a fault below it is left out of the mixture
    rematch_sigmas: float = 3.0  # rays that moved further may have lost their matches
    max_rematches: int = 3
    fault_inflation: float = 6.0  # of the variance, where the rig was surely not as believed


@dataclass(frozen=True)
class CrossCheckSettings:
    """A camera's support is the share of its textured cells that hold a match."""

    hazard: float = 0.01  # of a new fault between two frame sets, against a rig not yet seen
    witnesses: int = 3  # cameras that must support a place that needs a fault
    min_anchors: int = 18  # that must support any from cold
    unwitnessed_cost: float = 2.8  # log-odds; two that are free to turn fit any room of the plan
    unwitnessed_margin: float = -1.5  # to which that brings it at most
    silence_cost: float = 0.6  # if two cameras show nothing of it, the other two may be stale
    full_jury: int = 4  # cameras that match, and so check each other well
    unchecked_inflation: float = 1.2  # of the fit's variance, for each one fewer; not the map's
    unnoticed_m: float = 0.01  # by which such a fault moves even a tight fit
    free: RigScatter = RigScatter(turn_rad=radians(2.0), shift_m=0.02, focal=0.03)
    min_cells: float = 4.0  # textured ones, for a camera to have a vote
    min_support: float = 0.33  # with less, it dissents
    ample_matches: int = 20  # with so many, it looks where it should, and the room has changed
    stale_matches: int = 6  # with no more, it may show another place
    stale_support: float = 0.12  # likewise
    remount_support: float = 0.25  # that a new mount must reach, as moved furniture looks like one
    kept_share: float = 0.8  # of their matches, that the other cameras must keep
    held_radii: float = 1.5  # by which it may move a track
    held_zoom: float = 0.02  # and refocus the cameras that hold it
    max_zoom: float = 0.08  # that it may need
    min_matches: int = 10  # that agree on a camera's own rotation; fewer agree by chance
    max_corners: int = 300  # the strongest, that are tried for that; bounds the time
    max_matches: int = 120  # of those; likewise
    min_similarity: float = 0.75  # of those
    samples: int = 600  # pairs of them
    tolerance_rad: float = radians(1.5)  # takes in a position that is a decimetre off
    max_tilt_rad: float = radians(35.0)  # upright descriptors match no further
    same_mount_rad: float = radians(20.0)  # within it, a picture may be that camera's
    knock_reach_rad: float = radians(8.0)  # a camera turned further is mounted anew
    swap_cost: float = 2.5  # log-odds against each picture that comes from another camera
    max_swap_cost: float = 4.5  # cables are all unplugged at once, too
    remount_cost: float = 6.0  # log-odds against a camera mounted anew
    wiring_reach: float = 5.0  # wirings this much less likely than the best are still tried
    lens_trust: float = 0.25  # in a wiring's fit: a rough map suits the wrong one by chance
    changed_lens_trust: float = 0.08  # where none fits without a fault
    wiring_gap: float = 2.5  # one that stays this close leaves the heading unknown
    suspicious_chance: float = 0.2  # of a fault, above which other wirings are tried
    stale_m: float = 0.25  # a camera that puts the rig this far off shows another place
    vote_lead: float = 1.3  # a camera votes for the place that gives it this many times the matches
    vote_matches: int = 7  # and this many more
    named_turn_rad: float = radians(0.7)  # a smaller one is within the survey's own calibration
    named_refocus: float = 0.012  # likewise


FAULTS = FaultSettings()
UPDATE = UpdateSettings()
CROSS_CHECK = CrossCheckSettings()
