"""Recipes, seeds and ablations, and what the report shows of training."""

import json
import shutil
import statistics
import tomllib

import numpy as np
import pytest

from rigd import Model
from rigd.evaluation.fingerprints import fingerprints_of
from rigd.evaluation.plots.learning import learning_plots
from rigd.evaluation.recipe_text import recipe_in_words, settings_of
from rigd.evaluation.results import Evaluation
from rigd.evaluation.tables import measure_index_tables
from rigd.models.networks.recipe import Recipe
from rigd.pipeline.recipes import read_recipe
from rigd.plots.figure import PAGE_IN, house_style
from rigd.site.site import Site
from tests.helpers import DEMO_SITE, contents, rigd
from tests.outputs.samples import OFFICE


def test_an_ablation_is_trained_for_each_seed_and_leaves_the_site_alone(tmp_path):
    site = tmp_path / "site"
    shutil.copytree(DEMO_SITE, site, ignore=shutil.ignore_patterns("*.jpg", "walk"))
    before = contents(site)
    settings = "--set", "inputs.transmitters=tx1,tx3", "--set", "lc_dnn.epochs=2", "--set", "seed=7"
    done = rigd("evaluate", "--site", site, "--recipe", "paper", *settings, "--seeds", 2, "--json")
    result = json.loads(done.stdout)
    assert result["seeds"] == [record["recipe"]["seed"] for record in result["training"]] == [7, 8]
    assert result["training"][1]["recipe"]["inputs"]["transmitters"] == ["tx1", "tx3"]
    figures = result["methods"]["lc-dnn"]
    first, second = (figures["seeds"][seed]["mean_m"] for seed in ("7", "8"))
    assert first != second
    assert figures["overall"]["mean_m"] == pytest.approx(statistics.mean([first, second]), abs=1e-3)
    assert figures["overall"]["takes"] == 6
    assert contents(site) == before


def test_a_recipe_is_not_applied_to_a_trained_model(tmp_path):
    assert "train anew" in rigd("evaluate", "--model", tmp_path, "--seeds", 2, code=2).stderr


def test_the_recipe_is_told_so_that_it_can_be_given_again():
    recipe = read_recipe("paper", ["sc_afn.combine=concatenate", "inputs.cameras=cam0", "seed=3"])
    told = 'the paper recipe, but inputs.cameras=["cam0"], sc_afn.combine="concatenate"'
    assert recipe_in_words(recipe) == told
    text = "\n".join(f"{key} = {value}" for key, value in settings_of(recipe).items())
    assert Recipe(seed=3, **tomllib.loads(text)) == recipe


def test_the_report_has_the_models_own_losses_index_and_fingerprints(demo_model):
    model, site = Model.load(demo_model), Site.open(DEMO_SITE)
    record, prints = model.coarse.networks.record, fingerprints_of(model, site, site.takes())
    evaluation = Evaluation(OFFICE, "test takes", "", [], records=[record], fingerprints=prints)
    with house_style():
        losses, picture = (plot.draw(PAGE_IN) for plot in learning_plots(evaluation))
    assert {a.get_title(): list(a.lines[0].get_ydata()) for a in losses.axes} == record.losses
    before, after = (row[1] for row in measure_index_tables(evaluation)[0].rows)
    index = record.measure_index
    assert (before, after) == (f"{index.before.index:.3f}", f"{index.after.index:.3f}")
    references, tests = picture.axes[0].collections
    assert (len(references.get_offsets()), len(tests.get_offsets())) == (24, 6)
    assert len(np.unique(references.get_facecolors(), axis=0)) == 24  # a colour for each mark
