"""`rigd import`"""

from pathlib import Path

import click

from rigd.commands.options import PATH, site_option


@click.command("import")
@click.argument("source", type=PATH, metavar="MANIFEST|WALK")
@site_option
@click.option("--walk", "name", metavar="NAME", help="The walk's name.  [default: its folder's]")
def command(source: Path, site: Path, name: str | None) -> None:
    """Bring existing logs, pictures or a walk into a site.

    A manifest makes or extends a site; a walk's folder is copied into one.
    MANIFEST is a table (CSV or a workbook) with the columns file, point, x and y, and optionally
    survey, role, heading_deg, camera, transmitter and recorded_at. A file is a CSI log, a picture
    or a take's folder.
    """
    if name is not None and source.is_file():
        raise click.UsageError("--walk needs a walk's folder, not a manifest")
    from rigd.system.terminal import show_progress

    if source.is_dir():
        from rigd.site.importing.walk import import_walk
        from rigd.site.site import Site
        from rigd.site.walk import Walk

        walk, name = Walk(source), source.resolve().name if name is None else name
        is_new = import_walk(walk, Site.open(site), name, show_progress)
        state = "imported" if is_new else "already there"
        click.echo(f"{site}: the {walk.role} walk {name} is {state}")
    else:
        from rigd.site.importing.importer import import_manifest

        added, present = import_manifest(source, site, show_progress)
        click.echo(f"{site}: {added} takes imported, {present} already there")
