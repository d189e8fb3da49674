"""Fit the CSI matcher to a survey."""

import numpy as np

from rigd.models.coarse.csi_matcher import CsiMatcher
from rigd.models.coarse.radio_map import fit_radio_map
from rigd.models.coarse.settings import CSI_MATCHER
from rigd.models.fingerprinting.description import ESTIMATORS, file_of
from rigd.models.fingerprinting.lite import Floats
from rigd.models.fingerprinting.radio_features import RadioFeatures, curve_kinds
from rigd.models.learning.data import TrainingData
from rigd.models.learning.descent import (
    Arrays,
    Tensor,
    Tensors,
    as_feature,
    cross_entropy,
    descend,
    settling,
    without,
)
from rigd.models.learning.export import export
from rigd.models.learning.framework import tf
from rigd.models.learning.radio_survey import in_phase, mean_of_present
from rigd.models.learning.settings import TRIALS
from rigd.models.learning.trials import Answers, Trained, Trials
from rigd.models.observation import Survey


def train_csi_matcher(data: TrainingData) -> Trained:
    """Store each mark's mean features, then weigh them by cross-entropy on the trials."""
    assert data.radio
    survey, floor, trials, rng = data.survey, data.floor, data.trials, data.rng("csi matcher")
    visits, readings = data.radio_features
    visit_marks, curves = data.visit_marks, visits.curves.copy()
    kinds = curve_kinds(data.radio.streams)
    at_marks = [visit_marks == mark for mark in range(floor.marks)]
    for at_mark in at_marks:
        curves[at_mark] = in_phase(curves[at_mark], kinds)
    marks = RadioFeatures(
        np.stack([mean_of_present(curves[at_mark]) for at_mark in at_marks]),
        np.stack([mean_of_present(visits.levels_dbm[at_mark]) for at_mark in at_marks]),
    )
    radio_map = fit_radio_map(marks.levels_dbm, floor, visit_marks[trials.visits])
    model = CsiMatcher(marks, kinds, radio_map, floor.openness)

    own_curves = _own_curves(survey, curves, trials, rng)[trials.reading]
    own_curves[trials.off_mark] = np.nan
    inputs = {name: tensor[trials.reading] for name, tensor in readings.inputs().items()}
    compared = inputs | {
        "own": trials.mark[:, None] == np.arange(floor.marks),
        "own_curves": np.nan_to_num(own_curves),
        "own_surveyed": np.asarray(np.isfinite(own_curves).any((2, 3)), np.float32),
    }
    table = {
        "levels_dbm": inputs["levels_dbm"],
        "heard": inputs["heard"],
        "likeness": model.trial_likeness(_tensors(compared)).numpy(),
        "map": radio_map.mean_without[trials.reading // TRIALS.rounds],
        "on_mark": ~trials.off_mark[:, None],
        "labels": trials.labels,
        "left_out": trials.left_out,
    }
    answered = inputs["heard"].sum(1) > 0

    def loss(batch: Tensors) -> Tensor:
        guesses, on_mark = model.guesses(batch), batch["on_mark"]
        between = without(guesses.between, batch["left_out"])
        gate = tf.nn.softplus(tf.where(on_mark, -guesses.odds, guesses.odds))
        return cross_entropy(tf.where(on_mark, guesses.on_mark, between), batch) + tf.reduce_mean(
            gate
        )

    rates = settling(CSI_MATCHER.rate, CSI_MATCHER.steps)
    descend(loss, model.trainable_weights, table, np.flatnonzero(answered), rates, rng)
    samples = [
        RadioFeatures(readings.curves[at], readings.levels_dbm[at]).inputs()
        for at in range(TRIALS.rounds)
    ]
    logits = without(model.logits(model.guesses(_tensors(table))), trials.left_out)
    tflite = export(file_of(ESTIMATORS.radio), model, samples)
    return Trained(tflite, Answers(as_feature(logits).numpy(), answered))


def _tensors(arrays: Arrays) -> Tensors:
    return {name: tf.constant(array) for name, array in arrays.items()}


def _own_curves(survey: Survey, curves: Floats, trials: Trials, rng: np.random.Generator) -> Floats:
    """For each reading, what would be stored for its mark had its own day not been surveyed.

    Where there is no other day, the visit's own curves stand in. Either are mixed with a
    stranger's, as patterns fade over more time than a survey takes.
    """
    marks = np.array([visit.mark for visit in survey.visits])
    days = np.array([visit.day for visit in survey.visits])
    own = []
    for visit in np.repeat(trials.visits, TRIALS.rounds):
        other_days = mean_of_present(curves[(marks == marks[visit]) & (days != days[visit])])
        stored = np.where(np.isnan(other_days), curves[visit], other_days)
        stranger = curves[rng.choice(np.flatnonzero(marks != marks[visit]))]
        own.append(
            stored + np.nan_to_num(stranger - stored) * rng.uniform(0, CSI_MATCHER.most_faded)
        )
    return np.array(own, np.float32)
