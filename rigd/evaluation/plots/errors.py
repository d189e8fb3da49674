"""How the errors are distributed, and how well the radius holds them."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from rigd.evaluation.outcomes import Outcome, errors_of
from rigd.evaluation.paper import compare, paper_name
from rigd.evaluation.plots.plot import (
    SMALLEST_M,
    Plot,
    decades_m,
    dots,
    in_plain_numbers,
    look_of,
    panels,
)
from rigd.evaluation.results import Evaluation
from rigd.plots.figure import BLUE, GREY, RED, label, legend_below

_PANEL_COLUMNS = 3
_MAX_SURVEY_PANELS = 24


def distribution_plots(evaluation: Evaluation) -> Iterator[Plot]:
    yield Plot(
        "error-cdf",
        "Distribution of the errors",
        "The share of all takes that each method places within a distance. A take without a"
        " position is within none, so a curve may end below 100 %. Errors under a millimetre"
        " are drawn at one.",
        partial(_cdf_figure, evaluation, [None]),
    )
    if len(evaluation.surveys) > 1:
        surveys = evaluation.surveys[:_MAX_SURVEY_PANELS]
        which = "each survey" if surveys == evaluation.surveys else f"the first {len(surveys)}"
        yield Plot(
            "error-cdf-by-survey",
            "Distribution by survey",
            f"The same for {which}.",
            partial(_cdf_figure, evaluation, surveys),
        )


def radius_plots(evaluation: Evaluation) -> Iterator[Plot]:
    if methods := [m for m in evaluation.methods if _with_radius(evaluation.select(m))]:
        yield Plot(
            "radius",
            "How well the radius holds",
            "Each fix's error against the radius that it stated. 95 in 100 should lie below the"
            " diagonal; the further left they lie, the more the fix promised.",
            partial(_radius_figure, evaluation, methods),
        )


def paper_plots(evaluation: Evaluation) -> Iterator[Plot]:
    """One for each of the paper's tables."""
    seeds = " The faint lines are the single seeds." * (len(evaluation.seeds) > 1)
    for each in compare(evaluation):
        yield Plot(
            each.comparison.name,
            each.comparison.title,
            f"The share of the takes that is placed within a distance.{seeds}",
            partial(_paper_figure, evaluation, list(each.mean_m)),
        )


def _draw_cdf(
    axes: Axes, outcomes: Sequence[Outcome], limits_m: tuple[float, float], **look: Any
) -> Line2D:
    errors_m = np.clip(sorted(errors_of(outcomes)), SMALLEST_M, None)
    shares = np.arange(len(errors_m) + 1) / len(outcomes)
    steps_m = [limits_m[0], *errors_m, limits_m[1]]
    axes.set(xlim=limits_m, ylim=(0, 1.02), xlabel="error (m)")
    axes.yaxis.set_major_formatter(PercentFormatter(1, symbol=" %"))
    axes.grid(True)
    return axes.step(steps_m, [*shares, shares[-1]], where="post", **look)[0]


def _cdf_figure(evaluation: Evaluation, surveys: Sequence[str | None], width_in: float) -> Figure:
    figure, drawn = panels(len(surveys), _PANEL_COLUMNS, 2.2, width_in)
    limits_m = decades_m(errors_of(evaluation.select()))
    for axes, survey in zip(drawn, surveys, strict=True):
        axes.set(xscale="log", title=label(survey or ""))
        in_plain_numbers(axes.xaxis)
        for method in evaluation.methods:
            look = look_of(method, [guest.name for guest in evaluation.guests])
            outcomes = evaluation.select(method, survey)
            _draw_cdf(axes, outcomes, limits_m, label=label(method), **look)
    drawn[0].set_ylabel("share of takes")
    legend_below(figure, drawn[0].lines)
    return figure


def _paper_figure(evaluation: Evaluation, methods: Sequence[str], width_in: float) -> Figure:
    figure, (axes,) = panels(1, 1, 2.3, width_in)
    outcomes = {method: evaluation.select(method) for method in methods}
    limits_m = 0, max(1.02 * max(errors_of(each)) for each in outcomes.values()) or 1
    handles = []
    for method, all_seeds in outcomes.items():
        look = look_of(method, ())
        runs = evaluation.by_seed(method).values()
        for of_seed in runs if len(runs) > 1 else ():
            _draw_cdf(axes, of_seed, limits_m, color=look["color"], lw=0.6, alpha=0.3)
        handles.append(_draw_cdf(axes, all_seeds, limits_m, label=paper_name(method), **look))
    axes.set_ylabel("share of takes")
    legend_below(figure, handles)
    return figure


def _with_radius(outcomes: Sequence[Outcome]) -> list[tuple[float, float]]:
    """Radius and error."""
    pairs = [(outcome.fix.radius95_m, outcome.error_m) for outcome in outcomes]
    return [(radius, error) for radius, error in pairs if radius is not None and error is not None]


def _radius_figure(evaluation: Evaluation, methods: Sequence[str], width_in: float) -> Figure:
    columns = 2 if len(methods) == 4 else _PANEL_COLUMNS
    figure, drawn = panels(len(methods), columns, 2.2, width_in)
    limits_m = decades_m([value for pair in _with_radius(evaluation.select()) for value in pair])
    for axes, method in zip(drawn, methods, strict=True):
        pairs = np.array(_with_radius(evaluation.select(method)))
        inside = pairs[:, 1] <= pairs[:, 0]
        pairs = pairs.clip(SMALLEST_M)
        handles = [
            dots(axes, pairs[inside], s=6, c=BLUE, lw=0, alpha=0.6, label="inside"),
            dots(axes, pairs[~inside], s=12, c=RED, marker="x", lw=0.8, label="outside"),
        ]
        axes.plot(limits_m, limits_m, color=GREY, linewidth=0.7)
        axes.set(xscale="log", yscale="log", xlim=limits_m, ylim=limits_m, xlabel="radius (m)")
        share = evaluation.figures(method).inside_radius
        axes.set_title(f"{label(method)}: {share:.1%} inside", size=8)
        in_plain_numbers(axes.xaxis, axes.yaxis)
    drawn[0].set_ylabel("error (m)")
    legend_below(figure, handles)
    return figure
