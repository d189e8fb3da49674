"""`rigd explain`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rigd.commands.options import (
    PATH,
    json_option,
    model_folder,
    model_option,
    site_of_model,
    site_of_recording,
    site_option,
)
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
    from rigd.explain.cases import find_case
    from rigd.explain.gathering import explain
    from rigd.pipeline.misfits import warn_of_misfits
    from rigd.pipeline.model import Model
    from rigd.site.outputs import check_outputs
    from rigd.site.take import Take

    take.stat()
    site = site_of_recording(site, model, take)
    folder, own_site = model_folder(site, model), site_of_model(site, model)
    loaded = Model.load(folder, trolley_of(rig, rig_name, base))
    check_outputs([out], [take, folder, rig, own_site if own_site and own_site.is_dir() else None])
    changes = warn_of_misfits(loaded.manifest, own_site, loaded.trolley)
    case = find_case(loaded, Take(take), frame)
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
