"""A spreadsheet's own file, as the rows of text that it would save."""

from collections.abc import Iterator
from pathlib import Path

from rigd.errors import InputError
from rigd.site.text import MAX_TEXT_BYTES

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_sheets(path: Path) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """Each visible sheet's filled rows, with their numbers. A formula gives its saved result."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 20} MB")
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = [
                book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                for sheet in book.sheets_metadata
                if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            ]
    except CalamineError as error:
        raise InputError(f"{path}: not a workbook that can be read: {error}") from None
    for sheet in sheets:
        rows = enumerate((list(map(_as_text, row)) for row in sheet), 1)
        yield ((number, cells) for number, cells in rows if any(cells))


def _as_text(cell: object) -> str:
    """A workbook has no whole numbers, so point 7 comes as 7.0; and it shows 15 digits."""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()
