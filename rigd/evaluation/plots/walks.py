"""A test walk's path and its errors over time, with the worst stretch."""

from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rigd.evaluation.outcomes import Outcome, errors_of
from rigd.evaluation.plots.plot import SMALLEST_M, Plot, decades_m, dots, in_plain_numbers
from rigd.evaluation.results import Evaluation
from rigd.evaluation.walks import STRETCH_S, TrackedWalk
from rigd.plots.figure import BLUE, GREY, INK, ORANGE, RED, legend_below
from rigd.plots.floor import draw_floor, floor_height_in, name_floor
from rigd.plots.labels import Labels

_STATUS_COLOURS = {"fine": BLUE, "coarse": ORANGE}
_TIMELINE_IN = 1.6


def walk_plot(evaluation: Evaluation, walk: TrackedWalk) -> Plot:
    return Plot(
        f"walk-{list(evaluation.walks).index(walk) + 1}",
        f"The path of {walk.name}",
        f"The fixes of {walk.method}, tracked as rigd serve does and scored by {walk.scored_by}."
        f" The worst {STRETCH_S:g} seconds are shaded.",
        partial(_figure, evaluation, walk),
    )


def _figure(evaluation: Evaluation, walk: TrackedWalk, width_in: float) -> Figure:
    heights_in = floor_height_in(evaluation.floor, width_in), _TIMELINE_IN
    figure = Figure(figsize=(width_in, sum(heights_in)))
    floor, timeline = figure.subplots(2, height_ratios=heights_in)
    outcomes = evaluation.of_first_seed(walk.method, walk.survey)
    stretch = evaluation.worst_stretch(walk)
    margin_s = max(STRETCH_S - (stretch.to_s - stretch.from_s), 0.01) / 2
    worst_s = stretch.from_s - margin_s, stretch.to_s + margin_s
    labels = Labels(floor)
    handles = draw_floor(floor, evaluation.floor, labels)
    handles += _draw_path(floor, labels, walk, outcomes, worst_s)
    name_floor(labels, evaluation.floor)
    handles += _draw_timeline(timeline, walk, outcomes, worst_s)
    legend_below(figure, handles)
    return figure


def _draw_path(
    axes: Axes,
    labels: Labels,
    walk: TrackedWalk,
    outcomes: list[Outcome],
    worst_s: tuple[float, float],
) -> list[Artist]:
    truths = np.array([(o.truth.time_s, o.truth.x, o.truth.y) for o in outcomes], float)
    fixes = np.array([(time_s, fix.x, fix.y) for time_s, fix in walk.track], float).reshape(-1, 3)
    handles: list[Artist] = []
    if walk.scored_by == "truth.csv":
        path = truths
        handles += axes.plot(*truths.T[1:], color=INK, lw=0.6, label="true path")
        labels.beside("start", *truths[0, 1:])
    else:
        path = np.vstack([fixes, truths])
        path = path[path[:, 0].argsort()]
        ring = {"c": "none", "edgecolors": INK, "zorder": 4}
        handles.append(dots(axes, truths[:, 1:], s=40, label="stop", **ring))
        for name, x, y in {(o.truth.id, o.truth.x, o.truth.y): None for o in outcomes}:
            labels.beside(name, x, y)
    worst = path[(path[:, 0] >= worst_s[0]) & (path[:, 0] <= worst_s[1])]
    # Nudged, as a line without length, of a rig that stood, would not show.
    nudge = np.linspace(0, SMALLEST_M, len(worst))
    (band,) = axes.plot(worst[:, 1] + nudge, worst[:, 2], label="worst stretch")
    band.set(color=RED, alpha=0.3, linewidth=9, solid_capstyle="round", zorder=1.5)
    handles.append(band)
    for status, colour in _STATUS_COLOURS.items():
        if len(places := fixes[[fix.status == status for _, fix in walk.track], 1:]):
            handles.append(dots(axes, places, s=6, c=colour, lw=0, zorder=3, label=f"{status} fix"))
            labels.avoid(places)
    return handles


def _draw_timeline(
    axes: Axes, walk: TrackedWalk, outcomes: list[Outcome], worst_s: tuple[float, float]
) -> list[Artist]:
    radii = np.array([(time_s, fix.radius95_m) for time_s, fix in walk.track], float).reshape(-1, 2)
    handles: list[Artist] = [*axes.plot(*radii.T, color=GREY, lw=0.8, ls=":", label="95 % radius")]
    limits_m = decades_m([*errors_of(outcomes), *radii[np.isfinite(radii[:, 1]), 1]])
    for status, colour in _STATUS_COLOURS.items():
        chosen = [o for o in outcomes if o.fix.status == status]
        errors = [(o.truth.time_s, max(o.error_m or 0, SMALLEST_M)) for o in chosen]
        dots(axes, np.array(errors, float), s=6, c=colour, lw=0)
    if lost := [(time_s, limits_m[1] / 1.2) for time_s, fix in walk.track if fix.x is None]:
        handles.append(dots(axes, lost, s=12, c=RED, marker="x", lw=0.8, label="no position"))
    axes.axvspan(*worst_s, color=RED, alpha=0.15, lw=0)
    axes.set(yscale="log", ylim=limits_m, xlabel="time (s)", ylabel="error (m)")
    in_plain_numbers(axes.yaxis)
    axes.grid(axis="y")
    return handles
