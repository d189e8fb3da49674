"""The thresholds of the inputs, and of the step from a belief to a position."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InputSettings:
    """How packets and pictures become tensors."""

    # Averaging more packets of one transmitter than this gains nothing, even if the rig moves.
    max_packets: int = 192
    # Keeps a tone or link without any power finite: 40 dB below the mean.
    power_floor: float = 1e-4
    # A cylinder is shorter at the sides; a wide lens still keeps this share of its height.
    min_height_share: float = 0.8
    # A picture with this little contrast, as a share of its brightness, counts half.
    faint_contrast: float = 0.035
    # Wider lenses are far from pinholes, and a cylinder made for one would lose their middle.
    max_fov_deg: float = 100.0


@dataclass(frozen=True)
class BeliefSettings:
    """How a belief over the marks becomes a position. Lengths are in spacings, but for `_m`."""

    # A mark this far from the position counts half.
    reach: float = 2
    # Of reweighting the marks by their distance from the position.
    rounds: int = 8
    # Marks nearer than this are there to be told apart, so the likeliest counts ever more.
    dense_m: float = 0.6
    # The highest power to which the belief is raised for that.
    max_sharpening: float = 9
    # How far the floor that a mark stands for reaches: to the corners of its cell.
    around_mark: float = 0.75
    # Pictures whose log belief varies less than this over the marks are as good as none.
    least_telling: float = 1.0


INPUTS, BELIEF = InputSettings(), BeliefSettings()
