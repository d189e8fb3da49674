"""Someone else's predictions, from a table, to be scored on the same takes as rigd's methods."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import structlog
from pydantic import Field

from rigd.errors import InputError
from rigd.models.estimate import Estimate
from rigd.pipeline.methods import TABLE
from rigd.site.config import Strict
from rigd.site.table import Number, Table, read_table

MAX_METHODS = 12  # a report's plots hold no more
_MAX_M = 1e9
_NUMBERS = ("x", "y", "heading_deg", "radius95_m")
# How NumPy, pandas, R, MATLAB and spreadsheets write that there is no number.
_NO_NUMBER = re.compile(r"-?nan|<?na>?|#?n/a|null|none|-|", re.IGNORECASE)
_LOOKS_PREDICTED = re.compile(r"(pred|est)[a-z]*_?[xy]|[xy]_?(pred|est|hat)[a-z]*")

Key = tuple[str, str]  # a survey and a point, or "walks/NAME" and a frame set's number
Metres = Annotated[Number, Field(ge=-_MAX_M, le=_MAX_M)]
log = structlog.get_logger()


class _Row(Strict):
    survey: str = ""
    point: str = ""
    method: str = ""
    x: Metres = math.nan
    y: Metres = math.nan
    heading_deg: Number = math.nan
    radius95_m: Annotated[Number, Field(ge=0, le=_MAX_M)] = math.nan

    def estimate(self) -> Estimate:
        if math.isnan(self.x):
            return Estimate()
        heading, radius = (
            None if math.isnan(n) else n for n in (self.heading_deg, self.radius95_m)
        )
        return Estimate("coarse", (self.x, self.y), heading, radius)


@dataclass(frozen=True)
class Guest:
    """A method that is not rigd's."""

    name: str
    file: Path
    estimates: Mapping[Key, Estimate]

    def estimate(self, key: Key) -> Estimate:
        return self.estimates.get(key, Estimate(warnings=(f"no row in {self.file.name}",)))


def read_guests(
    files: Sequence[Path], asked: Collection[Key], others: Collection[Key]
) -> list[Guest]:
    """Rows for the `others`, which are the site's takes that are not scored, are left out."""
    guests: dict[str, Guest] = {}
    takes = _Takes(asked, others)
    for file in files:
        for name, estimates in _read(file, takes).items():
            unique = f"{name} ({file.name})" if name in (*TABLE, *guests) else name
            if unique in guests:
                raise InputError(f"{file}: another file has this name too; rename one of them")
            guests[unique] = Guest(unique, file, estimates)
    if len(guests) > MAX_METHODS:
        raise InputError(f"{files[-1]}: {len(guests)} methods are over the limit of {MAX_METHODS}")
    return list(guests.values())


class _Takes:
    """Finds a take by how a row names it."""

    def __init__(self, asked: Collection[Key], others: Collection[Key]) -> None:
        self.asked = set(asked)
        self._alike: dict[str, list[Key]] = {}
        for key in dict.fromkeys((*asked, *others)):
            self._alike.setdefault(_loosely(key[1]), []).append(key)

    def named_by(self, row: _Row, where: str) -> Key:
        *folders, point = re.split(r"[/\\]+", row.point.rstrip("/\\"))
        survey = folders[-1] if folders else row.survey.rpartition("/")[2]
        found = [
            key
            for key in self._alike.get(_loosely(point), ())
            if not survey or _loosely(key[0].rpartition("/")[2]) == _loosely(survey)
        ]

        def likeness(key: Key) -> tuple[bool, ...]:
            # A bare number is a point's before it is a frame set's.
            return key[1] == point, key[0] == survey, "/" not in key[0], key in self.asked

        found = [key for key in found if likeness(key) == max(map(likeness, found))]
        name = "/".join(filter(None, (survey, point)))
        if not found:
            raise InputError(f"{where}: the site has no take {name!r}")
        if len(found) > 1:
            rivals = " or ".join(map("/".join, found[:2]))
            raise InputError(f"{where}: {name!r} may be {rivals}; add the column 'survey'")
        return found[0]


def _loosely(name: str) -> str:
    """Spreadsheets drop leading zeros, and NumPy writes a whole number as a float."""
    try:
        return repr(float(name))
    except ValueError:
        return name.removeprefix("'").casefold()


def _read(file: Path, takes: _Takes) -> dict[str, dict[Key, Estimate]]:
    table = _tidied(read_table(file, ("x", "y")))
    methods: dict[str, dict[Key, Estimate]] = {}
    lines: dict[tuple[str, Key], int] = {}
    rows = table.parse(_Row)
    names_methods = any(row.method for row in rows.values())
    for line, row in rows.items():
        where = table.where(line)
        if math.isnan(row.x) != math.isnan(row.y):
            raise InputError(f"{where}: give both x and y, or neither for no position")
        if not row.point:
            raise InputError(f"{where}: it names no take; if it is a note or a total, delete it")
        if names_methods and not row.method:
            raise InputError(f"{where}: 'method' is missing")
        method, key = row.method or file.stem, takes.named_by(row, where)
        if (first := lines.setdefault((method, key), line)) != line:
            raise InputError(f"{where}: {'/'.join(key)} was already predicted on line {first}")
        if key in takes.asked:
            methods.setdefault(method, {})[key] = row.estimate()
    if not methods:
        raise InputError(f"{file}: no row is about a take that is scored")
    if left_out := len(lines) - sum(map(len, methods.values())):
        log.warning(f"{file}: {left_out} rows are left out, as their takes are not scored")
    return methods


def _tidied(table: Table) -> Table:
    """Under the names of `_Row`, with empty cells where there is no number."""
    where = table.where(table.header_line)
    if rival := next(filter(_LOOKS_PREDICTED.fullmatch, table.columns), None):
        raise InputError(f"{where}: is the prediction in {rival!r}? It must be in 'x' and 'y'")
    naming = next((c for c in ("take", "point", "id", "frame") if c in table.columns), None)
    if naming is None:
        raise InputError(f"{where}: no column 'take', or 'point', says which take a row is about")

    def tidied(row: Mapping[str, str]) -> dict[str, str]:
        blank = {name: "" for name in _NUMBERS if _NO_NUMBER.fullmatch(row.get(name, ""))}
        return {**row, **blank, naming: "", "point": row.get(naming, "")}

    return replace(table, rows={line: tidied(row) for line, row in table.rows.items()})
