"""The thresholds of explaining. None of them changes a fix."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ExplainSettings:
    due_in_cell: float = 1.0  # matches to be expected in a cell of the view, for none to be a miss
    least_chance: float = 0.1  # of being found, for a landmark to be shown as missing there
    bare_cells: float = 1.0  # with fewer textured ones, a picture's share of matches says nothing
    telling_margin: float = 0.5  # log-odds; a smaller part in the evidence is not worth a sentence
    same_moment_s: float = 0.1  # between a served and a replayed fix that have no frame set
    shown_rivals: int = 4  # on the page; the rest are further behind, and would crowd the floor
    tiles: int = 48  # across and down a picture, in which what moves with the rig is outlined
    picture_width_px: int = 640  # at least, if it was recorded so


EXPLAINING = ExplainSettings()
