"""Which marks are surveyed, weak or missing."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from rigd.plots.figure import (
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
from rigd.plots.floor import draw_floor, height_per_width, name_place
from rigd.site.floor import Floor
from rigd.site.outputs import write_output

_MAX_NAMED_MARKS = 200
_FEW = 20
_LOOKS: dict[str, dict[str, Any]] = {
    "surveyed": {"marker": "o", "color": GREEN},
    "weak": {"marker": "D", "color": ORANGE},
    "missing": {"marker": "x", "color": RED},
}


def plot_coverage(floor: Floor, weak: Collection[str], path: Path) -> None:
    """`weak` holds the ids of the marks whose takes are flagged."""
    file_format = format_of(path)
    with house_style():
        write_output(path, render(coverage_figure(floor, weak), file_format))


def coverage_figure(floor: Floor, weak: Collection[str]) -> Figure:
    def state(mark_id: str) -> str:
        if mark_id in weak:
            return "weak"
        return "surveyed" if floor.takes.get(mark_id) else "missing"

    figure = Figure(figsize=(PAGE_IN, (PAGE_IN - 0.5) * height_per_width(floor) + 1))
    axes = figure.subplots()
    draw_floor(axes, floor, named=True)
    crowded = len(floor.marks) > _MAX_NAMED_MARKS
    handles = []
    for name, look in _LOOKS.items():
        marks = [mark for mark in floor.marks if state(mark.id) == name]
        xs, ys = [mark.x for mark in marks], [mark.y for mark in marks]
        size = 6 if crowded else 22
        handles.append(axes.scatter(xs, ys, size, label=f"{name}: {len(marks)}", **look))
        # On a large site, only the few marks that need another visit are named.
        if not crowded or (name != "surveyed" and len(marks) <= _FEW):
            for mark in marks:
                name_place(axes, mark.id, mark.x, mark.y)
    axes.set_title(f"Survey of {label(floor.config.name)}")
    legend_below(figure, handles, len(handles))
    return figure
