"""The floor as the ground of a figure: plan, rooms and transmitters."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from PIL import Image, ImageOps

from rigd.errors import InputError
from rigd.outputs.plan import check_plan
from rigd.plots.figure import GREY, label
from rigd.site.floor import Floor

_MAX_PLAN_SIDE = 1600
_MIN_SPAN_M = 2.0


def height_per_width(floor: Floor) -> float:
    """Of axes that suit the floor, within what a page can hold."""
    places = [(mark.x, mark.y) for mark in floor.marks]
    places += [corner for room in floor.config.rooms for corner in room.outline]
    if plan := floor.config.floor_plan:
        places += [plan.extent[:2], plan.extent[2:]]
    width_m, height_m = np.maximum(np.ptp(places or [(0, 0)], axis=0), _MIN_SPAN_M)
    return float(np.clip(height_m / width_m, 0.3, 1.2))


def draw_floor(axes: Axes, floor: Floor, named: bool) -> None:
    config = floor.config
    if floor.plan_image and config.floor_plan:
        left, bottom, right, top = config.floor_plan.extent
        axes.imshow(_read_plan(floor.plan_image), extent=(left, right, bottom, top), alpha=0.6)
    for room in config.rooms:
        axes.add_patch(Polygon(room.outline, fill=False, edgecolor=GREY, linewidth=1))
        if named:
            x, y = max(room.outline, key=lambda corner: corner[1] - corner[0])
            name_place(axes, room.name, x, y, (3, -3), ha="left", size=7)
    for transmitter in config.transmitters:
        if transmitter.position:
            x, y = transmitter.position[:2]
            axes.plot(x, y, "^", color=GREY, markersize=5 if named else 3)
            if named:
                name_place(axes, transmitter.name, x, y)
    axes.set_aspect("equal", adjustable="datalim")
    axes.use_sticky_edges = False
    axes.margins(0.04)
    axes.set(xlabel="x (m)", ylabel="y (m)")


def name_place(
    axes: Axes,
    name: str,
    x: float,
    y: float,
    offset_pt: tuple[float, float] = (0, -5),
    ha: str = "center",
    size: float = 6,
) -> None:
    axes.annotate(
        label(name),
        (x, y),
        offset_pt,
        textcoords="offset points",
        ha=ha,
        va="top",
        size=size,
        color=GREY,
        in_layout=False,
    )


def _read_plan(path: Path) -> Image.Image:
    """Turned as a browser shows it, and no larger than a figure needs."""
    check_plan(path)
    try:
        with Image.open(path) as image:
            image.thumbnail((_MAX_PLAN_SIDE, _MAX_PLAN_SIDE))
            return ImageOps.exif_transpose(image).convert("RGBA")
    except OSError as error:
        raise InputError(f"{path}: the floor plan is damaged: {error}") from None
