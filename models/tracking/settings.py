"""What the filter expects of a pushed trolley. Margins are log-odds over what a fine fix needs."""

from dataclasses import dataclass
from math import radians

from rigd.models.vision.localizing.settings import Window

_NEAR_PREDICTION = Window(radians(2.5), 0.7)


@dataclass(frozen=True)
class MotionSettings:
    speed_noise: float = 0.5  # m/s by which the speed wanders in a second
    turn_noise: float = 1.2  # rad/s by which the turn rate does
    unsure_speed_m_s: float = 0.6  # by which it may be off, until a track is sure
    sideways_s: float = 0.8  # in which a sideways speed is expected to die down
    uneven_m: float = 20.0  # after so far, its tilt and height are all new
    shake_rad: float = radians(0.4)  # by which they change in any case
    shake_m: float = 0.002
    jolt_sigmas: float = 4.0  # a pose further from its prediction was jolted there
    top_speed_m_s: float = 2.0  # a pose beyond that reach is no continuation
    least_reach_m: float = 0.2  # however short the step
    memory_s: float = 1.0  # after so long unseen, a track says nothing any more
    # A view is new after this far, or this much of a turn.
    new_view_m: float = 1.0
    new_view_rad: float = radians(45.0)


@dataclass(frozen=True)
class TrackSettings:
    even_margin: float = -2.3  # a view with this much speaks neither for nor against a track
    # A bare view is no sign of a wrong track. One that shows something else than the map is.
    refuted_cost: float = 0.4  # for each such cell
    usually_refuted: float = 2.0  # cells, by passers-by and what was moved
    max_history: float = 5.0  # so that a few contrary views end any track
    sure_margin: float = 2.0  # with this much, a track needs no second opinion
    carried_off_cost: float = 2.5  # against a pose that breaks with a fine track
    scant_matches: int = 40  # with fewer in its last view, a track looks closer
    lone_slide_m: float = 0.05  # along each axis, of an unsure track that one camera holds
    gap_cost: float = 1.5  # against a track that a search has found again where it was heading
    max_tracks: int = 3  # places followed at once
    suspect_for_s: float = 2.0  # a track keeps a fault this long, for more views to confirm it
    lasting_dissent: int = 3  # views, after which a camera is asked where it looks
    knocked_share: float = 0.15  # or at once, if it keeps less of its matches
    examine_every_s: float = 1.0  # while that lasts
    search_every_s: float = 0.5  # from cold, while a fine track is short of sure
    doubt_every_s: float = 0.3  # or while its views are too bare to show that it was carried off
    # A patient search holds up the next sets, which are likelier to show the place than it is.
    patient_after_s: float = 1.0  # of being lost
    patient_every_s: float = 2.0
    radio_every_s: float = 0.24  # samples overlap within their window of packets
    sure_radio_every_s: float = 3.0  # a sure track has little use for it
    blame_after_s: float = 1.5  # longer than someone takes to walk past


@dataclass(frozen=True)
class AssociationSettings:
    """Matching near a prediction, where optical flow has failed."""

    window: Window = _NEAR_PREDICTION
    reach_sigmas: float = 3.5  # of the heading, to which it is widened
    max_reach_rad: float = radians(20.0)
    max_matches: int = 200  # the most surprising; bounds the time
    seeds: int = 40  # of those
    least_worth: float = 0.05  # of a match's vote, in similarity above chance
    scales: tuple[float, ...] = (16.0, 8.0, 5.0)  # standard deviations within which one agrees
    inflation: float = 3.0  # of a corner's noise


@dataclass(frozen=True)
class LearningSettings:
    views: int = 7  # of each camera are remembered; a change needs most of them
    every_views: float = 0.2  # new views between two of them
    every_s: float = 0.4  # or this long, so that a standing rig learns too
    min_matches: int = 15  # for a view to say anything of its camera
    agree_rad: float = radians(1.0)
    least_turn_rad: float = radians(0.5)  # less is within the survey's own calibration
    least_zoom: float = 0.008  # likewise
    turn_sigma_rad: float = radians(0.35)  # of what was learned, so that it goes on improving
    zoom_sigma: float = 0.007


