"""The manual's examples and links stay true. Its programs are run on the demo, in `test_demo`."""

import json
import re

import pytest

from rigd import Fix
from rigd.site.config import read_config
from tests.helpers import ROOT, examples

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("firmware_notes/*.md")]


def test_the_published_schema_and_example_are_those_of_the_fix():
    schema = json.loads((ROOT / "docs/fix.schema.json").read_text())
    assert schema == {"$schema": schema["$schema"], **Fix.model_json_schema(mode="serialization")}
    (example,) = examples("integrating.md", "json")
    assert json.loads(Fix.model_validate_json(example).model_dump_json()) == json.loads(example)


def test_the_example_configuration_is_valid(tmp_path):
    (tmp_path / "site.toml").write_text(*examples("formats.md", "toml"))
    assert read_config(tmp_path / "site.toml").floor_plan.image == "plan.png"


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"
