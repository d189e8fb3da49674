import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from rigd.models.coarse.locator import CoarseLocator
from rigd.models.errors import ModelError
from rigd.models.estimate import Estimate
from rigd.models.learning.descent import over_marks
from rigd.models.learning.export import export
from rigd.models.learning.framework import keras, tf
from rigd.models.observation import Observation
from rigd.models.training import train_coarse
from rigd.pipeline.recipes import read_recipe
from rigd.pipeline.survey import load_survey
from rigd.site.site import Site
from tests.helpers import DEMO_SITE, rigd
from tests.networks.surveys import (
    GRID,
    error_m,
    estimators_of,
    picture_of,
    quietly,
    radio_at,
    survey_of,
    visit,
)


def test_radio_alone_finds_marks_and_the_floor_between_them():
    visits = [visit(mark, radio_at(xy)) for mark, xy in enumerate(GRID)]
    estimators = estimators_of(survey_of(GRID, visits))
    assert estimators.methods == ("csi-match",)
    assert max(error_m(estimators, xy, radio_at(xy, seed=1)) for xy in GRID) < 0.1
    between = GRID[[0, 1, 2, 4, 5, 6]] + 0.7
    assert np.mean([error_m(estimators, xy, radio_at(xy)) for xy in between]) < 0.7
    assert estimators.locate("view-match", Observation(None, [picture_of(0)])) == Estimate()


@pytest.mark.parametrize(
    ("rich", "poor"), [({"streams": 2}, {"streams": 1}), ({}, {"antennas": (0, 2)})]
)
def test_the_number_of_streams_or_antennas_is_no_hint(rich, poor):
    shapes = [rich if mark < 6 else poor for mark in range(len(GRID))]
    visits = [visit(mark, radio_at(xy, **shapes[mark])) for mark, xy in enumerate(GRID)]
    estimators = estimators_of(survey_of(GRID, visits))
    for xy in GRID:
        one, other = (
            estimators.locate("csi-match", Observation(radio_at(xy, seed=1, **shape), []))
            for shape in (rich, poor)
        )
        assert one.belief == pytest.approx(other.belief, abs=1e-4)
        assert one.xy == pytest.approx(xy, abs=0.1)


def test_a_query_with_fewer_links_than_the_survey_is_placed():
    visits = [visit(mark, radio_at(xy, streams=2)) for mark, xy in enumerate(GRID)]
    estimators = estimators_of(survey_of(GRID, visits))
    for fewer in ({"streams": 1}, {"antennas": (1,)}, {"streams": 2, "transmitters": (0, 1)}):
        errors = [error_m(estimators, xy, radio_at(xy, seed=1, **fewer)) for xy in GRID]
        assert np.mean(errors) < 0.8, fewer


def test_long_logs_of_a_moving_receiver_are_recognised_on_open_floor(shared_data, tmp_path):
    """Real logs with every packet nine times over, and with their marks twice as far apart."""
    rigd("import", shared_data / "wsr/manifest.csv", "--site", tmp_path)
    survey = load_survey(Site.open(tmp_path))
    visits = []
    for one in survey.visits:
        radio = one.radio()
        long = radio.only(np.repeat(np.arange(len(radio.transmitter)), 9))
        visits.append(replace(one, radio=lambda long=long: long))
    marks_xy, learned = 2 * survey.marks_xy, [one for one in visits if one.day != "take3"]
    estimators = estimators_of(replace(survey, marks_xy=marks_xy, visits=learned))
    asked = [one for one in visits if one.day == "take3"]
    assert max(error_m(estimators, marks_xy[one.mark], one.radio()) for one in asked) < 0.3


