"""What `rigd evaluate` prints."""

import textwrap
from dataclasses import asdict
from typing import Any

from rigd.evaluation.outcomes import figures_of
from rigd.evaluation.paper import compare
from rigd.evaluation.results import Evaluation
from rigd.evaluation.tables import (
    measure_index_tables,
    paper_note,
    paper_tables,
    survey_tables,
    verdict,
    walk_table,
)
from rigd.system.terminal import aligned

_WIDTH = 100


def as_text(evaluation: Evaluation) -> str:
    walks = [walk_table(evaluation, walk) for walk in evaluation.walks]
    paper = paper_tables(evaluation)
    blocks = [textwrap.fill(evaluation.explanation, _WIDTH)]
    training = measure_index_tables(evaluation) if "mi-frm" in evaluation.methods else []
    for table in (*survey_tables(evaluation), *walks, *paper, *training):
        cells = aligned([table.header, *table.rows])
        lines = table.title, cells, *textwrap.wrap(table.note, _WIDTH), table.command
        blocks.append("\n".join(filter(None, lines)))
    blocks += [textwrap.fill(paper_note(evaluation), _WIDTH)] * bool(paper)
    return "\n\n".join([*blocks, textwrap.fill(verdict(evaluation), _WIDTH)])


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "site": evaluation.floor.config.name,
        "protocol": evaluation.protocol,
        "explanation": evaluation.explanation,
        "best": evaluation.best(),
        "methods": _methods(evaluation),
        "walks": {
            walk.name: {
                "scored_by": walk.scored_by,
                "method": walk.method,
                "worst_stretch": asdict(evaluation.worst_stretch(walk)),
            }
            for walk in evaluation.walks
        },
        "paper": {
            each.comparison.title: {
                "mean_m": {method: asdict(spread) for method, spread in each.mean_m.items()},
                "std_m": {method: asdict(spread) for method, spread in each.std_m.items()},
                "order": each.order,
                "order_holds": each.order_holds,
            }
            for each in compare(evaluation)
        },
        "seeds": evaluation.seeds,
        "training": [record.model_dump() for record in evaluation.records],
    }


def _methods(evaluation: Evaluation) -> dict[str, Any]:
    def by_method(survey: str | None) -> dict[str, dict[str, Any]]:
        return {name: asdict(f) for name, f in evaluation.figures_by_method(survey).items()}

    surveys = {survey: by_method(survey) for survey in evaluation.surveys}
    walks = {walk.name: by_method(walk.survey) for walk in evaluation.walks}
    return {
        method: {
            "overall": overall,
            "surveys": {name: each[method] for name, each in surveys.items()},
            "walks": {name: each[method] for name, each in walks.items() if method in each},
            "seeds": {
                seed: asdict(figures_of(outcomes))
                for seed, outcomes in evaluation.by_seed(method).items()
                if seed is not None
            },
        }
        for method, overall in by_method(None).items()
    }
