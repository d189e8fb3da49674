"""The floor as the ground of a figure: plan, rooms and transmitters."""

from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from PIL import Image, ImageOps

from rigd.errors import InputError
from rigd.outputs.plan import check_plan
from rigd.plots.figure import GREY, INK
from rigd.plots.labels import Labels
from rigd.site.floor import Floor

_MAX_PLAN_SIDE = 1600
_MIN_SPAN_M = 2.0
_AXIS_IN = 0.45  # ticks and their label
_PLAN_ALPHA = 0.3  # so pale that what is drawn on it reads, whatever its colours


def floor_height_in(floor: Floor, width_in: float) -> float:
    """Of axes that suit the floor, with their labels, within what a page can hold."""
    places = [(mark.x, mark.y) for mark in floor.marks]
    places += [corner for room in floor.config.rooms for corner in room.outline]
    places += [place for walk in floor.walks for piece in walk.pieces for place in piece]
    if plan := floor.config.floor_plan:
        places += [plan.extent[:2], plan.extent[2:]]
    width_m, height_m = np.maximum(np.ptp(places or [(0, 0)], axis=0), _MIN_SPAN_M)
    return (width_in - _AXIS_IN) * float(np.clip(height_m / width_m, 0.3, 1.2)) + _AXIS_IN + 0.1


def draw_floor(axes: Axes, floor: Floor, labels: Labels) -> list[Artist]:
    """Gives what a legend should explain."""
    config = floor.config
    if floor.plan_image and config.floor_plan:
        left, bottom, right, top = config.floor_plan.extent
        extent = left, right, bottom, top
        axes.imshow(_read_plan(floor.plan_image), extent=extent, alpha=_PLAN_ALPHA)
    for room in config.rooms:
        axes.add_patch(Polygon(room.outline, fill=False, edgecolor=GREY, linewidth=1))
    axes.set_aspect("equal", adjustable="datalim")
    axes.use_sticky_edges = False
    axes.margins(0.04)
    axes.set(xlabel="x (m)", ylabel="y (m)")
    masts = np.array([t.position[:2] for t in config.transmitters if t.position]).reshape(-1, 2)
    labels.avoid(masts)
    drawn = axes.plot(*masts.T, "^", color=INK, markersize=4, label="transmitter")
    return [*drawn] if len(masts) else []


def name_floor(labels: Labels, floor: Floor, transmitters: bool = True) -> None:
    for room in floor.config.rooms:
        labels.inside(room.name, room.outline)
    for transmitter in floor.config.transmitters if transmitters else ():
        if transmitter.position:
            x, y = transmitter.position[:2]
            labels.beside(transmitter.name, x, y)


def _read_plan(path: Path) -> Image.Image:
    """Turned as a browser shows it, and no larger than a figure needs."""
    check_plan(path)
    try:
        with Image.open(path) as image:
            image.thumbnail((_MAX_PLAN_SIDE, _MAX_PLAN_SIDE))
            return ImageOps.exif_transpose(image).convert("RGBA")
    except OSError as error:
        raise InputError(f"{path}: the floor plan is damaged: {error}") from None
