"""`rigd import`"""

from pathlib import Path

import click

from rigd.commands.options import PATH, site_option


@click.command("import")
@click.argument("manifest", type=PATH)
@site_option
def command(manifest: Path, site: Path) -> None:
    """Make or extend a site from existing logs and images.

    MANIFEST is a table with the columns file, point, x and y, and optionally survey, role,
    heading_deg, camera and transmitter. A file is a CSI log, a JPEG frame or a take's folder.
    """
    from rigd.site.importing import import_manifest
    from rigd.system.terminal import show_progress

    added, present = import_manifest(manifest, site, show_progress)
    click.echo(f"{site}: {added} takes imported, {present} already there")
