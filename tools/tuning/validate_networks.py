"""Judge a recipe on reference takes: python -m tools.tuning.validate_networks SITE [--by days]

Marks are left out in five groups, or each day in turn. Use this, and never `rigd evaluate`'s test
takes, to choose a setting. A left-out mark lies in a gap, so its error is larger than in use.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from rigd.commands.recipe_options import recipe_option, set_option
from rigd.models.coarse.locator import CoarseLocator
from rigd.models.observation import Observation, Survey, Visit
from rigd.models.training import train_coarse
from rigd.pipeline.methods import Estimator
from rigd.pipeline.recipes import read_recipe
from rigd.pipeline.survey import load_survey
from rigd.site.site import Site
from rigd.system.terminal import show_progress

_GROUPS = 5


@dataclass(frozen=True)
class Query:
    """An observation whose place is known."""

    xy: NDArray[np.float64]
    observation: Observation


def folds(survey: Survey, by: str) -> Iterator[tuple[Survey, list[Query]]]:
    """What is left of the survey without each group, and that group's visits."""
    shuffled = np.random.default_rng(0).permutation(len(survey.marks_xy))

    def group_of(visit: Visit) -> str:
        return visit.day if by == "days" else str(shuffled[visit.mark] % _GROUPS)

    for group in sorted({group_of(visit) for visit in survey.visits}):
        asked = [
            Query(
                survey.marks_xy[visit.mark],
                Observation(visit.radio(), visit.views(0) if visit.frame_sets else []),
            )
            for visit in survey.visits
            if group_of(visit) == group
        ]
        yield _with_only(survey, [v for v in survey.visits if group_of(v) != group]), asked


def _with_only(survey: Survey, visits: Sequence[Visit]) -> Survey:
    marks = sorted({visit.mark for visit in visits})
    return replace(
        survey,
        mark_names=[survey.mark_names[mark] for mark in marks],
        marks_xy=survey.marks_xy[marks],
        visits=[replace(visit, mark=marks.index(visit.mark)) for visit in visits],
    )


@click.command(help=__doc__)
@click.argument("site", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--by", type=click.Choice(["marks", "days"]), default="marks")
@recipe_option
@set_option
def main(site: Path, by: str, recipe: str, overrides: tuple[str, ...]) -> None:
    chosen = read_recipe(recipe, overrides)
    survey, outcomes = load_survey(Site.open(site)), defaultdict(list)
    for rest, asked in folds(survey, by):
        coarse = CoarseLocator(train_coarse(rest, chosen, show_progress))
        methods: dict[str, Estimator] = {"coarse": coarse.locate}
        for family in (coarse.networks, coarse.estimators):
            methods |= {method: partial(family.locate, method) for method in family.methods}
        for method, locate in methods.items():
            for query in asked:
                estimate = locate(query.observation)
                if estimate.xy and estimate.radius95_m:
                    error_m = np.linalg.norm(query.xy - estimate.xy)
                    nearest_m = np.linalg.norm(survey.marks_xy - estimate.xy, axis=1).min()
                    outcomes[method].append((error_m, nearest_m, estimate.radius95_m))
    click.echo("method         mean error m  right mark  inside radius  median radius m")
    for method, rows in outcomes.items():
        errors, nearest, radii = np.array(rows).T
        click.echo(
            f"{method:14} {errors.mean():12.3f} {np.isclose(errors, nearest).mean():11.1%}"
            f" {np.mean(errors <= radii):14.1%} {np.median(radii):16.2f}"
        )


if __name__ == "__main__":
    main()
