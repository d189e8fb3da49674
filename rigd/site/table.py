"""The one reader of users' tables, such as `points.csv` and import manifests."""

import csv
import difflib
import io
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Self, TypeVar

import structlog
from pydantic import BaseModel, BeforeValidator, ValidationError

from rigd.errors import InputError
from rigd.site.text import explain, read_text
from rigd.site.workbook import WORKBOOK_SUFFIXES, read_sheets

MAX_ROWS = 500_000
_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_MISTYPED_LIKENESS = 0.65  # 'cam' is a slip for 'camera'; 'order' is none for 'recorded_at'

Row = TypeVar("Row", bound=BaseModel)
log = structlog.get_logger()


def _number_as_typed(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    if ("," in cell and "." in cell) or "_" in cell:
        raise ValueError(f"{cell!r} is ambiguous; write it without a thousands separator")
    return cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")


Number = Annotated[float, BeforeValidator(_number_as_typed)]


@dataclass(frozen=True)
class Table:
    """A table's cells as text, by line number and lower-case column name."""

    path: Path
    separator: str
    title: str  # what stands above the header
    header_line: int
    header: Sequence[str]  # as typed
    columns: Sequence[str]
    rows: Mapping[int, Mapping[str, str]]

    def parse(self, row_type: type[Row]) -> dict[int, Row]:
        """The checked rows by line number. An empty cell takes its column's default."""
        known = list(row_type.model_fields)
        self._check_extra_columns(known)
        self._check_decimal_marks(
            [name for name, field in row_type.model_fields.items() if field.annotation is float]
        )
        parsed = {}
        for line, cells in self.rows.items():
            try:
                parsed[line] = row_type.model_validate({k: cells[k] for k in known if cells.get(k)})
            except ValidationError as error:
                cause = explain(error.errors()[0])
                if sum(fault["type"] == "missing" for fault in error.errors()) > 1:
                    cause += "; if this row is a note or a total, delete it"
                raise InputError(f"{self.where(line)}: {cause}") from None
        return parsed

    def without(self, lines: Container[int]) -> Self:
        """The table less these rows."""
        return replace(self, rows={n: row for n, row in self.rows.items() if n not in lines})

    def text_with(self, rows: Sequence[Mapping[str, object]]) -> str:
        """The file with these rows for its own, in its own style and with any new columns."""
        columns = list(dict.fromkeys([*self.columns, *(name for row in rows for name in row)]))
        cells = [cell for row in self.rows.values() for cell in row.values()]
        mark = "," if any(re.fullmatch(r"-?\d+,\d+", cell) for cell in cells) else "."

        def as_typed(value: object) -> object:
            return str(value).replace(".", mark) if isinstance(value, float) else value

        header = [*self.header, *columns[len(self.header) :]]
        body = [[as_typed(row.get(name, "")) for name in columns] for row in rows]
        return self.title + table_text([header, *body], self.separator)

    def where(self, line: int) -> str:
        """The start of a message about a row."""
        return f"{self.path}, line {line}"

    def _check_extra_columns(self, known: Sequence[str]) -> None:
        absent = [name for name in known if name not in self.columns]
        for column in self.columns:
            if column in known or not any(row.get(column) for row in self.rows.values()):
                continue
            meant = difflib.get_close_matches(column, absent, 1, _MISTYPED_LIKENESS)
            # Roles under another heading, if ignored, would put test takes into training.
            if any(row.get(column, "").lower() == "test" for row in self.rows.values()):
                meant = meant or [name for name in absent if name == "role"]
            if meant:
                where = self.where(self.header_line)
                raise InputError(f"{where}: unknown column {column!r}; is it {meant[0]!r}?")
            log.warning(f"{self.path}: column {column!r} is ignored")

    def _check_decimal_marks(self, numeric: Sequence[str]) -> None:
        """1,200 is a decimal number only where the rest of the file leaves no doubt."""
        cells = [(line, row.get(name, "")) for line, row in self.rows.items() for name in numeric]
        grouped = [c for c in cells if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", c[1])]
        marks = Counter(mark for _, cell in cells for mark in ",." if mark in cell)
        if len(marks) == 2:
            doubtful = min(marks, key=marks.__getitem__)
        elif self.separator == "," and marks[","] == sum("," in cell for _, cell in grouped):
            doubtful = ","
        else:
            return
        for line, cell in grouped:
            if doubtful in cell:
                raise InputError(
                    f"{self.where(line)}: {cell!r} is ambiguous, as {doubtful!r} may separate"
                    " thousands here; write every number with a decimal point"
                )


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Find the header that has the `required` columns, and read what stands below it."""
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        text = read_text(path)
        readings = ((separator, _filled_rows(path, text, separator)) for separator in _SEPARATORS)
        table = next(_tables(path, readings, required))
        title = islice(io.StringIO(text, newline=None), table.header_line - 1)
        return replace(table, title="".join(title))
    table, *others = _tables(path, (("\t", rows) for rows in read_sheets(path)), required)
    if any(other.rows for other in others):
        raise InputError(
            f"{path}: several sheets hold such a table; save each as a file of its own"
        )
    return table


def _tables(
    path: Path,
    readings: Iterable[tuple[str, Iterator[tuple[int, list[str]]]]],
    required: Sequence[str],
) -> Iterator[Table]:
    """One for each reading, as separator and rows, that has the header; at least one."""
    closest: tuple[int, list[str]] = 1, []
    for separator, rows in readings:
        for line, cells in islice(rows, _ROWS_ABOVE_HEADER):
            header = [
                re.sub(r"[\s-]+", "_", cell.lower()) or f"number {n}"
                for n, cell in enumerate(cells, 1)
            ]
            if len(set(required) & set(header)) > len(set(required) & set(closest[1])):
                closest = line, header
            if set(required) <= set(header):
                body = _rows_below(path, line, header, rows)
                yield Table(path, separator, "", line, cells, header, body)
    line, header = closest
    if missing := ", ".join(repr(name) for name in required if name not in header):
        found = f"; it has {', '.join(map(repr, header))}" if header else ""
        raise InputError(f"{path}, line {line}: no header with the column {missing}{found}")


def table_text(rows: Sequence[Sequence[object]], separator: str = ",") -> str:
    """The first row is the header."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _filled_rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def _rows_below(
    path: Path, header_line: int, columns: list[str], rows: Iterator[tuple[int, list[str]]]
) -> dict[int, dict[str, str]]:
    if len(set(columns)) < len(columns):
        twice = max(columns, key=columns.count)
        raise InputError(f"{path}, line {header_line}: the column {twice!r} stands twice")
    found: dict[int, dict[str, str]] = {}
    for line, cells in rows:
        if any(cells[len(columns) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under {len(columns)} columns; decimal"
                " commas need semicolons between the cells"
            )
        # An open quotation mark takes the rows below it into its cell.
        if any("\n" in cell and _looks_like_a_row(cell) for cell in cells):
            raise InputError(f"{path}, line {line}: a quotation mark above is not closed")
        if len(found) == MAX_ROWS:
            raise InputError(f"{path}: more than the limit of {MAX_ROWS} rows")
        found[line] = dict(zip(columns, cells, strict=False))
    return found


def _looks_like_a_row(cell: str) -> bool:
    last_line = cell.splitlines()[-1]
    return any(last_line.count(separator) >= 2 for separator in _SEPARATORS)
