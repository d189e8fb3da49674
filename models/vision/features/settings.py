"""The thresholds of finding corners. A map holds features found with these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CornerSettings:
    """Strengths are in units of the least response that counts."""

    min_response: float = 1.5  # in squared grey levels; JPEG's own ripples stay below
    noise_factor: float = 8.0  # how far a peak must stand above its picture's noise
    clear_strength: float = 2.5  # noise alone seldom makes such a corner
    bold_strength: float = 10.0  # such a corner is likely to be found again from elsewhere
    bare_share: float = 0.02  # a view with less of all such corners shows a bare wall
    # Corners compete within squares of this side, so that no one object takes all.
    bucket_px: int = 40
    min_level_side_px: int = 24  # a smaller level has no room for a descriptor
    max_fov_deg: float = 140.0  # a pinhole model can't unroll a wider lens
    margin_px: int = 4  # kept clear of the picture's edge, which looks like corners


@dataclass(frozen=True)
class RaritySettings:
    """Commonness is the similarity that chance alone reaches."""

    common: float = 0.8  # above it, as on tiles, a corner fits any move by whole tiles
    rare: float = 0.7  # below it, a corner is unlikely to be matched by chance
    draws: int = 3  # averaged, to steady the measure
    max_draw: int = 1000  # corners; bounds the time
    # So small a draw seldom holds another observation of the corner itself.
    max_draw_share: float = 0.04


CORNERS = CornerSettings()
RARITY = RaritySettings()
