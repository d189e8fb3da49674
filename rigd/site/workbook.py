"""A spreadsheet's own file, as the rows of text that it would save."""

from collections.abc import Iterator
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rigd.errors import InputError
from rigd.site.text import MAX_TEXT_BYTES

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_sheets(path: Path) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """Each visible sheet's filled rows, with their numbers. A formula gives its saved result."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 20} MB")
    has_merges = path.suffix.lower() != ".ods"  # that calamine can read
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = [
                _cells(book.get_sheet_by_name(sheet.name, load_merged_cells=has_merges), has_merges)
                for sheet in book.sheets_metadata
                if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            ]
    except CalamineError as error:
        raise InputError(f"{path}: not a workbook that can be read: {error}") from None
    for sheet in sheets:
        yield ((number, cells) for number, cells in enumerate(sheet, 1) if any(cells))


def _cells(sheet: CalamineSheet, has_merges: bool) -> list[list[str]]:
    """A cell that is merged over several rows holds for each of them."""
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [list(map(_as_text, row)) for row in values]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _as_text(cell: object) -> str:
    """A workbook has no whole numbers, so point 7 comes as 7.0; and it shows 15 digits."""
    if isinstance(cell, CellError):
        return cell.value  # such as #N/A; as an empty cell it would take its column's default
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()
