"""`rigd status`"""

import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rigd.commands.options import PATH, json_option, model_folder, model_option, site_option

if TYPE_CHECKING:
    from rigd.pipeline.status import SiteStatus


@click.command("status")
@site_option
@model_option
@json_option
@click.option("--plot", type=PATH, metavar="FILE", help="Draw the coverage (.png, .svg or .pdf).")
def command(site: Path, model: Path | None, as_json: bool, plot: Path | None) -> None:
    """Say what is surveyed, what is weak and what is missing."""
    from rigd.pipeline.status import site_status
    from rigd.site.outputs import check_outputs
    from rigd.site.site import Site
    from rigd.system.terminal import show_progress

    opened = Site.open(site)
    check_outputs([plot], [site, model])
    status = site_status(opened, model_folder(site, model), show_progress)
    if plot:
        from rigd.pipeline.walked_floor import surveyed_floor
        from rigd.plots.coverage import plot_coverage

        weak = {take.point for take in status.takes if take.problems and take.role == "reference"}
        plot_coverage(surveyed_floor(opened, model_folder(site, model)), weak, plot)
    click.echo(json.dumps(asdict(status)) if as_json else "\n".join(_in_words(status)))


def _in_words(status: "SiteStatus") -> Iterator[str]:
    from rigd.system.terminal import aligned

    surveyed = status.marks - len(status.missing_marks)
    is_only_walked = "reference" in {w.role for w in status.walks} - {t.role for t in status.takes}
    extent = (
        "surveyed by walking" if is_only_walked else f"{surveyed} of {status.marks} marks surveyed"
    )
    yield f"{status.name}: {extent}"
    rows = [["survey", "reference", "test", "weak", "packets", "frame sets"]]
    for survey, members in groupby(status.takes, lambda take: take.survey):
        takes = list(members)
        columns = (
            (take.role == "reference", take.role == "test", bool(take.problems)) for take in takes
        )
        counts = [*map(sum, zip(*columns, strict=True))]
        counts += [sum(take.packets for take in takes), sum(take.frame_sets for take in takes)]
        rows.append([survey, *map(str, counts)])
    if status.takes:
        yield f"\n{aligned(rows)}\n"
    if status.walks:
        yield ("" if status.takes else "\n") + f"{aligned(_walk_rows(status), 2)}\n"
    if strays := sum(take.stray_packets for take in status.takes):
        yield f"skipped: {strays} stray packets of the other channel width"
    for take in status.takes:
        yield from (f"weak: {take.survey}/{take.point}: {problem}" for problem in take.problems)
    for walk in status.walks:
        yield from (f"weak: walks/{walk.name}: {problem}" for problem in walk.problems)
    for kind, ids in (("marks", status.missing_marks), ("test points", status.missing_test_points)):
        if ids:
            yield textwrap.fill(f"missing {kind}: {', '.join(ids)}", 100, subsequent_indent="  ")
    yield from (f"check: {doubt}" for doubt in status.doubts)
    yield from (f"set aside until you delete it: {kept}" for kept in status.set_aside)
    yield f"model: {status.model}"


def _walk_rows(status: "SiteStatus") -> list[list[str]]:
    rows = [["walk", "role", "seconds", "stops", "packets", "frame sets"]]
    for walk in status.walks:
        counts = round(walk.duration_s), len(walk.stops), walk.packets, walk.frame_sets
        rows.append([walk.name, walk.role, *map(str, counts)])
    return rows
