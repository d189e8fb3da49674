"""`points.csv`: the marks, and the places of test takes."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from rigd.errors import InputError
from rigd.site.config import MAX_COORDINATE_M, Strict
from rigd.site.table import Number, Table, read_table
from rigd.site.text import Name

POINTS_FILE = "points.csv"
MAX_MARKS = 2_000
MAX_POINTS = 20_000

Role = Annotated[
    Literal["reference", "test"],
    BeforeValidator(lambda role: role.lower() if isinstance(role, str) else role),
]
Coordinate = Annotated[Number, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]


class Point(Strict):
    id: Name
    x: Coordinate
    y: Coordinate
    role: Role = "reference"
    heading_deg: Number = 0.0


def read_points_table(path: Path) -> Table:
    """The file's cells, unchecked."""
    return read_table(path, ("id", "x", "y"))


def read_points(path: Path) -> dict[str, Point]:
    """The checked points by id, in the file's order."""
    table = read_points_table(path)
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
