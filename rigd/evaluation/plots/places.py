"""Where on the floor the errors are."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from rigd.evaluation.outcomes import Outcome, errors_of, worst_first
from rigd.evaluation.plots.plot import SMALLEST_M, Plot, decades_m, dots, in_plain_numbers, panels
from rigd.evaluation.results import Evaluation
from rigd.plots.figure import COLUMN_IN, GREY, INK, PHONE_IN, RED, label, legend_below
from rigd.plots.floor import draw_floor, floor_height_in, name_floor
from rigd.plots.labels import Labels

# From yellow to dark violet, without the end that a white page would swallow.
_SHADES = ListedColormap(colormaps["inferno_r"](np.linspace(0.15, 0.85, 32)))
_NAMED_WORST, _MOST_NAMED = 3, 12
_COLOUR_BAR_IN = 0.6


def floor_plots(evaluation: Evaluation) -> Iterator[Plot]:
    """Of the takes; walks have plots of their own."""
    if not evaluation.surveys:
        return
    first = " Of the first seed." * (len(evaluation.seeds) > 1)
    if best := evaluation.best():
        yield Plot(
            "errors-of-best",
            f"Where {best} errs",
            "A dot is where the rig stood. Its shade is the error, and a line runs to the fix. The"
            f" worst takes are named, and so are those that were not fine.{first}",
            partial(_best_figure, evaluation, best),
        )
    yield Plot(
        "errors-on-floor",
        "Errors on the floor",
        f"Every method on one scale of shades. A line runs from the truth to the fix.{first}",
        partial(_all_figure, evaluation),
    )


def not_fine(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """None, of a method that has no fine fixes at all."""
    others = [outcome for outcome in outcomes if outcome.fix.status != "fine"]
    return others if len(others) < len(outcomes) else []


def _best_figure(evaluation: Evaluation, method: str, width_in: float) -> Figure:
    height_in = floor_height_in(evaluation.floor, width_in) + _COLOUR_BAR_IN
    figure = Figure(figsize=(width_in, height_in))
    axes, outcomes = figure.subplots(), worst_first(evaluation.of_first_seed(method))
    # Stray fixes must not leave all the others in one shade.
    usual = [outcome for outcome in outcomes if outcome.fix.status == "fine"] or outcomes
    scale = Normalize(0, float(np.percentile(errors_of(usual) or 0, 95)) or SMALLEST_M)
    labels = Labels(axes)
    handles = draw_floor(axes, evaluation.floor, labels)
    handles += _draw_errors(axes, labels, outcomes, scale, 4 * width_in)
    named = {o.take: o for o in (*outcomes[:_NAMED_WORST], *not_fine(outcomes))}
    for take, outcome in list(named.items())[:_MOST_NAMED]:
        labels.beside(take, outcome.truth.x, outcome.truth.y, RED)
    name_floor(labels, evaluation.floor)
    _draw_scale(figure, [axes], scale, extend="max")
    legend_below(figure, handles)
    return figure


def _all_figure(evaluation: Evaluation, width_in: float) -> Figure:
    height_in = floor_height_in(evaluation.floor, min(width_in, COLUMN_IN)) - 0.2
    figure, drawn = panels(len(evaluation.methods), 2, height_in, width_in)
    figure.set_figheight(figure.get_figheight() + _COLOUR_BAR_IN)
    scale = LogNorm(*decades_m(errors_of(evaluation.select())), clip=True)
    handles: dict[object, Artist] = {}
    for axes, method in zip(drawn, evaluation.methods, strict=True):
        labels, outcomes = Labels(axes), evaluation.of_first_seed(method)
        shown = draw_floor(axes, evaluation.floor, labels)
        shown += _draw_errors(axes, labels, outcomes, scale, 9)
        handles |= {handle.get_label(): handle for handle in shown}
        name_floor(labels, evaluation.floor, transmitters=False)
        mean = f": mean {np.mean(errors):.3f} m" if (errors := errors_of(outcomes)) else ""
        axes.set_title(f"{label(method)}{mean}")
    everything = Bbox.union([axes.dataLim for axes in drawn])
    for axes in drawn:  # one scale, so that the panels compare
        axes.update_datalim(everything.get_points())
        axes.autoscale_view()
    for axes in drawn[:-1]:
        axes.set(xticks=(), yticks=(), xlabel="", ylabel="", frame_on=False)
    _draw_scale(figure, drawn, scale, extend="neither")
    legend_below(figure, list(handles.values()))
    return figure


def _draw_errors(
    axes: Axes, labels: Labels, outcomes: Sequence[Outcome], scale: Normalize, size: float
) -> list[Artist]:
    """Gives a handle for each kind of thing that is there."""

    def truths(chosen: Sequence[Outcome]) -> list[tuple[float, float]]:
        return [(outcome.truth.x, outcome.truth.y) for outcome in chosen]

    labels.avoid(truths(outcomes))
    placed = [o for o in reversed(worst_first(outcomes)) if o.error_m is not None]
    handles: list[Artist] = []
    if placed:
        shades = _SHADES(scale(np.clip(errors_of(placed), SMALLEST_M, None)))
        look = {"c": shades, "edgecolors": GREY, "lw": 0.3, "zorder": 3}
        handles.append(dots(axes, truths(placed), s=size, label="truth", **look))
        ends = [(o.truth.x, o.truth.y, o.fix.x, o.fix.y, None, None) for o in placed]
        line = np.array(ends, float).reshape(-1, 2).T
        handles += axes.plot(*line, color=GREY, lw=0.6, alpha=0.7, label="way to the fix")
    if coarse := truths(not_fine(placed)):
        ring = {"c": "none", "edgecolors": INK, "lw": 0.9}
        handles.append(dots(axes, coarse, s=3.5 * size, zorder=4, label="not fine", **ring))
    if lost := truths([outcome for outcome in outcomes if outcome.error_m is None]):
        handles.append(dots(axes, lost, s=1.5 * size, c=RED, marker="x", label="no position"))
    return handles


def _draw_scale(figure: Figure, drawn: Sequence[Axes], scale: Normalize, extend: str) -> None:
    bar = figure.colorbar(
        ScalarMappable(scale, _SHADES),
        ax=list(drawn),
        location="top",
        label="error (m)",
        extend=extend,
        shrink=min(PHONE_IN / figure.get_figwidth(), 1),
        aspect=30,
        pad=0.02,
    )
    if bar.solids:
        bar.solids.set_edgecolor("face")  # or viewers show seams between the shades
    in_plain_numbers(bar.ax.xaxis)
