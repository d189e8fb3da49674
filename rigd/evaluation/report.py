"""An evaluation as one web page that needs no other file."""

import base64
import math
from importlib.metadata import version
from typing import Any

import jinja2

from rigd.evaluation.error_plots import Plot, error_plots
from rigd.evaluation.export import errors_csv
from rigd.evaluation.results import PAPER_NOTE, Evaluation, Outcome
from rigd.evaluation.tables import TextTable, paper_tables, survey_tables
from rigd.plots.figure import house_style, render

_WORST_TAKES = 10
_PX_PER_IN = 135


def report_html(evaluation: Evaluation) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("rigd.evaluation", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with house_style():
        plots = [_embedded(plot) for plot in error_plots(evaluation)]
    *by_survey, overall = survey_tables(evaluation)
    return pages.get_template("report.html").render(
        site=evaluation.floor.config.name,
        explanation=evaluation.explanation,
        overall=overall,
        by_survey=by_survey,
        paper=paper_tables(evaluation),
        paper_note=PAPER_NOTE,
        plots=plots,
        worst=[_worst_takes(evaluation, method) for method in evaluation.methods],
        csv=_data_url("text/csv;charset=utf-8", errors_csv(evaluation).encode()),
        version=version("rigd"),
    )


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _embedded(plot: Plot) -> dict[str, Any]:
    return {
        "name": plot.name,
        "title": plot.title,
        "caption": plot.caption,
        "width_px": round(plot.figure.get_figwidth() * _PX_PER_IN),
        "svg": _data_url("image/svg+xml", render(plot.figure, "svg")),
        "pdf": _data_url("application/pdf", render(plot.figure, "pdf")),
    }


def _worst_takes(evaluation: Evaluation, method: str) -> TextTable:
    """The largest errors, and as many of the takes without a position."""
    outcomes = evaluation.select(method)
    outcomes.sort(key=lambda o: math.inf if o.error_m is None else o.error_m, reverse=True)
    lost = sum(outcome.error_m is None for outcome in outcomes)
    shown = outcomes[lost : lost + _WORST_TAKES] + outcomes[: min(lost, _WORST_TAKES)]
    return TextTable(
        f"{method} ({lost} without a position)" if lost else method,
        ["take", "error m", "radius m", "status", "true room", "placed in", "warnings"],
        [_row(outcome) for outcome in shown],
    )


def _row(outcome: Outcome) -> list[str]:
    fix = outcome.fix
    return [
        f"{outcome.survey}/{outcome.truth.id}",
        *("-" if value is None else f"{value:.3f}" for value in (outcome.error_m, fix.radius95_m)),
        fix.status,
        outcome.true_room or "-",
        fix.room or "-",
        "; ".join(fix.warnings),
    ]