def test_two_marks_with_one_camera_train_silently_and_repeatably(capfd):
    visits = [visit(mark, radio_at(GRID[mark], (0,)), [picture_of(mark)]) for mark in (0, 1)]
    survey = survey_of(GRID[:2], visits, transmitters=1, cameras=1)
    recipe = read_recipe(
        "default", ["seed=7", "sc_afn.epochs=2", "lc_dnn.epochs=2", "mi_frm.epochs=2"]
    )
    files = train_coarse(survey, recipe, quietly)
    assert train_coarse(survey, recipe, quietly) == files
    assert capfd.readouterr() == ("", "")
    for mark in (0, 1):
        radio = radio_at(GRID[mark], (0,), seed=1)
        assert error_m(CoarseLocator(files).estimators, GRID[mark], radio, [picture_of(mark)]) < 0.3


def test_takes_may_lack_any_sensor_and_pictures_may_have_any_size():
    sizes = [(64, 48), (1280, 720), (300, 400), (320, 240), (161, 97), (640, 480)]

    def views(mark):
        return [picture_of(10 * mark + camera, size) for camera, size in enumerate(sizes)]

    visits = [
        visit(0, radio_at(GRID[0], (0,)), views(0)),
        visit(1, None, views(1)),
        visit(2, radio_at(GRID[2], (0, 1)), [None] * 6),
        visit(3, radio_at(GRID[3]), [None, *views(3)[1:]]),
        visit(3, radio_at(GRID[3], (1,), seed=2), day="again"),
    ]
    estimators = estimators_of(survey_of(GRID[:4], visits, cameras=6))
    assert max(error_m(estimators, GRID[mark], views=views(mark)) for mark in (0, 1, 3)) < 0.4
    assert error_m(estimators, GRID[2], radio_at(GRID[2], seed=1)) < 0.4
    assert error_m(estimators, GRID[1], radio_at(GRID[1]), views(1)) < 0.4
    # The third transmitter was heard at one mark only, which makes no map.
    assert estimators.locate("csi-match", Observation(radio_at(GRID[3], (2,)), [])) == Estimate()


def test_sensors_that_were_surveyed_apart_are_still_fused():
    visits = [visit(mark, radio_at(GRID[mark])) for mark in range(3)]
    visits += [visit(mark, None, [picture_of(mark)], "pictures") for mark in range(3)]
    estimators = estimators_of(survey_of(GRID[:3], visits, cameras=1))
    estimate = estimators.locate(
        "belief-product", Observation(radio_at(GRID[2], seed=1), [picture_of(2)])
    )
    assert (estimate.used_radio, estimate.used_cameras) == (True, (0,))
    assert estimate.xy == pytest.approx(GRID[2], abs=0.3)


@pytest.mark.parametrize(
    ("marks_xy", "radios", "cause"),
    [
        (np.zeros((2, 2)), [radio_at(GRID[0])] * 2, "two different places"),
        (GRID[:2], [radio_at(GRID[0]), None], "at least two reference marks"),
    ],
)
def test_a_survey_that_can_tell_nothing_apart_is_refused(marks_xy, radios, cause):
    with pytest.raises(ModelError, match=cause):
        estimators_of(
            survey_of(marks_xy, [visit(mark, radio) for mark, radio in enumerate(radios)])
        )


def test_an_export_that_differs_from_its_keras_model_is_refused():
    class Fickle(keras.Model):
        def call(self, inputs):
            return over_marks(inputs["radio"][None] * (1.0 if tf.executing_eagerly() else 2.0))

    with pytest.raises(ModelError, match=r"mi_frm\.tflite: its \w+ differs"):
        export("mi_frm.tflite", Fickle(), [{"radio": np.arange(3, dtype=np.float32)}])


def test_weights_that_cannot_be_downloaded_are_named(tmp_path):
    script = """
from rigd.models.errors import ModelError
from rigd.models.learning.pretrained import pretrained_weights
try:
    pretrained_weights("timm/vgg16.tv_in1k")
except ModelError as error:
    print(error)
"""
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", script], env=offline, capture_output=True)
    assert b"can't download the pretrained weights timm/vgg16.tv_in1k" in done.stdout


def test_training_misses_the_weights_before_it_maps(tmp_path):
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = rigd("train", "--site", DEMO_SITE, "--out", tmp_path / "model", env=offline, code=1)
    assert done.stderr.startswith("Error: can't download the pretrained weights")
