"""`rigd evaluate`"""

import json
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
@click.option(
    "--predictions",
    type=PATH,
    multiple=True,
    metavar="FILE.csv",
    help="Also score these positions, with the columns take, x and y; repeat it for more.",
)
@json_option
@click.option("--report", type=PATH, metavar="FILE.html", help="Write a self-contained page.")
@click.option("--csv", type=PATH, metavar="FILE.csv", help="Write every take's error.")
@click.option("--plots", type=PATH, metavar="DIR", help="Save the report's plots for a paper.")
def command(
    site: Path,
    model: Path | None,
    methods: tuple[str, ...],
    vgg16: bool,
    predictions: tuple[Path, ...],
    as_json: bool,
    report: Path | None,
    csv: Path | None,
    plots: Path | None,
) -> None:
    """Give every method's errors on the test takes, by survey, and on the test walks.

    On a site without either, marks are left out in turn, which trains five models.
    """
    from rigd.evaluation import printing
    from rigd.evaluation.exam import Exam
    from rigd.evaluation.measure import evaluate_site
    from rigd.site.outputs import check_outputs, write_output
    from rigd.site.site import Site
    from rigd.system.terminal import show_progress

    for file in filter(None, (report, csv)):
        file.parent.stat()  # a mistyped folder is an error before the long part
    check_outputs([report, csv, plots], [site, model, *predictions])
    chosen = [*(methods or (*METHODS, *QUICK_BASELINES)), *SLOW_BASELINES * vgg16]
    opened = Site.open(site)
    exam = Exam.of(opened, predictions)
    evaluation = evaluate_site(
        opened, exam, model_folder(site, model), list(dict.fromkeys(chosen)), show_progress
    )
    if as_json:
        click.echo(json.dumps(printing.as_json(evaluation), indent=1))
    else:
        click.echo(printing.as_text(evaluation))
    if report:
        from rigd.evaluation.report import report_html

        write_output(report, report_html(evaluation).encode())
    if csv:
        from rigd.evaluation.saving import errors_csv

        write_output(csv, errors_csv(evaluation).encode())
    if plots:
        from rigd.evaluation.saving import save_plots

        save_plots(evaluation, plots)
