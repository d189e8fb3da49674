"""`rigd evaluate`"""

import json
from pathlib import Path

import click

from rigd.commands.options import (
    PATH,
    check_page_name,
    is_given,
    json_option,
    model_folder,
    model_option,
    site_option,
)
from rigd.commands.recipe_options import recipe_option, set_option
from rigd.commands.trolley_options import rig_option
from rigd.pipeline.methods import METHODS, QUICK_BASELINES, SLOW_BASELINES


@click.command("evaluate")
@site_option
@model_option
@rig_option
@click.option(
    "--method",
    "methods",
    type=click.Choice((*METHODS, *QUICK_BASELINES, *SLOW_BASELINES), case_sensitive=False),
    multiple=True,
    help="Only this method; repeat it for more.  [default: all but vgg16; the paper's, if"
    " training anew]",
)
@click.option("--vgg16", is_flag=True, help="Add the slow VGG-16 baseline (a 530 MB download).")
@click.option(
    "--predictions",
    type=PATH,
    multiple=True,
    metavar="FILE.csv",
    help="Also score these positions, with the columns take, x and y; repeat it for more.",
)
@recipe_option
@set_option
@click.option(
    "--seeds",
    type=click.IntRange(1, 100),
    metavar="N",
    help="Train so many times, counting up from the recipe's seed, and give the spread.",
)
@json_option
@click.option("--report", type=PATH, metavar="FILE.html", help="Write a self-contained page.")
@click.option("--csv", type=PATH, metavar="FILE.csv", help="Write every take's error.")
@click.option("--plots", type=PATH, metavar="DIR", help="Save the report's plots for a paper.")
def command(
    site: Path,
    model: Path | None,
    rig: Path | None,
    methods: tuple[str, ...],
    vgg16: bool,
    predictions: tuple[Path, ...],
    recipe: str,
    overrides: tuple[str, ...],
    seeds: int | None,
    as_json: bool,
    report: Path | None,
    csv: Path | None,
    plots: Path | None,
) -> None:
    """Give every method's errors on the test takes and walks.

    With --recipe, --set or --seeds the networks are trained anew, and no model is read or kept.
    On a site without tests, marks are left out in turn, which trains five models.
    """
    from rigd.evaluation import printing
    from rigd.evaluation.exam import Exam
    from rigd.evaluation.measure import Bench
    from rigd.evaluation.paper import NETWORK_METHODS
    from rigd.pipeline.recipes import read_recipe
    from rigd.site.outputs import check_outputs, write_output
    from rigd.site.site import Site
    from rigd.system.terminal import show_progress

    for file in filter(None, (report, csv)):
        file.parent.stat()  # a mistyped folder is an error before the long part
    check_outputs([report, csv, plots], [site, model, rig, Path(recipe), *predictions])
    check_page_name(report)
    anew = bool(seeds or overrides or is_given("recipe"))
    if anew and (model or rig):
        raise click.UsageError("--recipe, --set and --seeds train anew: give no --model or --rig")
    usual = NETWORK_METHODS if anew else (*METHODS, *QUICK_BASELINES)
    chosen = list(dict.fromkeys([*(methods or usual), *SLOW_BASELINES * vgg16]))
    opened = Site.open(site)
    exam = Exam.of(opened, predictions)
    if rig and not exam.has_tests:
        raise click.ClickException(f"{site}: --rig needs test takes or walks of that trolley")
    bench = Bench(opened, exam, chosen, show_progress, with_fingerprints=bool(report or plots))
    if anew or not exam.has_tests:
        evaluation = bench.of_recipe(read_recipe(recipe, overrides), seeds)
    else:
        evaluation = bench.of_model(model_folder(site, model), rig)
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
