"""Judge the landmarks' settings: python -m tools.tuning.validate_landmarks FLOORS OFFICE

No test take of the office is read. FLOORS is what `python -m tools.sim.floors` wrote.
"""

from collections import defaultdict
from pathlib import Path

import click

from tools.bench.trials import Table, Trial, timed
from tools.processes import FOLDER
from tools.tuning.landmark_cases import Case, Plan, cases, on_every_core, plans


def trials(plan: Plan) -> list[tuple[str, Trial]]:
    return [(case.group, timed(case.truth, Case.locate, case)) for case in cases(plan)]


@click.command()
@click.argument("floors", type=FOLDER)
@click.argument("office", type=FOLDER)
def main(floors: Path, office: Path) -> None:
    by_group, table = defaultdict(list), Table()
    for group, trial in on_every_core(trials, plans(floors, office)):
        by_group[group].append(trial)
    for group in sorted(by_group):
        table.report(group, by_group[group])


if __name__ == "__main__":
    main()
