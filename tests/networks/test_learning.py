"""That the three networks learn, by either recipe, and are what the paper describes."""

from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from rigd.models.errors import ModelError
from rigd.models.estimate import Estimate
from rigd.models.networks.places import PlaceSampler
from rigd.models.networks.recipe import Recipe
from rigd.models.networks.runtime import Networks
from rigd.models.observation import Observation
from rigd.models.training import train_networks
from rigd.pipeline.recipes import read_recipe
from tests.networks.surveys import (
    GRID,
    picture_of,
    quietly,
    radio_at,
    survey_of,
    visit,
)

METHODS = ("mi-frm", "sc-afn", "lc-dnn")
SMALL = ("sc_afn.channels=4,8,8", "sc_afn.epochs=3", "lc_dnn.epochs=5", "mi_frm.epochs=10")


def seen_at(mark, seed=0, size=(320, 240)):
    views = [picture_of(10 * mark + camera, size) for camera in range(3)]
    return Observation(radio_at(GRID[mark], seed=seed), views)


def trained(*settings):
    """By the paper's recipe, on made-up marks."""
    readings = [seen_at(mark) for mark in range(len(GRID))]
    visits = [visit(mark, seen.radio, seen.views) for mark, seen in enumerate(readings)]
    recipe = read_recipe("paper", [*SMALL, "inputs.cameras=cam0,cam2", *settings])
    return Networks(train_networks(survey_of(GRID, visits, cameras=3), recipe, quietly))


def right_marks(networks, method):
    """The share of new readings, with other noise and another size of picture."""
    answers = (networks.answer(method, seen_at(mark, 1, (400, 300))) for mark in range(len(GRID)))
    return np.mean([answer.belief.argmax() == mark for mark, answer in enumerate(answers)])


@pytest.fixture(scope="module")
def paper():
    return trained()


@pytest.fixture(params=["networks", "paper"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("stage", [*METHODS, "measure-index"])
def test_every_loss_falls(either, stage):
    losses = either.record.losses[stage]
    assert losses[-1] < 0.8 * losses[0]


def test_triplet_training_raises_the_measure_index_on_unseen_samples(either):
    index = either.record.measure_index
    assert index.after.index > index.before.index
    assert index.after.triplet_loss < index.before.triplet_loss


@pytest.mark.parametrize("method", METHODS)
def test_by_the_papers_recipe_a_position_is_the_softmaxs_class(paper, method):
    assert right_marks(paper, method) > 0.9
    halfway = Observation(radio_at(GRID[5] + 0.7), [picture_of(50), None, picture_of(62)])
    estimate = paper.locate(method, halfway)
    assert estimate.xy == tuple(GRID[estimate.belief.argmax()])


def test_shuffled_labels_bring_every_network_to_chance(monkeypatch):
    labels, rng = PlaceSampler.labels, np.random.default_rng(0)
    monkeypatch.setattr(PlaceSampler, "labels", lambda *given: rng.permutation(labels(*given)))
    networks = trained()
    for method in METHODS:
        assert right_marks(networks, method) <= 4 / len(GRID)
        assert networks.record.losses[method][-1] == pytest.approx(np.log(len(GRID)), abs=0.1)


def test_the_files_alone_give_the_features_that_mi_frm_fuses(files, networks, observation):
    def run(name, tensors):
        runner = Interpreter(model_content=files[name]).get_signature_runner()
        outputs = runner(**{key: tensors[key] for key in runner.get_input_details()})
        assert outputs.keys() == {"feature", "belief"}
        return outputs

    recipe, inputs = networks.record.recipe, networks.inputs(observation)
    radio, pictures = (run(name, inputs)["feature"] for name in ("lc_dnn.tflite", "sc_afn.tflite"))
    fused = run("mi_frm.tflite", {"radio": radio, "pictures": pictures})
    assert recipe == Recipe()
    assert (len(radio), len(pictures)) == (recipe.lc_dnn.feature, recipe.sc_afn.feature)
    assert len(fused["feature"]) == recipe.mi_frm.fingerprint
    assert 0 <= fused["feature"].min() < fused["feature"].max() <= 1
    assert fused["belief"] == pytest.approx(networks.locate("mi-frm", observation).belief, abs=1e-5)


def test_a_cnn_from_scratch_adds_its_pictures_in_any_order(paper):
    views = seen_at(3).views
    one, other = (paper.answer("sc-afn", Observation(None, v)) for v in (views, views[::-1]))
    assert one.feature == pytest.approx(other.feature, abs=1e-4)


def test_ablations_change_just_what_they_name():
    networks = trained(
        *("inputs.transmitters=tx1,tx3", "inputs.antennas=1,2", "inputs.packets=5"),
        *("sc_afn.combine=concatenate", "mi_frm.measure_index=false", "sc_afn.epochs=1"),
    )
    seen = seen_at(4, seed=1)

    def fingerprint(**changes):
        return networks.answer("mi-frm", replace(seen, **changes)).feature

    radio, newest = seen.radio, np.arange(60) % 20 >= 15
    third_antenna = np.array([1, 1, 0.1], np.float32)
    for unused in (
        {"views": [seen.views[0], picture_of(99), seen.views[2]]},
        {"radio": radio.only(radio.transmitter != 1)},
        {"radio": radio.only(newest)},
        {"radio": replace(radio, decode=lambda: radio.csi * third_antenna[:, None])},
    ):
        assert fingerprint(**unused) == pytest.approx(fingerprint(), abs=1e-5)
    for used in ({"views": seen.views[::-1]}, {"radio": radio.only(~newest)}):
        assert fingerprint(**used) != pytest.approx(fingerprint(), abs=1e-5)
    assert networks.locate("mi-frm", seen).used_cameras == (0, 2)
    assert networks.locate("lc-dnn", Observation(radio_at(GRID[4], (1,)), [])) == Estimate()
    assert "measure-index" not in networks.record.losses


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("inputs.cameras=rear", "'rear'.*cam0, cam1"), ("inputs.transmitters=tx9", "'tx9'.*tx1")],
)
def test_a_sensor_that_the_survey_lacks_is_named(setting, cause):
    with pytest.raises(ModelError, match=cause):
        trained(setting)


def test_takes_may_lack_any_sensor():
    visits = [visit(mark, radio_at(GRID[mark], (0, 1))) for mark in range(3)]
    visits += [visit(mark, None, [None, picture_of(mark)], "pictures") for mark in range(2, 6)]
    recipe = read_recipe("default", [*SMALL, "sc_afn.cnn=scratch"])
    networks = Networks(train_networks(survey_of(GRID[:6], visits, cameras=2), recipe, quietly))
    for mark, seen in {
        0: Observation(radio_at(GRID[0], seed=1), []),
        2: Observation(radio_at(GRID[2], seed=1), [None, picture_of(2)]),
        5: Observation(None, [None, picture_of(5)]),
    }.items():
        assert networks.locate("mi-frm", seen).belief.argmax() == mark
