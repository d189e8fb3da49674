"""`rigd explain`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rigd.commands.options import PATH, check_page_name, json_option, model_option, site_option
from rigd.commands.trolley_options import trolley_of, trolley_options

if TYPE_CHECKING:
    from rigd.explain.facts import Explanation


@click.command("explain")
@click.argument("take", type=PATH, metavar="TAKE_OR_WALK")
@click.option(
    "--frame",
    type=click.IntRange(min=0),
    metavar="N",
    help="The frame set, as numbered in its files' names.  [default: the most telling]",
)
@click.option(
    "--out",
    type=PATH,
    metavar="PAGE.html",
    help="Write the page, closed to other users. A name in .json gets the facts alone.",
)
@site_option
@model_option
@trolley_options
@json_option
def command(
    take: Path,
    frame: int | None,
    out: Path | None,
    site: Path,
    model: Path | None,
    rig: Path | None,
    rig_name: str | None,
    base: str | None,
    as_json: bool,
) -> None:
    """Show why one fix of a take or a walk is what it is."""
    from rigd.commands.inputs import Inputs
    from rigd.explain.cases import as_served, find_case
    from rigd.explain.gathering import explain
    from rigd.pipeline.misfits import warn_of_misfits
    from rigd.pipeline.model import Model
    from rigd.site.outputs import check_outputs
    from rigd.site.take import Take

    inputs = Inputs.of(site, model, take)
    take, own_site = inputs.recording, inputs.own_site
    recording, trolley = Take(take), trolley_of(rig, rig_name, base)
    loaded = Model.load(inputs.model, trolley if base else as_served(trolley, recording))
    check_outputs([out], [take, inputs.model, rig, own_site])
    check_page_name(out)
    changes = warn_of_misfits(loaded.manifest, own_site, loaded.trolley)
    case = find_case(loaded, recording, frame)
    facts = explain(loaded, str(take), replace(case, fix=case.fix.with_warnings(changes)))
    if out:
        from rigd.explain.saving import save

        save(out, facts, case.observation.views, loaded.manifest, own_site)
    click.echo(facts.model_dump_json() if as_json else _in_words(facts))


def _in_words(facts: "Explanation") -> str:
    frame = "" if facts.fix.frame is None else f", frame {facts.fix.frame}"
    lines = [f"{facts.take}{frame}: {facts.fix.describe()}", facts.chosen]
    for reason in facts.reasons:
        lines += [f"- {reason.says}", *([f"  -> {reason.advice}"] if reason.advice else [])]
    return "\n".join([*lines, facts.served.says] if facts.served else lines)
