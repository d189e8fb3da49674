"""The thresholds of mapping a walk. Until the stops give the scale, metres are rough."""

from dataclasses import dataclass
from math import radians


@dataclass(frozen=True)
class FrameSettings:
    """Which frame sets are read, and the first look at a sample of them."""

    min_interval_s: float = 0.18  # sets closer in time add only work
    max_sets: int = 9_000  # that far apart; a walk is adjusted as a whole, in memory
    # Within a pair: for parallax, and then for brisk and for slow turns.
    intervals_s: tuple[float, ...] = (0.8, 0.35, 1.6)
    min_pairs: int = 30  # that are looked at
    max_pairs: int = 300  # in search of turns; bounds the time
    turning_pairs: int = 16  # that tell what travels with the rig
    min_moved: int = 4  # corners, for a camera to show a turn
    turning_cameras: int = 3  # that must show it; a side camera alone sees it in any move
    min_turned_px: float = 130.0  # working pixels; well beyond a pusher's sway
    min_stayed: int = 15  # corners in one picture that show a pusher without any turn
    max_growth: float = 0.08  # of their height in the picture
    absent_share: float = 0.35  # of the pairs that may show fewer
    sway_share: float = 0.6  # of a turn's shift; what shifts less has stayed with the rig


@dataclass(frozen=True)
class OdometrySettings:
    """Following the rig from one frame set to the next."""

    # The floor under a ray's noise, with the rig as typed and as calibrated.
    typed_noise_rad: float = radians(0.5)
    calibrated_noise_rad: float = radians(0.12)
    inverse_depth: float = 0.35  # 1/m, of a usual room; it sets the rough scale
    inverse_depth_sigma: float = 0.8  # 1/m, of a corner that was seen once
    ranged_sigma: float = 0.1  # 1/m; below it, a landmark's depth counts as known
    ranged_life: int = 4  # sets for which such a landmark is sought; it may cross a blind gap
    depth_share: float = 0.08  # by which any depth may be off
    depth_penalty: float = 0.03  # in similarity, for a match off its depth; it sorts out tiles
    rough_scales: tuple[float, ...] = (8, 4, 2, 1.5)  # of the loss, in standard deviations
    fine_scales: tuple[float, ...] = (1.5, 1, 1)
    min_similarity: float = 0.65  # of a match; neighbouring sets look much alike
    max_voters: int = 300  # matches; bounds the time
    common_weight: float = 0.2  # of a match that is not distinct
    crowd: float = 6.0  # matches within 45 degrees, at which each counts half
    max_coast_s: float = 0.8  # for which the last velocity is trusted
    reach_m_s: float = 0.7  # by which the velocity may have changed
    max_reach_m: float = 1.2  # further on, too little is matched
    grid: int = 7  # places tried along each axis
    turn_bin_rad: float = radians(2.0)  # of the vote on the heading
    turn_rad_s: float = radians(150.0)  # by which the turn rate may have changed
    gate: float = 2.5  # standard deviations, within which a match fits
    min_inliers: int = 12  # fewer agree by chance
    min_distinct: int = 4  # of them; tiles alone fit a move by whole tiles
    retries: int = 3  # sets that may fail in a row before a new piece begins
    min_corners: int = 20  # with fewer, a set counts as dark


@dataclass(frozen=True)
class PathSettings:
    """Keyframes, their pairs, and their priors as standard deviations."""

    keyframe_m: float = 0.38  # so that three keyframes share landmarks, even in a doorway
    nearness_range: tuple[float, float] = (0.8, 1.8)  # by which near walls shorten that step
    keyframe_rad: float = radians(28.0)  # likewise in a turn
    min_keyframes: int = 4  # a shorter piece can't be placed
    # An earlier map's rig is sound if so many of each camera's distinct matches meet in this band.
    sound_share: float = 0.6
    sound_band: float = 5.0
    pilot_sets: int = 70  # that give the first calibration
    pilot_share: float = 0.6  # of the usual step between its keyframes, as its scale is rough
    lags: tuple[int, ...] = (1, 2, 3)  # keyframes this far apart in time are always matched
    neighbours: int = 3  # matched besides, from other passes
    neighbour_m: float = 2.5  # at most this far away
    min_meeting: int = 10  # distinct matches that show two passes to be in one room
    step_share: float = 0.7  # of a step's length: odometry holds only where landmarks fail
    aligning_share: float = 0.02  # along it, while pairs of keyframes give direction but no scale
    step_m: float = 0.003
    step_rad: float = radians(4.0)
    settled_m: float = 0.025  # a step that changes by less in a round of adjusting has settled
    max_repeats: int = 4  # of such rounds in all; on a long walk some step always wavers
    adrift: float = 30.0  # metres and radians; keeps a piece without stops solvable
    stop_m: float = 0.02  # of the rig on a taped point
    stop_window_s: float = 1.0  # a stop may be named this early or late
    standing_m_s: float = 0.05  # a slower rig stands
    audited: int = 40  # keyframes; a sample is enough


