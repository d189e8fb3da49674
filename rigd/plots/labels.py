"""Names on a figure that give way to each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.path import Path
from matplotlib.text import Annotation
from numpy.typing import ArrayLike, NDArray

from rigd.plots.figure import INK, label

_SIZE_PT = 7
_DOT_PT = 3  # the reach of a symbol
_SIDES = np.array([(0, -1), (0, 1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_ROOM_STEPS = 12
# Text with an outline would be stored as shapes, so a pale box keeps it off a floor plan.
_BACKING = {"boxstyle": "round,pad=0.1", "facecolor": "white", "alpha": 0.7, "linewidth": 0}

Pixels = NDArray[np.float64]


@dataclass(frozen=True)
class _Label:
    text: Annotation
    outline: Sequence[tuple[float, float]] | None  # None: it belongs beside its point


class Labels(Artist):
    """Each takes the free place that hides the fewest dots, or is left out; the first asks first.

    Places are chosen while the figure is drawn, as only then is the scale known.
    """

    zorder = 0

    def __init__(self, axes: Axes) -> None:
        super().__init__()
        self._on = axes
        self._labels: list[_Label] = []
        self._dots = np.empty((0, 2))
        self.set_in_layout(False)
        axes.add_artist(self)

    def avoid(self, places: ArrayLike) -> None:
        self._dots = np.vstack([self._dots, np.reshape(places, (-1, 2))])

    def beside(self, name: str, x: float, y: float, colour: str = INK) -> None:
        self._labels.append(_Label(self._text(name, (x, y), colour, "normal"), None))

    def inside(self, name: str, outline: Sequence[tuple[float, float]]) -> None:
        self._labels.append(_Label(self._text(name, outline[0], INK, "bold"), outline))

    def draw(self, renderer: RendererBase) -> None:
        to_pixels, frame = self._on.transData.transform, self._on.bbox.get_points()
        point_px = float(np.asarray(renderer.points_to_pixels(1)))
        dots, reach = to_pixels(self._dots), _DOT_PT * point_px
        taken = np.empty((0, 2, 2))  # centres and half sizes
        for each in self._labels:
            each.text.set_visible(True)
            half = (np.array(each.text.get_window_extent(renderer).size) + point_px) / 2
            anchor = to_pixels(each.text.xy)
            if each.outline is None:
                centres = anchor + _SIDES * (half + reach)
            else:
                centres = _within(to_pixels(each.outline), half + point_px)
            free = ((centres - half >= frame[0]) & (centres + half <= frame[1])).all(axis=1)
            free &= ~_touch(centres, half + taken[:, 1], taken[:, 0]).any(axis=1)
            each.text.set_visible(bool(free.any()))
            if free.any():
                hidden = _touch(centres[free], half + 0.9 * reach, dots).sum(axis=1)
                centre = centres[free][hidden.argmin()]
                each.text.xyann = tuple((centre - anchor) / point_px)
                taken = np.vstack([taken, [[centre, half]]])

    def _text(self, name: str, at: tuple[float, float], colour: str, weight: str) -> Annotation:
        return self._on.annotate(
            label(name),
            at,
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            in_layout=False,
            zorder=10,
            size=_SIZE_PT,
            color=colour,
            weight=weight,
            bbox=_BACKING,
        )


def _touch(centres: Pixels, reach: Pixels, others: Pixels) -> NDArray[np.bool_]:
    """(centres, others)"""
    return np.asarray((np.abs(centres[:, None] - others) < reach).all(axis=2))


def _within(outline: Pixels, half: Pixels) -> Pixels:
    """The centres of boxes that the outline holds, from its top left on."""
    (left, bottom), (right, top) = outline.min(axis=0) + half, outline.max(axis=0) - half
    grid = np.meshgrid(np.linspace(left, right, _ROOM_STEPS), np.linspace(top, bottom, _ROOM_STEPS))
    centres = np.stack(grid, axis=2).reshape(-1, 2)
    rims = centres[:, None] + 0.99 * half * _SIDES
    held = Path(outline).contains_points(rims.reshape(-1, 2)).reshape(len(centres), -1)
    return np.asarray(centres[held.all(axis=1)])
