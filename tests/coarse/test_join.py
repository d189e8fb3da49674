from dataclasses import replace

import numpy as np
import pytest

from rigd.models.coarse.settings import JOIN
from rigd.models.estimate import Estimate
from rigd.models.observation import Observation


@pytest.mark.parametrize(
    ("lost", "own", "network", "power"),
    [
        ({}, "belief-product", "mi-frm", JOIN.network_power),
        ({"radio": None}, "view-match", "sc-afn", JOIN.network_power),
        ({"views": [None] * 4}, "csi-match", "lc-dnn", JOIN.radio_network_power),
    ],
)
def test_coarse_joins_what_each_file_gives_alone(coarse, observation, lost, own, network, power):
    seen = replace(observation, **lost)
    ours, theirs = coarse.locate_own(own, seen).belief, coarse.networks.locate(network, seen).belief
    product = ours * (theirs / theirs.max() + JOIN.least_belief) ** power
    assert coarse.locate(seen).belief == pytest.approx(product / product.sum(), abs=1e-4)
    assert np.abs(coarse.locate(seen).belief - ours).max() > 1e-3


def test_each_estimate_rests_on_its_own_observation(coarse, observation):
    radio, both = coarse.locate_radio(observation), coarse.locate(observation)
    assert (both.used_radio, both.used_cameras) == (True, (0, 1, 2, 3))
    assert (radio.used_radio, radio.used_cameras) == (True, ())
    fewer = observation.radio.only(observation.radio.transmitter == 0)
    assert coarse.locate_radio(Observation(fewer, [])).xy != radio.xy
    assert coarse.locate(Observation(None, [None] * 4)) == Estimate()
