"""What an evaluation's plots share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator
from numpy import reshape
from numpy.typing import ArrayLike

from rigd.pipeline.methods import TABLE
from rigd.plots.figure import COLOURS, COLUMN_IN

SMALLEST_M = 0.001  # a logarithmic axis has no zero
_DASHES = ("-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)))
_MOST_VECTOR_DOTS = 3000  # more would make a file that is slow to open


@dataclass(frozen=True)
class Plot:
    name: str  # of its file; never a user's text
    title: str
    caption: str
    draw: Callable[[float], Figure]  # no wider than so many inches


def look_of(method: str, guests: Sequence[str]) -> dict[str, Any]:
    """The same in every figure, and distinct in black and white too."""
    index = [*TABLE, *guests].index(method)
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": _DASHES[index % len(_DASHES)]}


def panels(
    count: int, columns: int, height_in: float, width_in: float
) -> tuple[Figure, list[Axes]]:
    """Side by side on a page, and one below the other on anything narrower."""
    columns = min(count, columns) if width_in > COLUMN_IN else 1
    rows = math.ceil(count / columns)
    size = width_in if columns > 1 else min(width_in, COLUMN_IN), rows * height_in
    figure = Figure(figsize=size)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def decades_m(values_m: Sequence[float]) -> tuple[float, float]:
    """Limits for a logarithmic axis that holds all the values and at least two labels."""
    low = max(min(values_m, default=0.1), SMALLEST_M)
    start = 10.0 ** math.floor(math.log10(low))
    return start / 1.2, max(1.5 * max(values_m, default=1), 12 * start)


def in_plain_numbers(*axis_list: Axis) -> None:
    for axis in axis_list:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_locator(NullLocator())


def dots(axes: Axes, places: ArrayLike, **look: Any) -> PathCollection:
    xs, ys = reshape(places, (-1, 2)).T
    return axes.scatter(xs, ys, rasterized=len(xs) > _MOST_VECTOR_DOTS, **look)
