"""The thresholds of rigd's own estimators."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CsiMatcherSettings:
    """Matching CSI against each mark's templates, and against the radio map."""

    # Tones that are reduced to their mean and slope.
    window: int = 5
    # Added to each kind of curve's squared distance, as a share of the usual one between marks,
    # so that a close match of one kind does not decide alone.
    closest: float = 0.5
    # Of the Student's t that judges the levels: one blocked transmitter must not decide alone.
    degrees_of_freedom: float = 10
    # On a mark the curves decide, and the levels only keep a chance likeness far away from winning.
    map_share: float = 0.4
    # On open floor, the odds against a rig standing where a stored pattern holds.
    open_floor_odds: float = 100
    # Where every mark is recognised from its other days, the share of fixes taken to be on one.
    return_share: float = 0.75
    # The prior log odds are raised no further, so that an unknown pattern still counts as one.
    most_log_odds: float = 6
    # The largest share of a mark's pattern that is taken to be lost by the time it is asked for.
    most_faded: float = 0.6
    # Of Adam.
    steps: int = 200
    rate: float = 0.05


@dataclass(frozen=True)
class RadioMapSettings:
    """The Gaussian process that smooths each transmitter's levels over the floor."""

    # The blends of the levels that are mapped: about path loss, and how much is line of sight.
    blends: int = 2
    # The kernel's size, length in spacings, noise, step between rooms and loss of likeness across
    # a wall, before any data. Sizes are in units of the differences between neighbouring marks.
    usual_kernel: tuple[float, ...] = (2.0, 4.0, 0.8, 2.0, 1.0)
    # The kernel's fit takes time with the cube of this.
    max_marks_for_kernel: int = 100


@dataclass(frozen=True)
class LevelMapSettings:
    """What a moment's packets read along the survey's walks."""

    # Of a reading: long enough to average the fading out, while the rig goes under half a metre.
    window_s: float = 0.3
    # The received power and two echoes; the third is mostly noise.
    levels: int = 3
    # Between places. A doorway changes the levels within twice this.
    step_m: float = 0.3
    # Over which readings are averaged, and the most that a place takes.
    smoothing_m: float = 0.3
    neighbours: int = 48
    # Readings nearer to each other than this share their fading, and count as one.
    same_fading_m: float = 0.1
    # On the survey's own scatter: a later rig takes another line, among things that were moved.
    inflation: float = 1.3
    # Of the levels, besides; it also stands in for the scatter of a walk too short to show any.
    least_noise_db: float = 0.7
    # Of the Student's t that judges a transmitter's levels: someone may stand in its way.
    degrees_of_freedom: float = 6
    # That a transmitter is heard where it was not, or is silent where it was: it may be off.
    least_chance: float = 0.15


@dataclass(frozen=True)
class ViewMatcherSettings:
    """Matching the strips of pictures against each mark's."""

    # Of Adam.
    steps: int = 200
    rate: float = 0.05


@dataclass(frozen=True)
class BeliefProductSettings:
    """Multiplying the two matchers' beliefs."""

    # Between marks the pictures' belief is far wider than its error, as it spreads over the marks
    # around; at equal weights the radio would pull the position about in it.
    radio_weight: float = 0.075
    picture_weight: float = 0.25
    # Of Adam.
    steps: int = 150
    rate: float = 0.05


@dataclass(frozen=True)
class JoinSettings:
    """`coarse` is an estimator's belief, times a power of that of its peer among the networks."""

    # The networks are the less accurate, and learn from the same readings.
    network_power: float = 0.15
    # With Wi-Fi alone, on open floor. It falls as marks get denser, as then the phases decide,
    # which only the CSI matcher reads.
    radio_network_power: float = 0.3
    # Added to a network's belief, as a share of its highest, so that it has no veto.
    least_belief: float = 0.03


CSI_MATCHER, RADIO_MAP, LEVEL_MAP = CsiMatcherSettings(), RadioMapSettings(), LevelMapSettings()
VIEW_MATCHER, BELIEF_PRODUCT, JOIN = ViewMatcherSettings(), BeliefProductSettings(), JoinSettings()
