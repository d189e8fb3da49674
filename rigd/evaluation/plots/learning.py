"""How the paper's networks were trained, and the fingerprints that they give."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from rigd.evaluation.fingerprints import Fingerprints
from rigd.evaluation.plots.plot import Plot, dots, panels
from rigd.evaluation.results import Evaluation
from rigd.models.networks.record import Record
from rigd.plots.figure import BLUE, COLUMN_IN, legend_below
from rigd.plots.floor import draw_floor
from rigd.plots.labels import Labels
from rigd.site.floor import Floor

_TRIPLET_STAGE = "measure-index"
_MOST_NAMED_MARKS = 80


def learning_plots(evaluation: Evaluation) -> Iterator[Plot]:
    several = len(evaluation.records) > 1
    if evaluation.records:
        yield Plot(
            "losses",
            "Loss curves",
            "Each stage's mean loss in each epoch, in the order of training."
            + " There is a line for each training." * several,
            partial(_loss_figure, evaluation.records),
        )
    if evaluation.fingerprints:
        yield Plot(
            "fingerprints",
            "The fused fingerprints by mark",
            "MI-FRM's fingerprints on their first two principal components, in the colour that the"
            " floor gives their mark. A test take has that of the nearest mark. Marks that overlap"
            " here may still differ in the other components." + " Of the first training." * several,
            partial(_fingerprint_figure, evaluation.floor, evaluation.fingerprints),
        )


def _loss_figure(records: Sequence[Record], width_in: float) -> Figure:
    stages = list(records[0].losses)
    figure, drawn = panels(len(stages), len(stages), 1.8, width_in)
    for axes, stage in zip(drawn, stages, strict=True):
        for record in records:
            losses = record.losses.get(stage, [])
            epochs = np.arange(len(losses)) + 1
            axes.plot(epochs, losses, ".-", color=BLUE, lw=1, ms=2, alpha=len(records) ** -0.4)
        loss = "triplet loss" if stage == _TRIPLET_STAGE else "cross-entropy"
        axes.set(title=stage, xlabel="epoch", ylabel=loss, ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.grid(axis="y")
    return figure


def _fingerprint_figure(floor: Floor, prints: Fingerprints, width_in: float) -> Figure:
    figure, (space, key) = panels(2, 2, 0.9 * min(width_in, COLUMN_IN), width_in)
    centred = prints.vectors - prints.vectors.mean(axis=0)
    left, spreads, _ = np.linalg.svd(np.pad(centred, ((0, 0), (0, 1))), full_matrices=False)
    flat, shares = (left * spreads)[:, :2], spreads**2 / max((spreads**2).sum(), 1e-12)
    colours, test = _colours_by_place(prints.marks_xy), prints.is_test
    kinds = {"reference sample": (~test, "o"), "test take": (test, "+")}
    handles: list[Artist] = [
        dots(space, flat[rows], s=16, c=colours[rows], marker=marker, lw=0.7, label=name)
        for name, (rows, marker) in kinds.items()
        if rows.any()
    ]
    space.set(xticks=(), yticks=(), title="fingerprints")
    space.set(xlabel=f"first: {shares[0]:.0%} of the variance", ylabel=f"second: {shares[1]:.0%}")
    in_space, on_floor = Labels(space), Labels(key)
    handles += draw_floor(key, floor, on_floor)
    dots(key, prints.marks_xy, s=14, c=colours, lw=0, zorder=3)
    key.set_title("their marks")
    in_space.avoid(flat[~test])
    on_floor.avoid(prints.marks_xy)
    marks = dict.fromkeys(prints.marks)
    for mark in marks if len(marks) <= _MOST_NAMED_MARKS else ():
        own = np.array(prints.marks) == mark
        on_floor.beside(mark, *prints.marks_xy[own][0])
        if (own & ~test).any():
            in_space.beside(mark, *flat[own & ~test].mean(axis=0))
    legend_below(figure, handles)
    return figure


def _colours_by_place(xy: NDArray[np.float64]) -> NDArray[np.float64]:
    """Neighbours get like colours: the hue runs along the floor, and the shade across it."""
    spans = np.maximum(np.ptp(xy, axis=0), 1e-9)
    along, across = ((xy - xy.min(axis=0)) / spans).T[np.argsort(-spans)]
    shades = np.column_stack([0.85 * along, 1 - 0.45 * across, 0.55 + 0.4 * across])
    return np.asarray(hsv_to_rgb(shades))
