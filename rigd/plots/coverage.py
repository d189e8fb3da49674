"""Which marks are surveyed, weak or missing, and where the survey walks went."""

from collections.abc import Collection
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline

from rigd.plots.figure import (
    BLUE,
    COLOURS,
    GREEN,
    ORANGE,
    PAGE_IN,
    RED,
    format_of,
    house_style,
    label,
    legend_below,
    render,
)
from rigd.plots.floor import draw_floor, floor_height_in, name_floor
from rigd.plots.labels import Labels
from rigd.site.coverage import coverage_of
from rigd.site.floor import Floor
from rigd.site.outputs import write_output

_MAX_NAMED_MARKS = 200
_FEW = 20
_LOOKS: dict[str, tuple[str, dict[str, Any]]] = {
    "surveyed": ("surveyed", {"marker": "o", "color": GREEN}),
    "weak": ("weak", {"marker": "D", "color": ORANGE}),
    "missing": ("missing", {"marker": "x", "color": RED}),
    "stop": ("stops", {"marker": "s", "color": BLUE}),
    "rejected": ("stops that contradict the walk", {"marker": "s", "color": RED}),
}
_WALK_COLOURS = [colour for colour in COLOURS if colour != RED]


def plot_coverage(floor: Floor, weak: Collection[str], path: Path) -> None:
    """`weak` holds the ids of the marks whose takes are flagged."""
    file_format = format_of(path)
    with house_style():
        write_output(path, render(coverage_figure(floor, weak), file_format))


def coverage_figure(floor: Floor, weak: Collection[str]) -> Figure:
    figure = Figure(figsize=(PAGE_IN, floor_height_in(floor, PAGE_IN) + 0.2))
    axes = figure.subplots()
    labels = Labels(axes)
    ground = draw_floor(axes, floor, labels)
    handles = [*_draw_marks(axes, labels, floor, weak), *_draw_walks(axes, floor), *ground]
    name_floor(labels, floor)
    axes.set_title(f"Survey of {label(floor.config.name)}")
    legend_below(figure, handles)
    return figure


def _draw_marks(axes: Axes, labels: Labels, floor: Floor, weak: Collection[str]) -> list[Artist]:
    states = {**floor.states(), **dict.fromkeys(weak, "weak")}
    crowded = len(floor.marks) > _MAX_NAMED_MARKS
    handles: list[Artist] = []
    for state, (name, look) in _LOOKS.items():
        marks = [mark for mark in floor.marks if states[mark.id] == state]
        if not marks and (floor.walks or state in ("stop", "rejected")):
            continue
        xs, ys = [mark.x for mark in marks], [mark.y for mark in marks]
        size = 6 if crowded else 22
        handles.append(axes.scatter(xs, ys, size, label=f"{name}: {len(marks)}", zorder=3, **look))
        labels.avoid([(mark.x, mark.y) for mark in marks])
        # On a large site, only the few marks that need another visit are named.
        if not crowded or (name != "surveyed" and len(marks) <= _FEW):
            for mark in marks:
                labels.beside(mark.id, mark.x, mark.y)
    return handles


def _draw_walks(axes: Axes, floor: Floor) -> list[Artist]:
    handles: list[Artist] = []
    for walk, colour in zip(floor.walks, cycle(_WALK_COLOURS)):
        broken = [place for piece in walk.pieces for place in (*piece, (np.nan, np.nan))]
        name = f"walk {label(walk.name)}" + ("" if walk.pieces else ": no path; run rigd train")
        handles += axes.plot(*np.reshape(broken, (-1, 2)).T, color=colour, lw=1, label=name)
    if (coverage := coverage_of(floor)) and coverage.gaps:
        outlines = Outline.make_compound_path(*(Outline(r, closed=True) for r in coverage.gaps))
        name = f"not covered: {1 - coverage.share:.0%}"
        gaps = PathPatch(outlines, fill=False, hatch="////", color=RED, lw=0, alpha=0.5, label=name)
        handles.append(axes.add_patch(gaps))
    return handles
