"""The thresholds of two views, and of a level rig."""

from dataclasses import dataclass
from math import radians


@dataclass(frozen=True)
class TwoViewSettings:
    """Similarities are scalar products of unit descriptors."""

    min_similarity: float = 0.55  # below it, a match is chance
    max_candidates: int = 6000  # for one pair of keyframes; bounds the memory
    # A feature keeps the matches this close to its best, for geometry to choose.
    near_best: float = 0.15
    horizon_overlap: float = 0.08  # sine of the tilt that may carry a corner across the horizon
    max_distinct: int = 250  # matches that vote on a relative pose; bounds the time
    max_distance_ratio: float = 0.9  # Lowe's ratio test
    never_alike: float = 1.05  # a similarity that not even noise gives
    search_rad: float = radians(48.0)  # round the expected bearings
    # Further from them, a relative pose needs more votes.
    expected_within_rad: float = radians(12.0)
    min_agreeing: int = 12  # matches; fewer agree by chance
    max_inverse_depth: float = 1 / 0.3  # 1/m; nothing in the room comes nearer to a lens
    # Over a shorter move, the marks' scatter hides its direction and length.
    min_baseline_m: float = 0.25


@dataclass(frozen=True)
class LevelSettings:
    """How level a trolley stands, as standard deviations."""

    tilt_rad: float = radians(1.5)
    height_m: float = 0.04  # about the survey's


LEVEL = LevelSettings()
TWO_VIEW = TwoViewSettings()
