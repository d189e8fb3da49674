"""`rigd evaluate`"""

import json
import textwrap
from pathlib import Path

import click

from rigd.commands.options import PATH, json_option, model_folder, model_option, site_option
from rigd.pipeline.methods import METHODS, QUICK_BASELINES, SLOW_BASELINES


@click.command("evaluate")
@site_option
@model_option
@click.option(
    "--method",
    "methods",
    type=click.Choice((*METHODS, *QUICK_BASELINES, *SLOW_BASELINES), case_sensitive=False),
    multiple=True,
    help="Only this method; repeat it for more.  [default: all but vgg16]",
)
@click.option("--vgg16", is_flag=True, help="Add the slow VGG-16 baseline (a 530 MB download).")
@json_option
@click.option("--report", type=PATH, metavar="FILE.html", help="Write a self-contained page.")
@click.option("--csv", type=PATH, metavar="FILE.csv", help="Write every take's error.")
@click.option("--plots", type=PATH, metavar="DIR", help="Save the report's plots for a paper.")
def command(
    site: Path,
    model: Path | None,
    methods: tuple[str, ...],
    vgg16: bool,
    as_json: bool,
    report: Path | None,
    csv: Path | None,
    plots: Path | None,
) -> None:
    """Give every method's errors on the test takes, by survey.

    On a site without test takes, marks are left out in turn, which trains five models.
    """
    from rigd.evaluation.measure import evaluate_site
    from rigd.evaluation.results import PAPER_NOTE
    from rigd.evaluation.tables import paper_tables, survey_tables
    from rigd.site.outputs import check_outputs, write_output
    from rigd.site.site import Site
    from rigd.system.terminal import aligned, show_progress

    for file in filter(None, (report, csv)):
        file.parent.stat()  # a mistyped folder is an error before the long part
    check_outputs([report, csv, plots], [site, model])
    chosen = [*(methods or (*METHODS, *QUICK_BASELINES)), *SLOW_BASELINES * vgg16]
    evaluation = evaluate_site(
        Site.open(site), model_folder(site, model), list(dict.fromkeys(chosen)), show_progress
    )
    if as_json:
        click.echo(json.dumps(evaluation.as_json(), indent=1))
    else:
        click.echo(textwrap.fill(evaluation.explanation, 100))
        for table in (*survey_tables(evaluation), *paper_tables(evaluation)):
            click.echo(f"\n{table.title}\n{aligned([table.header, *table.rows])}")
        click.echo(f"\n{textwrap.fill(PAPER_NOTE, 100)}")
    if report:
        from rigd.evaluation.report import report_html

        write_output(report, report_html(evaluation).encode())
    if csv:
        from rigd.evaluation.export import errors_csv

        write_output(csv, errors_csv(evaluation).encode())
    if plots:
        from rigd.evaluation.export import save_plots

        save_plots(evaluation, plots)