@dataclass(frozen=True)
class LoopSettings:
    """Recognising a place again."""

    min_travel_m: float = 4.0  # nearer along the path, keyframes are tied already
    near_m: float = 2.5  # keyframes further apart share too little
    drift_share: float = 0.08  # of the way between them, that odometry may be off at worst
    radio_window_s: float = 0.8  # either side, to average out the fading
    max_radio_db: float = 7.0  # root mean square difference of two visits to one place
    max_queried: int = 300  # landmarks, the rarest; bounds the time
    noise_factor: float = 1.5  # on the rays' noise, as both sides are estimates
    min_rare: int = 12  # matches of corners that are not common
    position_m: float = 0.02  # standard deviations of a loop
    heading_rad: float = radians(0.3)
    scale: float = 0.015
    anchoring_keyframes: int = 4  # of an earlier map, whose landmarks anchor a later keyframe
    anchoring_m: float = 4.0  # at most this far from it
    agree_m: float = 0.3  # two loops that differ by less, plus the drift between them, agree
    agree_rad: float = radians(8.0)  # likewise
    min_agreeing: int = 2  # loops, for one to count
    min_joining: int = 3  # and where no odometry can check it
    min_joining_rare: int = 80  # matches in them all
    min_lead: float = 2.0  # of those over the best loops that say otherwise
    max_refused_share: float = 0.5  # of the matches with an earlier map; more show a bent path


@dataclass(frozen=True)
class GraphSettings:
    """The pose graph. Standard deviations are for one step that shares `usual_shared` landmarks."""

    usual_shared: int = 100
    position_m: float = 0.004
    heading_rad: float = radians(0.1)
    scale: float = 0.006
    max_doubt: float = 30.0  # times those, for a step that shares nothing
    gate: float = 30.0  # chi squared of four degrees of freedom, widened for unmodelled drift
    informative: float = 3.0  # a loop that shrinks a variance by this factor is solved for at once
    steps: int = 4  # of Gauss-Newton
    stop_m: float = 0.03  # more than the adjustment's, so that only a blunder is rejected
    stop_gate: float = 6.0  # chi squared for each degree of freedom
    max_stop_scatter_m: float = 0.25  # stops that fit worse can't hold a map
    max_bend: float = 0.15  # of the stops' spread; no path is bent further to try them
    min_stop_spread_m: float = 1.0  # closer stops give no scale
    min_inside: float = 0.97  # the share of a path that lies in the rooms, if rightly placed


@dataclass(frozen=True)
class PlaceSettings:
    """Marks along the path, for the networks; and the keyframes that the map keeps."""

    spacing_m: float = 1.0  # about that of a standing survey
    max_marks: int = 1500  # on a longer path they lie further apart
    reach_share: float = 0.7  # of the spacing: a path that passes this near visits a mark
    tick_s: float = 0.05  # to which a visit is timed
    min_visit_s: float = 0.3  # a shorter one holds too few packets
    frame_sets: int = 3  # of a visit, the nearest to its mark
    frame_reach_m: float = 0.35  # from the mark, for all but the nearest
    kept_m: float = 0.6  # between the keyframes that the map keeps
    kept_lever_m: float = 0.4  # a turn counts as a move of a point this far out
    renewed_m: float = 0.7  # an earlier keyframe this near a later one can't be behind a wall
    renewed_in_room_m: float = 1.5  # and within one room, the later one sees the same this far
    # A later walk carries on the earlier map's errors in heading and scale; this far out, they
    lever_m: float = 4.0  # add as much as those in its place
    min_break_m: float = 1.0  # the rig is not interpolated over a longer gap in the frames
    min_break_s: float = 1.0  # a shorter stretch without a path is not worth a note


FRAMES = FrameSettings()
ODOMETRY = OdometrySettings()
PATH = PathSettings()
LOOPS = LoopSettings()
GRAPH = GraphSettings()
PLACES = PlaceSettings()
