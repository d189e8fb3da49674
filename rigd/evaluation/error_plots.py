"""An evaluation's figures."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from rigd.evaluation.results import Evaluation, Outcome
from rigd.pipeline.methods import METHODS, QUICK_BASELINES, SLOW_BASELINES
from rigd.plots.figure import (
    BLUE,
    COLOURS,
    COLUMN_IN,
    GREY,
    PAGE_IN,
    RED,
    label,
    legend_below,
)
from rigd.plots.floor import draw_floor, height_per_width

_ORDER = (*METHODS, *QUICK_BASELINES, *SLOW_BASELINES)
_DASHES = ("-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 2)))
_SMALLEST_M = 0.001  # a logarithmic axis has no zero
_PANEL_COLUMNS = 3
_MAX_SURVEY_PANELS = 24


@dataclass(frozen=True)
class Plot:
    name: str  # of its file; never a user's text
    title: str
    caption: str
    figure: Figure


def error_plots(evaluation: Evaluation) -> Iterator[Plot]:
    """All that apply, one at a time."""
    yield Plot(
        "error-cdf",
        "Distribution of the errors",
        "The share of all takes that each method places within a distance. A take without a"
        " position is within none, so a curve may end below 100 %. Errors under a millimetre"
        " are drawn at one.",
        _cdf_figure(evaluation),
    )
    if len(evaluation.surveys) > 1:
        surveys = evaluation.surveys[:_MAX_SURVEY_PANELS]
        which = "each survey" if surveys == evaluation.surveys else f"the first {len(surveys)}"
        yield Plot(
            "error-cdf-by-survey",
            "Distribution by survey",
            f"The same for {which}.",
            _survey_cdf_figure(evaluation, surveys),
        )
    yield Plot(
        "errors-on-floor",
        "Errors on the floor",
        "A line runs from where the rig stood to where the method placed it.",
        _floor_figure(evaluation),
    )
    if methods := [m for m in evaluation.methods if _with_radius(evaluation.select(m))]:
        yield Plot(
            "radius",
            "How well the radius holds",
            "Each fix's error against the radius that it stated. 95 in 100 should lie below the"
            " diagonal; the further left they lie, the more the fix promised.",
            _radius_figure(evaluation, methods),
        )


def _look(method: str) -> dict[str, Any]:
    """The same in every figure, and distinct in black and white too."""
    index = _ORDER.index(method) if method in _ORDER else -1
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": _DASHES[index % len(_DASHES)]}


def _panels(count: int, columns: int, height_in: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(PAGE_IN if columns > 1 else COLUMN_IN, rows * height_in + 0.4))
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _decades_m(values_m: Sequence[float]) -> tuple[float, float]:
    """Limits for a logarithmic axis that holds all the values and at least two labels."""
    low = max(min(values_m, default=0.1), _SMALLEST_M)
    start = 10.0 ** math.floor(math.log10(low))
    return start / 1.2, max(1.5 * max(values_m, default=1), 12 * start)


def _in_plain_metres(*axis_list: Any) -> None:
    for axis in axis_list:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())


def _errors_m(outcomes: Sequence[Outcome]) -> list[float]:
    return [error for outcome in outcomes if (error := outcome.error_m) is not None]


def _draw_cdfs(
    axes: Axes, evaluation: Evaluation, survey: str | None, limits_m: tuple[float, float]
) -> None:
    for method in evaluation.methods:
        outcomes = evaluation.select(method, survey)
        errors_m = np.clip(sorted(_errors_m(outcomes)), _SMALLEST_M, None)
        shares = np.arange(len(errors_m) + 1) / max(len(outcomes), 1)
        steps_m = [limits_m[0], *errors_m, limits_m[1]]
        axes.step(steps_m, [*shares, shares[-1]], where="post", label=method, **_look(method))
    axes.set(xscale="log", xlim=limits_m, ylim=(0, 1.02), xlabel="error (m)")
    axes.yaxis.set_major_formatter(PercentFormatter(1, symbol=" %"))
    _in_plain_metres(axes.xaxis)
    axes.grid()


def _cdf_figure(evaluation: Evaluation) -> Figure:
    figure, (axes,) = _panels(1, 1, 2.5)
    _draw_cdfs(axes, evaluation, None, _decades_m(_errors_m(evaluation.outcomes)))
    axes.set_ylabel("share of takes")
    legend_below(figure, axes.lines, 3)
    return figure


def _survey_cdf_figure(evaluation: Evaluation, surveys: Sequence[str]) -> Figure:
    figure, panels = _panels(len(surveys), _PANEL_COLUMNS, 2)
    limits_m = _decades_m(_errors_m(evaluation.outcomes))
    for axes, survey in zip(panels, surveys, strict=True):
        _draw_cdfs(axes, evaluation, survey, limits_m)
        axes.set_title(label(survey))
    panels[0].set_ylabel("share of takes")
    legend_below(figure, panels[0].lines, len(evaluation.methods))
    return figure


def _floor_figure(evaluation: Evaluation) -> Figure:
    height_in = (COLUMN_IN - 0.4) * height_per_width(evaluation.floor) + 0.6
    figure, panels = _panels(len(evaluation.methods), 2, height_in)
    for axes, method in zip(panels, evaluation.methods, strict=True):
        draw_floor(axes, evaluation.floor, named=False)
        handles = _draw_errors(axes, evaluation.select(method))
        mean_m = evaluation.figures(method).mean_m
        axes.set_title(method if mean_m is None else f"{method}: mean {mean_m:.3f} m")
    everything = Bbox.union([axes.dataLim for axes in panels])
    for axes in panels:  # one scale, so that the panels compare
        axes.update_datalim(everything.get_points())
        axes.autoscale_view()
    legend_below(figure, handles, len(handles))
    return figure


def _draw_errors(axes: Axes, outcomes: Sequence[Outcome]) -> list[Any]:
    placed = [(o.truth.x, o.truth.y, o.fix.x, o.fix.y) for o in outcomes if o.error_m is not None]
    lines = np.array(placed, float).reshape(-1, 2, 2)
    lost = np.array([(o.truth.x, o.truth.y) for o in outcomes if o.error_m is None]).reshape(-1, 2)
    axes.add_collection(LineCollection(list(lines), colors=BLUE, linewidths=0.6, alpha=0.5))
    return [
        _dots(axes, lines[:, 0], s=12, c="none", edgecolors=GREY, lw=0.5, label="truth"),
        _dots(axes, lines[:, 1], s=4, c=BLUE, lw=0, label="fix"),
        _dots(axes, lost, s=14, c=RED, marker="x", lw=0.9, label="no position"),
    ]


def _with_radius(outcomes: Sequence[Outcome]) -> list[tuple[float, float]]:
    """Radius and error."""
    pairs = [(outcome.fix.radius95_m, outcome.error_m) for outcome in outcomes]
    return [(radius, error) for radius, error in pairs if radius is not None and error is not None]


def _radius_figure(evaluation: Evaluation, methods: Sequence[str]) -> Figure:
    figure, panels = _panels(len(methods), 2 if len(methods) == 4 else _PANEL_COLUMNS, 2.2)
    limits_m = _decades_m([value for pair in _with_radius(evaluation.outcomes) for value in pair])
    for axes, method in zip(panels, methods, strict=True):
        pairs = np.array(_with_radius(evaluation.select(method)))
        inside = pairs[:, 1] <= pairs[:, 0]
        pairs = pairs.clip(_SMALLEST_M)
        handles = [
            _dots(axes, pairs[inside], s=6, c=BLUE, lw=0, alpha=0.6, label="inside"),
            _dots(axes, pairs[~inside], s=12, c=RED, marker="x", lw=0.8, label="outside"),
        ]
        axes.plot(limits_m, limits_m, color=GREY, linewidth=0.7)
        axes.set(xscale="log", yscale="log", xlim=limits_m, ylim=limits_m, xlabel="radius (m)")
        axes.set_title(f"{method}: {evaluation.figures(method).inside_radius:.1%} inside", size=8)
        _in_plain_metres(axes.xaxis, axes.yaxis)
    panels[0].set_ylabel("error (m)")
    legend_below(figure, handles, len(handles))
    return figure


def _dots(axes: Axes, pairs: NDArray[np.float64], **look: Any) -> PathCollection:
    return axes.scatter(pairs[:, 0], pairs[:, 1], **look)
