"""An evaluation's tables as text cells, the same for the terminal and the report."""

from collections.abc import Callable
from dataclasses import dataclass

from rigd.evaluation.results import PAPER_TABLES, Evaluation, Figures


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]


def _metres(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


_COLUMNS: dict[str, Callable[[Figures], str]] = {
    "mean m": lambda figures: _metres(figures.mean_m),
    "std m": lambda figures: _metres(figures.std_m),
    "median m": lambda figures: _metres(figures.median_m),
    "p90 m": lambda figures: _metres(figures.p90_m),
    "worst m": lambda figures: _metres(figures.worst_m),
    "right room": lambda figures: _share(figures.right_room),
    "right mark": lambda figures: _share(figures.right_mark),
    "in radius": lambda figures: _share(figures.inside_radius),
    "radius m": lambda figures: _metres(figures.median_radius_m),
    "answered": lambda figures: _share(figures.answered),
    "fine": lambda figures: _share(figures.fine),
}


def survey_tables(evaluation: Evaluation) -> list[TextTable]:
    """Every method side by side: a table for each survey, then one for all together."""
    surveys: list[str | None] = [*evaluation.surveys, *([None] * (len(evaluation.surveys) > 1))]
    tables = []
    for survey in surveys:
        figures = {method: evaluation.figures(method, survey) for method in evaluation.methods}
        takes = next(iter(figures.values())).takes
        tables.append(
            TextTable(
                f"{'All surveys' if survey is None else f'Survey {survey}'}: {takes} takes",
                ["method", *_COLUMNS],
                [[name, *(cell(f) for cell in _COLUMNS.values())] for name, f in figures.items()],
            )
        )
    return tables


def paper_tables(evaluation: Evaluation) -> list[TextTable]:
    """The paper's comparisons over all takes, where the site has the sensors for them."""
    tables = []
    for title, methods in PAPER_TABLES.items():
        if methods[0] in evaluation.methods:
            rows = []
            for method in methods:
                figures = evaluation.figures(method) if method in evaluation.methods else None
                cells = [_metres(figures.mean_m), _metres(figures.std_m)] if figures else []
                rows.append([method.upper().replace("VGG", "VGG-"), *(cells or ["not run", "-"])])
            tables.append(TextTable(title, ["method", "mean m", "std m"], rows))
    return tables
