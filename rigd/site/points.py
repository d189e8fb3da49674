"""`points.csv`: the marks, and the places of test takes."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import structlog
from pydantic import BeforeValidator, Field

from rigd.errors import InputError
from rigd.site.config import MAX_COORDINATE_M, Strict
from rigd.site.summary_rows import summaries
from rigd.site.table import Number, Table, read_table
from rigd.site.text import Name

POINTS_FILE, POINTS_COLUMNS = "points.csv", ("id", "x", "y")
MAX_MARKS = 2_000
MAX_POINTS = 20_000
# Two figures mean the same place if only a spreadsheet's rounding sets them apart.
_SAME_PLACE_M, _SAME_HEADING_DEG = 0.002, 0.1

Role = Annotated[
    Literal["reference", "test"],
    BeforeValidator(lambda role: role.lower() if isinstance(role, str) else role),
]
Coordinate = Annotated[Number, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
log = structlog.get_logger()


class Place(NamedTuple):
    """Where the rig stands, and which way it faces."""

    x: float
    y: float
    heading_deg: float

    def is_on(self, other: "Place") -> bool:
        """At any heading."""
        return max(abs(self.x - other.x), abs(self.y - other.y)) <= _SAME_PLACE_M

    def is_at(self, other: "Place") -> bool:
        turn_deg = (self.heading_deg - other.heading_deg + 180) % 360 - 180
        return self.is_on(other) and abs(turn_deg) <= _SAME_HEADING_DEG

    def __str__(self) -> str:
        return f"({self.x:.10g}, {self.y:.10g}) heading {self.heading_deg:g}"


class Point(Strict):
    id: Name
    x: Coordinate
    y: Coordinate
    role: Role = "reference"
    heading_deg: Number = 0.0

    @property
    def place(self) -> Place:
        return Place(self.x, self.y, self.heading_deg)


def read_points_table(path: Path) -> Table:
    """The file's cells, unchecked."""
    return read_table(path, POINTS_COLUMNS)


def read_points(path: Path, has_takes: Callable[[str], bool] = lambda _: False) -> dict[str, Point]:
    """The checked points by id, in the file's order. An id that has takes is always a point."""
    table = read_points_table(path)
    rows_typed = {
        line: (cells.get("id", ""), cells.get("x", ""), cells.get("y", ""))
        for line, cells in table.rows.items()
    }
    left_out = set()
    for summary in summaries(rows_typed):
        label, where = rows_typed[summary.line][0], table.where(summary.line)
        if has_takes(label):
            continue
        if summary.is_sure:
            left_out.add(summary.line)
            log.warning(
                f"{where}: {label!r} is left out as {summary.kind}; if it is a point, rename it"
            )
        else:
            log.warning(f"{where}: {label!r} lies at {summary.kind}; delete it if it is no point")
    table = table.without(left_out)
    lines: dict[str, int] = {}
    rows = table.parse(Point)
    for line, point in rows.items():
        if lines.setdefault(point.id, line) != line:
            raise InputError(
                f"{table.where(line)}: duplicate id {point.id!r}, first on line {lines[point.id]}"
            )
    points = {point.id: point for point in rows.values()}
    check_point_limits(points, path)
    return points


def check_point_limits(points: dict[str, Point], source: Path | str) -> None:
    """Refuse a site that is larger than rigd is made for."""
    marks = sum(point.role == "reference" for point in points.values())
    if marks > MAX_MARKS:
        raise InputError(
            f"{source}: {marks} reference marks are over the limit of {MAX_MARKS};"
            " make a site of each floor or wing"
        )
    if len(points) > MAX_POINTS:
        raise InputError(f"{source}: {len(points)} points are over the limit of {MAX_POINTS}")
