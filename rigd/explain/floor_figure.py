"""The fix on the floor, with its rivals and what each source said."""

import math
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Circle
from matplotlib.transforms import Affine2D

from rigd.explain.facts import Explanation, Place
from rigd.fix import Fix
from rigd.plots.figure import BLUE, COLOURS, GREEN, GREY, INK, ORANGE, RED, legend_below
from rigd.plots.floor import draw_floor, floor_height_in, name_floor
from rigd.plots.labels import Labels
from rigd.site.floor import Floor

_ARROW = [(1, 0), (-0.8, 0.7), (-0.35, 0), (-0.8, -0.7), (1, 0)]
_SUREST_MARK_PT2 = 160


def floor_figure(facts: Explanation, floor: Floor, width_in: float) -> Figure:
    figure = Figure(figsize=(width_in, min(floor_height_in(floor, width_in), 5.5)))
    axes = figure.subplots()
    labels = Labels(axes)
    ground = [*_draw_marks(axes, floor, facts.belief), *draw_floor(axes, floor, labels)]
    handles: list[Artist] = []

    def draw(name: str | None, place: Place | Fix | None, colour: str, **look: Any) -> None:
        if place is None or place.x is None or place.y is None:
            return
        at = place.x, place.y
        (dot,) = axes.plot(*at, color=colour, linestyle="", label=name, **look)
        # As an artist, not a patch: a wide radius must not shrink the floor.
        axes.add_artist(Circle(at, place.radius95_m or 0, fill=False, color=colour, linewidth=0.8))
        labels.avoid(at)
        handles.extend([dot] if name else [])

    fix, landmarks = facts.fix, facts.landmarks
    served = facts.served.fix if facts.served else None
    arrow = MarkerStyle(_ARROW, transform=Affine2D().rotate(math.radians(fix.heading_deg or 0)))
    marker, size = ("o", 6) if fix.heading_deg is None else (arrow, 12)
    draw("this fix", fix, GREEN, marker=marker, markersize=size, markeredgecolor=INK, zorder=6)
    hollow = {"fillstyle": "none", "markersize": 9, "markeredgewidth": 1.4, "zorder": 5}
    draw("served then", served, COLOURS[3], marker="o", **hollow)
    draw("Wi-Fi", facts.radio.place, BLUE, marker="D", markersize=5, zorder=4)
    if facts.networks != facts.radio.place:
        draw("networks", facts.networks, ORANGE, marker="s", markersize=5, zorder=3)
    if landmarks and fix.status != "fine":
        draw("best pose", landmarks.best, INK, marker="+", **hollow)
    for number, rival in enumerate(landmarks.shown_rivals if landmarks else (), 1):
        draw("rival" if number == 1 else None, rival, RED, marker="x", **hollow)
        labels.beside(f"rival {number}", rival.x, rival.y, RED)
    for mark in floor.marks:
        if mark.id == fix.point:
            labels.beside(mark.id, mark.x, mark.y)
    name_floor(labels, floor)
    legend_below(figure, [*handles, *ground])
    return figure


def _draw_marks(axes: Axes, floor: Floor, belief: dict[str, float]) -> list[Artist]:
    states = floor.states()
    marks = [mark for mark in floor.marks if states[mark.id] != "missing"]
    xs, ys = [mark.x for mark in marks], [mark.y for mark in marks]
    drawn: list[Artist] = [axes.scatter(xs, ys, 3, GREY, linewidths=0, label="mark")]
    if believed := [mark for mark in marks if mark.id in belief]:
        areas = [_SUREST_MARK_PT2 * belief[mark.id] / max(belief.values()) for mark in believed]
        xs, ys = [mark.x for mark in believed], [mark.y for mark in believed]
        drawn.append(axes.scatter(xs, ys, areas, ORANGE, alpha=0.3, linewidths=0, label="belief"))
    return drawn
