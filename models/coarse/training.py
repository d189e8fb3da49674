"""Train rigd's own estimators, and weigh the networks against them."""

from collections.abc import Mapping

import numpy as np

from rigd.models.coarse.belief_product import train_belief_product
from rigd.models.coarse.csi_matcher_training import train_csi_matcher
from rigd.models.coarse.settings import JOIN
from rigd.models.coarse.view_matcher_training import train_view_matcher
from rigd.models.fingerprinting.description import ESTIMATORS, NETWORKS, file_of
from rigd.models.learning.calibration import errors_and_spreads_m, radius_factor, trial_weights
from rigd.models.learning.data import TrainingData
from rigd.models.learning.trials import Answers


def train_estimators(data: TrainingData, networks: Mapping[str, Answers]) -> dict[str, bytes]:
    """Their files by name. `networks` has each network's answers to trials that it had not seen."""
    trained = {}
    if data.pictures:
        trained[ESTIMATORS.pictures] = train_view_matcher(data)
    if data.radio:
        trained[ESTIMATORS.radio] = train_csi_matcher(data)
    if data.radio and data.pictures:
        trained[ESTIMATORS.fused] = train_belief_product(
            data, trained[ESTIMATORS.radio].answers, trained[ESTIMATORS.pictures].answers
        )
    peers = dict(zip(ESTIMATORS.methods, NETWORKS.methods, strict=True))
    description = data.described(
        {
            name: radius_factor(one.answers, data.trials, data.floor)
            for name, one in trained.items()
        },
        network_shares={
            name: _share(one.answers, networks[peers[name]], data)
            for name, one in trained.items()
            if peers[name] in networks
        },
    )
    files = {file_of(method): one.tflite for method, one in trained.items()}
    return files | {ESTIMATORS.description_file: description.model_dump_json().encode()}


def _share(own: Answers, network: Answers, data: TrainingData) -> float:
    """A network's say in `coarse`: by the inverse of its mean square error, against our own's."""
    weights = trial_weights(network, data.trials, data.floor) * own.answered
    if not weights.any():
        return 0.0
    own_m2, network_m2 = (
        np.average(errors_and_spreads_m(one, data.trials, data.floor)[0] ** 2, weights=weights)
        + (JOIN.least_error * data.floor.spacing_m) ** 2
        for one in (own, network)
    )
    return JOIN.max_share * min(float(own_m2 / network_m2), 1)
