"""An explanation as one web page that needs no other file."""

from datetime import UTC, datetime
from importlib.metadata import version

import simplejpeg

from rigd.explain.facts import Explanation
from rigd.explain.floor_figure import floor_figure
from rigd.explain.settings import EXPLAINING
from rigd.models.observation import View, Views
from rigd.plots.figure import PAGE_IN, PHONE_IN, house_style, render
from rigd.plots.pages import data_url, template
from rigd.site.floor import Floor

_LAST_DATE_S = datetime.max.replace(tzinfo=UTC).timestamp()


def page_html(facts: Explanation, views: Views, floor: Floor) -> str:
    with house_style():
        wide, narrow = (
            data_url("image/svg+xml", render(floor_figure(facts, floor, width_in), "svg"))
            for width_in in (PAGE_IN, PHONE_IN)
        )
    return template("explain/page.html").render(
        facts=facts,
        pictures=[view and _embedded(view) for view in views],
        floor={"wide": wide, "narrow": narrow},
        served_at=facts.served and _date(facts.served.fix.time),
        json=data_url("application/json", facts.model_dump_json().encode()),
        version=version("rigd"),
    )


def _embedded(view: View) -> str:
    """Encoded anew, so that it is upright, small and without the file's own tags."""
    return data_url("image/jpeg", simplejpeg.encode_jpeg(view.colour(EXPLAINING.picture_width_px)))


def _date(time_s: float) -> str | None:
    if not 0 <= time_s < _LAST_DATE_S:
        return None
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%d %H:%M:%S} UTC"
