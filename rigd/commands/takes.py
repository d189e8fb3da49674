"""`rigd takes`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from rigd.commands.options import json_option, site_option

if TYPE_CHECKING:
    from rigd.site.catalogue import Entry
    from rigd.site.points import Role
    from rigd.site.site import Site

takes_argument = click.argument("takes", nargs=-1, required=True, metavar="TAKE...")


@click.group("takes", invoke_without_command=True)
@site_option
@json_option
@click.pass_context
def command(context: click.Context, site: Path, as_json: bool) -> None:
    """List, move, set aside and restore takes and walks.

    A TAKE is named as in the list (reference/17, walks/survey), or by its folder. Nothing is ever
    deleted.
    """
    if context.invoked_subcommand is None:
        context.invoke(list_, site=site, as_json=as_json)


@command.command("list")
@site_option
@json_option
def list_(site: Path, as_json: bool) -> None:
    """List every take and walk, in use or set aside (the default)."""
    from rigd.site import catalogue
    from rigd.system.terminal import aligned

    opened = _open(site)
    entries = [*catalogue.in_use(opened), *catalogue.set_aside(opened)]
    misplaced = {take.path for take in opened.misplaced()}
    rows = [_row(entry, entry.path in misplaced) for entry in entries]
    if _either("as_json", as_json):
        click.echo(json.dumps(rows))
        return
    columns = "take", "state", "role", "recorded", "x", "y", "packets", "frame_sets"
    cells = [["" if row[name] is None else str(row[name]) for name in columns] for row in rows]
    click.echo(aligned([[name.replace("_", " ") for name in columns], *cells], text_columns=4))
    if kept := catalogue.kept_recordings(opened):
        click.echo(f"set aside until you delete it: {kept}", err=True)


@command.command()
@click.argument("take")
@click.argument("target", metavar="[SURVEY/]POINT")
@click.option("--swap", is_flag=True, help="If that point has a take, let the two change points.")
@site_option
def move(take: str, target: str, swap: bool, site: Path) -> None:
    """Give a take to another point, or to another survey."""
    from rigd.errors import InputError
    from rigd.site import catalogue, editing
    from rigd.site.points import POINTS_FILE

    opened = _open(site)
    entry = catalogue.find(catalogue.in_use(opened), take)
    survey, _, point = target.rpartition("/")
    if point not in opened.points:
        raise InputError(f"{opened.path / POINTS_FILE} has no point {point!r}; add it there first")
    folder = editing.give_to(entry, survey or entry.home.parent.name, opened.points[point], swap)
    moved = catalogue.Entry(opened, folder, folder)
    click.echo(f"{entry.name} is now {moved.name}, a {moved.role} take")


@command.command()
@takes_argument
@click.argument("role", type=click.Choice(["reference", "test"], case_sensitive=False))
@site_option
def role(takes: tuple[str, ...], role: "Role", site: Path) -> None:
    """Make takes or walks reference or test ones."""
    from rigd.site import catalogue, editing

    for entry in _find_all(catalogue.in_use(_open(site)), takes):
        editing.change_role(entry, role)
        click.echo(f"{entry.name} now has the role {role}")


@command.command("set-aside")
@takes_argument
@site_option
def set_aside(takes: tuple[str, ...], site: Path) -> None:
    """Keep takes or walks out of training and evaluation."""
    from rigd.site import catalogue, editing

    for entry in _find_all(catalogue.in_use(_open(site)), takes):
        click.echo(f"{entry.name} is set aside in {editing.put_aside(entry)}")


@command.command()
@takes_argument
@site_option
def restore(takes: tuple[str, ...], site: Path) -> None:
    """Put back what was set aside or replaced.

    reference/17 means the latest of that place, and reference/17.2 that very one. A take that has
    the place now is set aside in turn.
    """
    from rigd.site import catalogue, editing

    for entry in _find_all(catalogue.set_aside(_open(site)), takes):
        kept = editing.restore(entry)
        other = f"; the one that was there is set aside in {kept}" if kept else ""
        click.echo(f"{entry.name} is back in {entry.home}{other}")


@command.command()
@click.argument("takes", nargs=-1, metavar="[TAKE...]")
@click.option(
    "--trust",
    type=click.Choice(["table", "takes"]),
    required=True,
    help="table: coordinates were corrected, so each take stays with its id. takes: points were"
    " renumbered, so each take goes to the point that now lies where it was recorded.",
)
@site_option
def settle(takes: tuple[str, ...], trust: str, site: Path) -> None:
    """Make points.csv and the takes agree again; by default, all takes."""
    from rigd.site import catalogue, editing
    from rigd.site.misplaced import refuse_misplaced

    opened = _open(site)
    chosen = {entry.path for entry in _find_all(catalogue.in_use(opened), takes)}
    misplaced = [take for take in opened.misplaced() if take.path in chosen or not chosen]
    for done in (editing.trust_table if trust == "table" else editing.trust_takes)(
        opened, misplaced
    ):
        click.echo(done)
    refuse_misplaced([take for take in opened.misplaced() if take.path in chosen or not chosen])
    if not misplaced:
        click.echo("Nothing to settle.")


def _open(site: Path) -> "Site":
    from rigd.site.site import Site

    return Site.open(_either("site", site))


def _either(name: str, own: Any) -> Any:
    """An option may stand before the subcommand too."""
    context = click.get_current_context()
    is_own = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
    return own if is_own or not context.parent else context.parent.params[name]


def _find_all(entries: list["Entry"], names: tuple[str, ...]) -> list["Entry"]:
    """A mistyped name is an error before anything changes."""
    from rigd.site.catalogue import find

    return list({entry.path: entry for entry in (find(entries, name) for name in names)}.values())


def _row(entry: "Entry", is_misplaced: bool) -> dict[str, Any]:
    from datetime import datetime

    from rigd.errors import EXPECTED_FAILURES
    from rigd.site.take import Take

    take = Take(entry.path) if entry.path.exists() else None
    info = take.info if take else None
    try:
        role = entry.role
    except EXPECTED_FAILURES:
        role = None
    state = "set aside" if entry.is_set_aside else "in use"
    if not (entry.is_set_aside or entry.is_walk or entry.home.name in entry.site.points):
        state = "no such point"
    date_s = info and info.date_s
    return {
        "take": entry.name,
        "state": "misplaced" if is_misplaced else state,
        "role": role,
        "recorded": date_s and datetime.fromtimestamp(date_s).isoformat(" ", "minutes"),
        **{key: getattr(info, key, None) for key in ("x", "y", "heading_deg", "packets")},
        "frame_sets": take and len(take.frame_sets),
        "path": str(entry.path),
    }