@dataclass(frozen=True)
class FlowSettings:
    width_px: int = 304  # the scale that tracking decodes anyway
    window_px: int = 11
    levels: int = 2  # of halving; with fewer, flow slips by a tile, and with more, it jumps
    max_per_view: int = 30  # landmarks carried; bounds the time
    min_kept: int = 20  # of them in all
    min_kept_share: float = 0.5  # of those of the step before
    min_view_share: float = 0.1  # of each view's
    max_steps: int = 12  # since the map was matched; each adds a little drift
    max_views: float = 1.4  # new ones, likewise; only a matched view notices whoever pushes
    max_drift_m: float = 0.012  # the radius that flow alone gives, summed over new views
    sure_drift_m: float = 0.04  # after a view that was sure by itself, whose corners hold well
    scales: tuple[float, ...] = (8.0, 2.0)  # of the Cauchy loss, step by step


@dataclass(frozen=True)
class AttachmentSettings:
    min_similarity: float = 0.85  # of a corner that comes back
    lead_over_map: float = 0.05  # tiles come back too, but look as much like the map's
    sway_rad: float = radians(15.0)  # of a person behind a trolley
    compare_every: float = 0.5  # new views; by then, the room has moved on
    release_every_s: float = 1.0  # a standing rig only notices what has gone
    memory: float = 0.6  # of a cell's score, from one comparison to the next
    min_score: float = 0.5  # so a cell is masked at its second sighting in a row


@dataclass(frozen=True)
class PlaceSettings:
    """The filter over the places."""

    neighbours: int = 8  # the most that a mark leads to
    reach: float = 1.7  # in spacings, so that a grid's diagonals count
    min_shared_landmarks: int = 10  # that show an opening between two marks
    unknown_door: float = 0.1  # the weight of a way between rooms, where no map says
    trail_reach_m: float = 0.65  # two steps along a walk; a trolley is wider than that with a wall
    off_trail: float = 0.1  # the weight of a way between marks, where a walk shows the usual ways
    least_step_m: float = 0.25  # nearer places are left no faster
    headings: int = 8
    speeds_m_s: tuple[float, ...] = (0.5, 1.0, 1.5)
    standing_share: float = 0.3  # of the time
    turn_rate: float = 1.0  # changes of heading a second
    speed_rate: float = 0.4  # changes of speed a second, in either direction
    carried_off_rate: float = 0.002  # a second, to anywhere
    memory_s: float = 0.6  # over which a belief fades
    beliefs_worth: float = 3.0  # independent ones, that any run of them counts as
    least_radius_share: float = 0.5  # of a single belief's; part of its error never averages out


@dataclass(frozen=True)
class ListeningSettings:
    """Following the rig by a level map. A misfit is a reading's squared error over the expected."""

    independent_s: float = 0.4  # readings this far apart count in full
    least_change: float = 0.08  # as a misfit; a standing rig's readings differ by less
    memory_s: float = 4.0  # over which they fade, so that a wrong turn is given up
    drift_s: float = 10.0  # over which a transmitter's power is learned
    most_drift_db: float = 4.0  # that one reading speaks for
    usual_misfit: float = 1.1  # beyond it, the radius grows
    most_misfit: float = 9.0  # that one transmitter counts for
    doubt_power: float = 2.0  # so fast that an unsurveyed room lies inside it
    misfit_s: float = 1.0  # over which it is averaged
    reach_m: float = 0.7  # a place stands for the floor around it as a mark at this spacing does
    unknown_m: float = 15.0  # the radius where nothing fits; Wi-Fi is never further off
    radius_factor: float = 1.8  # on the belief's spread


MOTION = MotionSettings()
TRACKS = TrackSettings()
ASSOCIATION = AssociationSettings()
LEARNING = LearningSettings()
FLOW = FlowSettings()
ATTACHMENTS = AttachmentSettings()
PLACES = PlaceSettings()
LISTENING = ListeningSettings()
