"""Fit rigd's own estimators to a survey."""

from rigd.models.coarse.belief_product import train_belief_product
from rigd.models.coarse.csi_matcher_training import train_csi_matcher
from rigd.models.coarse.level_map import LEVEL_MAP_FILE
from rigd.models.coarse.level_map_training import fit_level_map
from rigd.models.coarse.view_matcher_training import train_view_matcher
from rigd.models.fingerprinting.description import ESTIMATORS, file_of
from rigd.models.learning.calibration import radius_factor
from rigd.models.learning.data import TrainingData


def train_estimators(data: TrainingData) -> dict[str, bytes]:
    """The files, by name, of each that the survey has the sensors for."""
    trained = {}
    if data.pictures:
        trained[ESTIMATORS.pictures] = train_view_matcher(data)
    if data.radio:
        trained[ESTIMATORS.radio] = train_csi_matcher(data)
    if data.radio and data.pictures:
        trained[ESTIMATORS.fused] = train_belief_product(
            data, trained[ESTIMATORS.radio].answers, trained[ESTIMATORS.pictures].answers
        )
    factors = {
        method: radius_factor(one.answers, data.trials, data.floor)
        for method, one in trained.items()
    }
    files = {file_of(method): one.tflite for method, one in trained.items()}
    if data.radio and data.survey.trails:
        files[LEVEL_MAP_FILE] = fit_level_map(data.survey, data.radio).to_bytes()
    return files | {ESTIMATORS.description_file: data.described(factors)}
