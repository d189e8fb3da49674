"""Write an explanation where the user asked for it."""

from pathlib import Path

import structlog

from rigd.errors import EXPECTED_FAILURES, describe
from rigd.explain.facts import Explanation
from rigd.explain.page import page_html
from rigd.models.observation import Views
from rigd.pipeline.model_store import Manifest
from rigd.pipeline.walked_floor import trained_floor
from rigd.site.outputs import private_output
from rigd.site.site import Site, is_site


def save(
    out: Path, facts: Explanation, views: Views, manifest: Manifest, site: Path | None
) -> None:
    """As a page, or as JSON if its name says so."""
    as_json = out.suffix.lower() == ".json"
    text = f"{facts.model_dump_json()}\n" if as_json else _page(facts, views, manifest, site)
    with private_output(out) as file:
        file.write(text.encode())


def _page(facts: Explanation, views: Views, manifest: Manifest, site: Path | None) -> str:
    """A damaged site costs only its floor plan."""
    if site and is_site(site):
        try:
            return page_html(facts, views, trained_floor(manifest, Site.open(site)))
        except EXPECTED_FAILURES as error:
            structlog.get_logger().warning(f"drawn without the floor plan: {describe(error)}")
    return page_html(facts, views, trained_floor(manifest, None))
