"""The thresholds that all training shares. What a user may choose is in the recipe."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FloorSettings:
    """How the marks lie to one another."""

    # Marks that are nearer to each other than this are one place.
    same_place_m: float = 0.01
    # A wall parts two marks as much as this many spacings do.
    wall_spacings: float = 2
    # Marks nearer than this leave ever less floor between them.
    open_floor_m: float = 1.0


@dataclass(frozen=True)
class TrialSettings:
    """Which readings are made of the reference takes, and how they are disturbed."""

    # Readings of one visit. The first is as it was recorded; the others are disturbed.
    rounds: int = 4
    # Few weights are fitted to the trials, so more visits than this would only cost time.
    max_visits: int = 160
    # Off the marks, the label is spread over the neighbours within about this many spacings.
    label_reach: float = 0.6
    # How far a transmitter's power is taken to drift after the survey.
    drift_db: float = 1.0
    # The chance that a disturbed reading lacks a given transmitter.
    silence: float = 0.12
    # A disturbed reading lacks each camera with a chance of up to this.
    max_camera_loss: float = 0.7
    # Frame sets to look through for a camera whose picture is missing from the first.
    max_frame_sets: int = 4


@dataclass(frozen=True)
class RadiusSettings:
    """`radius95_m` as a multiple of the belief's spread."""

    coverage: float = 0.95
    # A small survey has few trials, and their luck must not promise less than this.
    min_factor: float = 1.4
    # For a method that no trial had the sensors for, such as a fusion of what was surveyed apart.
    untried_factor: float = 2.5


FLOOR, TRIALS, RADIUS = FloorSettings(), TrialSettings(), RadiusSettings()
