"""The one reader of users' tables: `points.csv` and import manifests."""

import csv
import difflib
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, TypeVar

import structlog
from pydantic import BaseModel, BeforeValidator, ValidationError

from rigd.errors import InputError
from rigd.site.text import explain, read_text

MAX_ROWS = 500_000
_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 50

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
    header_line: int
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
                raise InputError(f"{self.where(line)}: {explain(error.errors()[0])}") from None
        return parsed

    def where(self, line: int) -> str:
        """The start of a message about a row."""
        return f"{self.path}, line {line}"

    def _check_extra_columns(self, known: Sequence[str]) -> None:
        absent = [name for name in known if name not in self.columns]
        for column in self.columns:
            if column in known:
                continue
            meant = difflib.get_close_matches(column, absent, n=1)
            # Roles under another heading, if ignored, would put test takes into training.
            if any(row.get(column, "").lower() == "test" for row in self.rows.values()):
                meant = meant or [name for name in absent if name == "role"]
            if meant:
                where = self.where(self.header_line)
                raise InputError(f"{where}: unknown column {column!r}; is it {meant[0]!r}?")
            log.warning(f"{self.path}: column {column!r} is ignored")

    def _check_decimal_marks(self, numeric: Sequence[str]) -> None:
        """Among decimal commas, 1.234 may be a thousand and more; and the other way round."""
        cells = [(line, row.get(name, "")) for line, row in self.rows.items() for name in numeric]
        if any("," in cell for _, cell in cells) and any("." in cell for _, cell in cells):
            grouped = [c for c in cells if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", c[1])]
            rarer = min(",.", key=lambda mark: sum(mark in cell for _, cell in cells))
            for line, cell in grouped:
                if rarer in cell:
                    raise InputError(
                        f"{self.where(line)}: {cell!r} is ambiguous, as the file has both decimal"
                        " commas and points; use one of them throughout"
                    )


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Find the header that has the `required` columns, and read what stands below it."""
    text = read_text(path)
    closest: tuple[int, list[str]] = 1, []
    for separator in _SEPARATORS:
        rows = _filled_rows(path, text, separator)
        for line, cells in islice(rows, _ROWS_ABOVE_HEADER):
            header = [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]
            if set(required) <= set(header):
                return _table_below(path, line, header, rows)
            if len(set(required) & set(header)) > len(set(required) & set(closest[1])):
                closest = line, header
    line, header = closest
    missing = ", ".join(repr(name) for name in required if name not in header)
    found = f"; it has {', '.join(map(repr, header))}" if header else ""
    raise InputError(f"{path}, line {line}: no header with the column {missing}{found}")


def table_text(columns: Sequence[str], rows: Sequence[Mapping[str, object]]) -> str:
    """A plain comma-separated table."""
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _filled_rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def _table_below(
    path: Path, header_line: int, header: list[str], rows: Iterator[tuple[int, list[str]]]
) -> Table:
    columns = [name for name in header if name]
    if len(set(columns)) < len(columns):
        twice = max(columns, key=columns.count)
        raise InputError(f"{path}, line {header_line}: the column {twice!r} stands twice")
    found: dict[int, dict[str, str]] = {}
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} columns; decimal"
                " commas need semicolons between the cells"
            )
        # An open quotation mark takes the rows below it into its cell.
        if any("\n" in cell and _looks_like_a_row(cell, len(columns)) for cell in cells):
            raise InputError(f"{path}, line {line}: a quotation mark above is not closed")
        if len(found) == MAX_ROWS:
            raise InputError(f"{path}: more than the limit of {MAX_ROWS} rows")
        found[line] = {name: cell for name, cell in zip(header, cells, strict=False) if name}
    return Table(path, header_line, columns, found)


def _looks_like_a_row(cell: str, columns: int) -> bool:
    last_line = cell.splitlines()[-1]
    return any(last_line.count(separator) >= columns - 1 for separator in _SEPARATORS)
