"""The thresholds of the networks' training that are not the recipe's to choose."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SampleSettings:
    """How samples are drawn from a survey, and augmented."""

    # A site with few marks still needs enough steps.
    min_epoch: int = 512
    # Samples that are held in memory at once.
    chunk: int = 1_024
    # Samples whose feature vectors are computed at once, with all their layers in memory.
    features_at_once: int = 256
    # MI-FRM learns from the feature vectors of this many epochs' samples.
    pool_epochs: int = 4
    # Runs of packets that are cut from all visits together, and the most from one.
    runs: int = 512
    max_runs_of_visit: int = 20
    # The share of the samples that lie between marks, where the floor is open.
    off_mark: float = 0.85
    # Such a sample lies towards a neighbour within about this many spacings.
    neighbour_reach: float = 0.8
    # The largest share of a mark's fading pattern that is replaced by a stranger's, where
    # marks touch. On open floor, where a rig never stands on just the same spot, it may all be.
    most_faded: float = 0.5
    # How much each link's gain drifts by itself.
    link_drift_db: float = 1.0
    # The chance that a sample lacks a given antenna, and a given camera.
    antenna_loss: float = 0.03
    camera_loss: float = 0.15
    # Added to each number of a strip's descriptor, whose length is 1.
    descriptor_noise: float = 0.06


@dataclass(frozen=True)
class ScaleSettings:
    """The sizes that the networks' inputs are brought to."""

    # The spread of the amplitudes' shapes. It is small, as they fade sooner than the levels.
    shape: float = 0.3
    # A level that is this much higher adds 1 to each of its amplitudes.
    level_db: float = 10
    # Differences between the levels that are smaller than this are not magnified.
    level_noise_db: float = 2.0
    # A CNN from scratch sees pictures this many times smaller than 160x120.
    downscale: int = 2


@dataclass(frozen=True)
class RehearsalSettings:
    """A first, shorter training without some marks and a day, which calibrates the second."""

    # One mark in this many is left out.
    one_mark_in: int = 5
    # Its share of the recipe's epochs.
    effort: float = 0.5
    # The rehearsal has few trials, so a softmax's temperature stays within these.
    temperatures: tuple[float, float] = (0.75, 1.5)


SAMPLES, SCALES, REHEARSAL = SampleSettings(), ScaleSettings(), RehearsalSettings()
