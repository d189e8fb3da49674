"""The page of `rigd explain`, in a real browser."""

from dataclasses import replace

from rigd.explain.cases import find_case
from rigd.explain.gathering import explain
from rigd.explain.page import page_html
from rigd.pipeline.model import Model
from rigd.pipeline.walked_floor import trained_floor
from rigd.site.take import Take
from tests.explain.conftest import TAKE
from tests.outputs.chromium import emulate, screenshot

NAME = '"><marquee>$x$ {{ 1 }}' + "W" * 80


def test_it_fits_a_phone_in_the_dark_and_names_stay_text(browser, demo_model, tmp_path):
    model = Model.load(demo_model)
    manifest = model.manifest
    rooms = tuple(room.model_copy(update={"name": NAME}) for room in manifest.site.rooms)
    site = manifest.site.model_copy(update={"name": NAME, "rooms": rooms})
    case = find_case(model, Take(TAKE), None)
    model.manifest = manifest.model_copy(update={"site": site, "cameras": (NAME,) * 4})
    served = case.fix.model_copy(update={"room": NAME, "warnings": (NAME,)})
    facts = explain(model, NAME, replace(case, served=served))
    page = tmp_path / "page.html"
    page.write_text(page_html(facts, case.observation.views, trained_floor(model.manifest, None)))

    emulate(browser, 320, 640, "dark")
    browser.get(page.as_uri())
    assert browser.find_element("tag name", "h1").text == f"A fix in {NAME}"
    assert not browser.find_elements("tag name", "marquee")
    assert browser.execute_script("return document.documentElement.scrollWidth") == 320
    browser.execute_script("document.querySelector('.floor').scrollIntoView()")
    assert screenshot(browser).mean() < 0.25

    matched = browser.find_element("css selector", ".cameras .matched")
    assert matched.value_of_css_property("display") != "none"
    browser.find_element("css selector", "label[for=matched]").click()
    assert matched.value_of_css_property("display") == "none"
