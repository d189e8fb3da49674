"""The manual's examples are run, so that they stay true."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from rigd import Fix
from rigd.site.config import read_config
from tests.conftest import ROOT
from tests.helpers import DEMO_SITE, RIGD

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("firmware_notes/*.md")]


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert found
    return found


def test_the_python_examples_run(demo_model, tmp_path):
    site = shutil.copytree(DEMO_SITE, tmp_path / "site")
    shutil.copytree(demo_model, site / "model")
    serve = [RIGD, "serve", "--quiet", "--replay", "walk", "--loop"]
    with subprocess.Popen(serve, cwd=site) as daemon:
        try:
            for example in examples("integrating.md", "python"):
                assert subprocess.check_output(
                    [sys.executable, "-c", example], cwd=site, timeout=90
                )
        finally:
            daemon.terminate()


def test_the_published_schema_and_example_are_those_of_the_fix():
    schema = json.loads((ROOT / "docs/fix.schema.json").read_text())
    assert schema == {"$schema": schema["$schema"], **Fix.model_json_schema(mode="serialization")}
    (example,) = examples("integrating.md", "json")
    assert json.loads(Fix.model_validate_json(example).model_dump_json()) == json.loads(example)


def test_the_example_configuration_is_valid(tmp_path):
    (tmp_path / "site.toml").write_text(*examples("formats.md", "toml"))
    assert read_config(tmp_path / "site.toml").floor_plan.image == "plan.png"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
