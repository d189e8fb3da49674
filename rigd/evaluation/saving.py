"""An evaluation's errors and plots as files of their own."""

import csv
import io
import re
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from rigd.evaluation.outcomes import Outcome
from rigd.evaluation.plots.catalogue import plots_of
from rigd.evaluation.results import Evaluation
from rigd.plots.figure import PAGE_IN, house_style, render
from rigd.site.outputs import write_output
from rigd.system.atomic import make_folder

_VECTOR_FORMATS = ("svg", "pdf")
# Also after a semicolon, a tab or a line break, where some spreadsheets start a new cell.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+@-])")

Cell = str | float | None

_COLUMNS: dict[str, Callable[[Outcome], Cell]] = {
    "method": lambda o: o.method,
    "survey": lambda o: o.survey,
    "point": lambda o: o.truth.id,
    "true_x": lambda o: o.truth.x,
    "true_y": lambda o: o.truth.y,
    "true_heading_deg": lambda o: o.truth.heading_deg,
    "true_room": lambda o: o.true_room,
    "true_mark": lambda o: o.true_mark,
    "status": lambda o: o.fix.status,
    "x": lambda o: o.fix.x,
    "y": lambda o: o.fix.y,
    "heading_deg": lambda o: o.fix.heading_deg,
    "room": lambda o: o.fix.room,
    "mark": lambda o: o.fix.point,
    "radius95_m": lambda o: o.fix.radius95_m,
    "error_m": lambda o: o.error_m,
    "heading_error_deg": lambda o: o.heading_error_deg,
    "warnings": lambda o: "; ".join(o.fix.warnings),
    "time_s": lambda o: o.truth.time_s,
    "seed": lambda o: o.seed,
}


def errors_csv(evaluation: Evaluation) -> str:
    """A row for each method and take. What is unknown is empty."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    text.write(",".join(_COLUMNS) + "\n")
    for outcome in evaluation.outcomes:
        writer.writerow(_inert(cell(outcome)) for cell in _COLUMNS.values())
    return text.getvalue()


def save_plots(evaluation: Evaluation, folder: Path) -> None:
    """Each of the report's plots as SVG and PDF, as wide as a paper's column or page."""
    make_folder(folder)
    with house_style():
        for plot in chain(*plots_of(evaluation).values()):
            figure = plot.draw(PAGE_IN)
            for file_format in _VECTOR_FORMATS:
                write_output(folder / f"{plot.name}.{file_format}", render(figure, file_format))


def _inert(cell: Cell) -> Cell:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if isinstance(cell, str):
        return _FORMULA_START.sub("'", cell)
    return None if cell is None else round(cell, 6)
