"""An evaluation as one web page that needs no other file."""

from importlib.metadata import version
from typing import Any

from rigd.evaluation.outcomes import MISLEADING_DEG, MISLEADING_RADII, Outcome, worst_first
from rigd.evaluation.plots.catalogue import plots_of
from rigd.evaluation.plots.places import not_fine
from rigd.evaluation.plots.plot import Plot
from rigd.evaluation.recipe_text import settings_of
from rigd.evaluation.results import Evaluation
from rigd.evaluation.saving import errors_csv
from rigd.evaluation.tables import (
    TextTable,
    measure_index_tables,
    metres,
    paper_note,
    paper_tables,
    survey_tables,
    verdict,
    walk_table,
)
from rigd.plots.figure import PAGE_IN, PHONE_IN, house_style, render
from rigd.plots.pages import data_url, template

_WORST_TAKES = 10
_MOST_LISTED = 200
_PX_PER_IN = 130


def report_html(evaluation: Evaluation) -> str:
    with house_style():
        plots = {part: [*map(_embedded, each)] for part, each in plots_of(evaluation).items()}
    surveys = survey_tables(evaluation)
    return template("evaluation/report.html").render(
        site=evaluation.floor.config.name,
        explanation=evaluation.explanation,
        verdict=verdict(evaluation),
        methods={method: evaluation.summary(method) for method in evaluation.methods},
        overall=surveys[-1:],
        by_survey=surveys[:-1],
        walks=[walk_table(evaluation, walk) for walk in evaluation.walks],
        misleading={"radii": MISLEADING_RADII, "degrees": MISLEADING_DEG},
        paper=paper_tables(evaluation),
        paper_note=paper_note(evaluation),
        measure_index=measure_index_tables(evaluation),
        recipe=settings_of(evaluation.records[0].recipe) if evaluation.records else {},
        plots=plots,
        doubtful=_doubtful_takes(evaluation),
        worst=[_worst_takes(evaluation, method) for method in evaluation.methods],
        csv=data_url("text/csv;charset=utf-8", errors_csv(evaluation).encode()),
        version=version("rigd"),
    )


def _embedded(plot: Plot) -> dict[str, Any]:
    figure = plot.draw(PAGE_IN)
    svg = data_url("image/svg+xml", render(figure, "svg"))
    is_wide = figure.get_figwidth() == PAGE_IN
    return {
        "name": plot.name,
        "title": plot.title,
        "caption": plot.caption,
        "width_px": round(figure.get_figwidth() * _PX_PER_IN),
        "svg": svg,
        "pdf": data_url("application/pdf", render(figure, "pdf")),
        "narrow": is_wide and data_url("image/svg+xml", render(plot.draw(PHONE_IN), "svg")),
    }


def _doubtful_takes(evaluation: Evaluation) -> list[TextTable]:
    """Where `auto` misled, and where it was not fine."""
    outcomes = worst_first([outcome for outcome in evaluation.outcomes if outcome.method == "auto"])
    kinds = {
        "Fine fixes that mislead": [outcome for outcome in outcomes if outcome.misleads],
        "Takes where auto was not fine": not_fine([o for o in outcomes if o.truth.time_s is None]),
    }
    return [
        _listed(f"{title}: {len(chosen)}", chosen[:_MOST_LISTED])
        for title, chosen in kinds.items()
        if chosen
    ]


def _worst_takes(evaluation: Evaluation, method: str) -> TextTable:
    """The largest errors, and as many of the takes without a position."""
    outcomes = worst_first(evaluation.select(method))
    lost = sum(outcome.error_m is None for outcome in outcomes)
    shown = outcomes[lost : lost + _WORST_TAKES] + outcomes[: min(lost, _WORST_TAKES)]
    return _listed(f"{method} ({lost} without a position)" if lost else method, shown)


def _listed(title: str, outcomes: list[Outcome]) -> TextTable:
    header = ["take", "error m", "radius m", "heading off", "status", "true room", "placed in"]
    return TextTable(title, [*header, "warnings"], [_row(outcome) for outcome in outcomes])


def _row(outcome: Outcome) -> list[str]:
    fix, turn_deg = outcome.fix, outcome.heading_error_deg
    return [
        outcome.take if outcome.seed is None else f"{outcome.take}, seed {outcome.seed}",
        metres(outcome.error_m),
        metres(fix.radius95_m),
        "-" if turn_deg is None else f"{turn_deg:.1f}°",
        fix.status,
        outcome.true_room or "-",
        fix.room or "-",
        "; ".join(fix.warnings),
    ]
