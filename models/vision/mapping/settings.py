"""The thresholds of mapping, stage by stage."""

from dataclasses import dataclass
from math import radians


@dataclass(frozen=True)
class KeyframeSettings:
    """Which pictures are mapped, and which are compared."""

    max_visits_per_mark: int = 3  # the latest ones; more add only time
    budget: int = 600  # beyond it, a mark's earlier visits are not worth their memory
    max_frame_sets_tried: int = 4  # to fill in a camera that one set lacks
    max_baseline_m: float = 12.0  # keyframes further apart share too little
    min_features: int = 200  # in the whole survey; fewer can't make a map
    projection_sample: int = 20_000  # descriptors from which their short form is learned


@dataclass(frozen=True)
class MirrorSettings:
    """Noticing a floor plan whose y runs the wrong way."""

    keyframes: int = 12  # asked; a sample is enough
    neighbours: int = 4  # of each of them
    slack_rad: float = radians(12.0)  # between a typed angle and a seen one
    min_off_line_m: float = 0.4  # in a nearly straight row, the tape's errors would decide
    min_marks: int = 6  # among fewer, two swapped names look the same
    min_votes: int = 4  # for the mirror image
    min_lead: float = 3.0  # its votes over those for the plan as typed


@dataclass(frozen=True)
class AlignmentSettings:
    """Choosing the relative poses that can be trusted."""

    moves_per_keyframe: int = 4  # a false move is weaker than a keyframe's real ones
    min_share_of_best: float = 0.5  # of the matches of its keyframes' strongest move
    max_turn_error_rad: float = radians(5.0)  # against the fitted headings
    bearing_slack_rad: float = radians(4.0)  # against the typed positions
    max_sidestep_medians: float = 5.0  # as the tape's errors are this survey's own
    matches_per_view_pair: int = 25  # enough to calibrate, and quick to adjust
    # Two keyframes can agree on a false move, so at first the marks count this many times.
    firmness: float = 20.0
    # For a move sought with a nominal rig and no expectation.
    free_tolerance_rad: float = radians(2.5)
    # Between a move and its keyframes' present poses, when far apart.
    max_aim_error_rad: float = radians(5.0)
    min_fitting_share: float = 0.5  # of a move's matches that those poses must explain
    # Standard deviations; a wider band would join look-alike rooms.
    max_band_between_groups: float = 3.0
    # Where no move is seen, the poses must make this many likely matches meet, and also
    min_meeting: int = 6
    lead_over_chance: float = 2.0  # this many times as many as chance would
    likely_lead: float = 0.03  # in similarity over chance, of a likely match
    aims: int = 41  # headings tried for a keyframe that nothing holds
    aim_sigmas: float = 3.0  # within this much of the typed one


@dataclass(frozen=True)
class TrackSettings:
    """Joining matches into landmarks."""

    max_misfit: float = 1.5  # pyramid levels by which sizes may contradict depths
    max_links_per_feature: int = 10  # that vote on its depth
    min_links_per_pair: int = 12  # fewer fall in the band by chance
    # Summed similarity above the least: one very good match, or several fair ones.
    min_support: float = 0.2
    max_error: float = 3.0  # standard deviations, for an observation to be kept
    min_observations: int = 20  # that fix a keyframe's pose
    horizon_m: float = 40.0  # landmarks beyond it fix the heading alone
    # Metres, and the most commonness beyond them. Above it, most turn out to lie outside the walls.
    far_commonness: tuple[tuple[float, float], ...] = ((8.0, 0.8), (16.0, 0.6))
    min_group: int = 4  # linked keyframes that may overrule what was typed
    few_observations: int = 300  # with fewer, a keyframe is also indexed by its other corners
    min_height_scatter_m: float = 0.015  # no floor is more even


@dataclass(frozen=True)
class AdjustmentSettings:
    """The bundle adjustment, and its priors as standard deviations."""

    min_depth: float = 0.02  # cosine below which a landmark counts as behind its camera
    enough_observations: int = 100_000  # with more, poses are fitted to a sample
    enough_per_keyframe: int = 300  # that the sample keeps
    enough_per_landmark: int = 16  # at most; a landmark costs the square of its observations
    max_sample_share: float = 0.7  # a larger sample saves nothing
    batch: int = 300_000  # observations that are worked on at once; bounds the memory
    max_variances: int = 600  # keyframes whose variance is solved for; others are interpolated
    step_shares: tuple[float, ...] = (1.0, 0.4, 0.1)  # tried in turn, until the cost falls
    tilt_rad: float = radians(1.0)  # of a trolley on a floor
    height_m: float = 0.015  # of a floor's unevenness
    min_mark_m: float = 0.01  # no rig is set on a mark more exactly
    min_heading_rad: float = radians(1.0)  # nor aimed more exactly
    usual_mark_m: float = 0.03  # the usual scatter of a rig on a mark
    usual_heading_rad: float = radians(4.0)  # and of its heading
    usual_weight: int = 3  # as how many marks those count against the survey's own
    huber: float = 2.5  # standard deviations beyond which a mark pulls no harder
    mistyped_m: float = 30.0  # of a position that is no longer believed
    typo_sigmas: float = 5.0  # a mark this far off was mistyped
    min_typo_m: float = 0.12  # less is not worth a note
    min_typo_rad: float = radians(15.0)  # likewise
    # Observations share their small faults, so priors count this many times.
    pose_emphasis: float = 3.0
    rig_emphasis: float = 10.0  # and more for the rig, which they all share


