import os

import numpy as np
import pytest

from rigd.errors import InputError
from rigd.models.estimate import Estimate
from rigd.models.observation import Observation
from rigd.pipeline.methods import fit_baseline
from tests.networks.surveys import (
    GRID,
    estimators_of,
    picture_of,
    quietly,
    radio_at,
    survey_of,
    visit,
)


@pytest.mark.parametrize("name", ["wknn", "mds-knn"])
def test_a_quick_baseline_does_better_than_guessing(demo, networks, name):
    survey, tests = demo
    locate = fit_baseline(name, survey, networks, quietly)
    truths = np.array([truth for _, truth, _ in tests])
    errors = np.linalg.norm([locate(seen).xy for _, _, seen in tests] - truths, axis=1)
    assert errors.mean() < np.linalg.norm(survey.marks_xy.mean(0) - truths, axis=1).mean()
    assert locate(Observation(None, [None] * 4)) == Estimate()


def test_radio_alone_has_wknn_only_which_bears_a_silent_transmitter():
    survey = survey_of(GRID, [visit(mark, radio_at(xy)) for mark, xy in enumerate(GRID)])
    networks = estimators_of(survey)
    assert fit_baseline("mds-knn", survey, networks, quietly) is None
    assert fit_baseline("vgg16", survey, networks, quietly) is None
    locate = fit_baseline("wknn", survey, networks, quietly)
    for xy in GRID:
        assert locate(Observation(radio_at(xy, (0, 1), seed=1), [])).xy == pytest.approx(
            xy, abs=0.5
        )


@pytest.mark.skipif(not os.environ.get("CI"), reason="downloads 530 MB; set CI=true to run it")
def test_vgg16_knows_pictures_again_at_another_size(networks):
    visits = [visit(mark, None, [picture_of(mark)]) for mark in range(3)]
    survey = survey_of(GRID[:3], visits, transmitters=0, cameras=1)
    assert fit_baseline("wknn", survey, networks, quietly) is None
    locate = fit_baseline("vgg16", survey, networks, quietly)
    for mark in range(3):
        estimate = locate(Observation(None, [picture_of(mark, (640, 480))]))
        assert estimate.xy == pytest.approx(GRID[mark], abs=0.4)
    assert locate(Observation(None, [None])) == Estimate()


def test_an_unknown_baseline_is_named(demo, networks):
    with pytest.raises(InputError, match="'svm'"):
        fit_baseline("svm", demo[0], networks, quietly)
