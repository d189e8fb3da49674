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

    def openness(self, spacing_m: float) -> float:
        """From 0, where marks touch, to 1, where a rig mostly stands between them."""
        return min(spacing_m / self.open_floor_m, 1)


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
    # The fewest packets in a run that is tried or learned from.
    shortest_run: int = 32
    # The chance that a disturbed reading lacks a given transmitter.
    silence: float = 0.12
    # A disturbed reading lacks each camera with a chance of up to this.
    max_camera_loss: float = 0.7
    # Frame sets to look through for a camera whose picture is missing from the first.
    max_frame_sets: int = 4


@dataclass(frozen=True)
class GallerySettings:
    """Which of a survey's pictures are stored and learned from."""

    # Each is also kept as it would look from further back and from nearer.
    zooms: tuple[float, ...] = (1, 1 / 1.2, 1.2, 1.45)
    # A standing rig's frame sets are all alike, so a keyframe is one of a visit, of this many.
    max_visits_of_mark: int = 3
    # Every stored picture costs time in every fix, so a large site stores fewer visits, down to 1.
    enough_pictures: int = 2_500
    # A recipe gets fewer frame sets than it asks for, down to 1, where memory would hold more.
    max_pictures: int = 10_000
    # The strips' projection is fitted to this many pictures at most.
    max_pictures_for_projection: int = 256
    # Zoom and turn: the changes that a strip's descriptor should ignore, after the unchanged one.
    variants: tuple[tuple[float, float], ...] = ((1, 0), (1.2, 0), (1 / 1.2, 0), (1, 0.1))


@dataclass(frozen=True)
class RadiusSettings:
    """`radius95_m` as a multiple of the belief's spread."""

    coverage: float = 0.95
    # A small survey has few trials, and their luck must not promise less than this.
    min_factor: float = 1.4
    # For a method that no trial had the sensors for, such as a fusion of what was surveyed apart.
    untried_factor: float = 2.5


FLOOR, TRIALS, RADIUS = FloorSettings(), TrialSettings(), RadiusSettings()
GALLERY = GallerySettings()
