"""The thresholds of rigd's own estimators."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CsiMatcherSettings:
    """Matching CSI against each mark's templates, and against the radio map."""

    # Tones that are reduced to their mean and slope.
    window: int = 5
    # No curve counts as nearer to a mark's than this share of the usual distance between marks.
    closest: float = 0.05
    # Of the Student's t that judges the levels: one blocked transmitter must not decide alone.
    degrees_of_freedom: float = 10
    # On a mark the curves decide, and the levels only keep a chance likeness far away from winning.
    map_share: float = 0.25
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
    """The networks' say in `coarse`."""

    # That of a network which does as well as its peer among the estimators.
    max_share: float = 0.3
    # In spacings. Errors below this tell nothing about which of the two is better.
    least_error: float = 0.25


CSI_MATCHER, RADIO_MAP = CsiMatcherSettings(), RadioMapSettings()
VIEW_MATCHER, BELIEF_PRODUCT, JOIN = ViewMatcherSettings(), BeliefProductSettings(), JoinSettings()
