import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.errors import InputError
from rigd.models.networks.recipe import RECIPES, Recipe
from rigd.pipeline.recipes import read_recipe
from tests.helpers import DEMO_SITE, ROOT, rigd

TEXT = 'base = "paper"\nseed = 3\n[mi_frm]\nmargin = 0.5\n[inputs]\ncameras = ["cam0"]\n'


def keys_of(settings):
    return [
        f"{name}.{key}" if key else name
        for name, value in settings.items()
        for key in (value if isinstance(value, dict) else [""])
    ]


KEYS = keys_of(Recipe().model_dump())


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_a_file_changes_its_base_and_a_setting_changes_the_file(tmp_path, encoding, newline):
    (tmp_path / "r.toml").write_text(TEXT, encoding, newline=newline)
    recipe = read_recipe(str(tmp_path / "r.toml"), ["seed=4", "inputs.antennas=1, 3"])
    assert (recipe.seed, recipe.mi_frm.margin, recipe.inputs.cameras) == (4, 0.5, ("cam0",))
    assert (recipe.inputs.antennas, recipe.sc_afn) == ((1, 3), RECIPES["paper"].sc_afn)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[sc_afn]\nepoch = 3", r"in \[sc_afn\], unknown key 'epoch'"),
        ("[mi_frm]\nmargin = -1", "margin: input should be greater than 0"),
        ("[lc_dnn]\nwindow = 7", "window: input should be 1, 2"),
        ("[sc_afn]\nfeature = 1_000_000", "less than or equal to 4096"),
        ("[inputs]\nantennas = [0]", "antennas: input should be greater"),
        ('base = "best"', "use default or paper"),
        ("seed 3", "not valid TOML"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(InputError, match=rf"r\.toml: .*{cause}"):
        read_recipe(str(tmp_path / "r.toml"))


@given(st.sampled_from([*KEYS, "inputs", "", "seed.x"]), st.text("0123.,-[]'ae{}=\n ", max_size=6))
def test_any_setting_gives_a_recipe_or_a_message(key, value):
    with suppress(InputError):
        recipe = read_recipe("default", [f"{key}={value}"])
        assert Recipe.model_validate_json(recipe.model_dump_json()) == recipe


def test_train_refuses_an_unknown_recipe_before_it_writes(tmp_path):
    done = rigd("train", "--site", DEMO_SITE, "--out", tmp_path / "m", "--recipe", "papr", code=1)
    assert "papr: no such recipe" in done.stderr and not list(tmp_path.iterdir())


def test_the_manual_lists_every_setting():
    listed = re.findall(r"`([\w.]+)`", (ROOT / "docs/networks.md").read_text())
    assert set(KEYS) <= set(listed)