@dataclass(frozen=True)
class RigSettings:
    """Standard deviations of a camera from what was typed."""

    # Focal length as a share, centre in pixels, and the two radial terms.
    own_lens: tuple[float, ...] = (0.025, 6.0, 6.0, 0.02, 0.01)
    shared_lens: tuple[float, ...] = (0.15, 3.0, 3.0, 0.15, 0.05)  # among cameras typed alike
    roll_rad: float = radians(3.0)
    pitch_rad: float = radians(5.0)  # the least cared for when mounting
    yaw_rad: float = radians(2.0)
    guessed_yaw_rad: float = radians(15.0)  # where the typed one was wrong
    mount_shift_m: tuple[float, ...] = (0.03, 0.01, 0.03)  # of one camera: outwards, sideways, up
    shared_outwards_m: float = 0.2  # of the ring on which all cameras sit
    own_readout_s: float = 0.003
    shared_readout_s: float = 0.02  # from a global shutter to a whole frame period
    delay_s: float = 0.015  # half a frame period
    changed_rad: float = radians(0.75)  # two calibrations of one camera differ by less
    changed_sigmas: float = 2.5  # or by this many times the later one's own doubt


@dataclass(frozen=True)
class YawSettings:
    """Finding the cameras' yaws from the pictures."""

    pairs: int = 30  # of keyframes that vote; a sample is enough
    steps: int = 72  # round the circle; the adjustment does the rest
    slack_rad: float = radians(3.0)  # for a match, as the lenses are not yet known
    min_matches: int = 5  # between two cameras, for them to vote
    max_matches: int = 40  # so that no one poster decides
    near_rad: float = radians(20.0)  # a vote is no more exact; yaws this near count as one
    alike_rad: float = radians(35.0)  # cameras whose turns differ by less agree with each other
    min_votes: float = 30.0  # for a camera's yaw; fewer may come from one false move
    min_loss: float = 0.1  # the share of its votes that a camera must lose as typed
    min_lead: float = 1.1  # in observations that fit, over the rig as typed
    named_rad: float = radians(8.0)  # a camera that ends further from its typed yaw gets a note


@dataclass(frozen=True)
class CarriedSettings:
    """Noticing what travels with the rig. Lengths are in working pixels."""

    cell_px: int = 16  # of the mask
    sway_px: float = 60.0  # how far a pusher's shirt strays between two pictures
    max_ratio: float = 0.8  # Lowe's; stricter than elsewhere, as tiles stay in place too
    reach_cells: int = 3  # round a corner that stayed
    min_stayed: int = 3  # corners within that reach; a lone one may be a tile's
    min_share: float = 0.4  # of the pairs in which they stayed there, or the sets that show them
    min_lead: float = 3.0  # of that share in their own camera, over the others
    min_pairs: int = 8  # fewer could agree by chance, so they count as this many
    min_turns: int = 4  # likewise, where the rig surely turned
    min_patch: int = 10  # corners that stayed and recur, for more to be sought
    shown_in: int = 8  # sets in which they are sought
    min_corners: int = 40  # that recur in one camera, for their looks to be learned
    max_corners: int = 2000  # that are kept of them; bounds the time
    min_similarity: float = 0.82  # of a corner to one of those
    min_alike_share: float = 0.25  # of the corners within reach; fewer are alike by chance
    min_keyframes: int = 6  # of a standing survey; fewer see the same room from anywhere
    pairs: int = 16  # that are compared


@dataclass(frozen=True)
class AuditSettings:
    """Trying the map on its own keyframes. Margins are log-odds."""

    stray_m: float = 0.12  # a keyframe found this far off stands elsewhere
    stray_rad: float = radians(8.0)  # or turned this far
    stray_margin: float = 2.5  # the evidence needed to move it far
    stray_explained: float = 0.4  # and the share of its view explained there
    nearby_m: float = 0.4  # a shorter move needs neither
    # Of the usual number of observations; with fewer, it is sought elsewhere.
    weak_share: float = 0.6
    mix_up_m: float = 4.0  # takes are mixed up between marks this near
    # Of a pose's matches from a keyframe on that very spot: an identical room.
    twin_share: float = 0.25
    max_trials: int = 40  # searches for impostors; bounds the time
    min_trials: int = 10  # fewer say nothing of their tail
    max_hidden_share: float = 0.6  # of the map, for a trial to be fair
    min_shared_landmarks: int = 30  # a keyframe that shares this many sees the same room
    impostor_m: float = 0.5  # a pose this far off is another place
    lead_over_impostors: float = 1.5  # that a fine fix keeps
    impostor_quantile: float = 0.95  # one twin room must not decide for a whole site
    room_under_usual: float = 3.5  # evidence that a right pose may lack
    max_leniency: float = 2.3  # down to even odds; below, wrong poses are common on any site
    untried_leniency: float = 1.0  # without enough trials; hardly a wrong pose comes this close
    max_scatter_m: float = 0.2  # of the marks; more is a fault of the table, not the tape
    min_camera_share: float = 0.05  # of the busiest camera's observations


@dataclass(frozen=True)
class AmbiguitySettings:
    """Other moves between two keyframes that no third one checks."""

    min_checked: int = 5  # landmarks that a third keyframe saw too
    step_rad: float = radians(0.5)
    steps: int = 16  # to either side of each bearing
    slack_rad: float = radians(0.4)  # of a match, now that rig and tilt are known
    same_move_rad: float = radians(2.5)  # nearer ones are for the adjustment to tell apart
    rival_share: float = 0.8  # of the best move's votes
    min_votes: float = 20.0  # the best of so many moves gets fewer by chance


KEYFRAMES = KeyframeSettings()
MIRROR = MirrorSettings()
ALIGNMENT = AlignmentSettings()
TRACKS = TrackSettings()
ADJUSTMENT = AdjustmentSettings()
RIG = RigSettings()
YAWS = YawSettings()
CARRIED = CarriedSettings()
AUDIT = AuditSettings()
AMBIGUITY = AmbiguitySettings()
