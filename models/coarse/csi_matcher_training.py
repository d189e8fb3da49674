"""Fit the CSI matcher to a survey."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rigd.models.coarse.csi_matcher import CsiMatcher
from rigd.models.coarse.radio_map import fit_radio_map
from rigd.models.coarse.settings import CSI_MATCHER
from rigd.models.fingerprinting.description import ESTIMATORS, file_of
from rigd.models.fingerprinting.lite import Floats
from rigd.models.fingerprinting.radio_features import RadioFeatures, curve_kinds
from rigd.models.learning.calibration import errors_and_spreads_m, trial_weights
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
    model = CsiMatcher(marks, kinds, radio_map)

    own_curves = _own_curves(survey, curves, trials, rng)
    inputs = {name: readings.inputs()[name][trials.reading] for name in ("levels_dbm", "heard")}
    compared = readings.inputs() | {
        "own": trials.mark[: trials.readings, None] == np.arange(floor.marks),
        "own_curves": np.nan_to_num(own_curves),
        "own_surveyed": np.asarray(np.isfinite(own_curves).any((2, 3)), np.float32),
    }
    likeness = model.trial_likeness(_tensors(compared)).numpy()
    table = inputs | {
        "likeness": likeness[trials.reading] * (1 - trials.left_out),
        "map": radio_map.mean_without[trials.reading // TRIALS.rounds],
        "on_mark": ~trials.off_mark[:, None],
        "labels": trials.labels,
        "left_out": trials.left_out,
    }
    # A pattern that has faded, or was heard too briefly, is as good as one from off the marks.
    recognised = ~trials.off_mark & (table["likeness"].argmax(1) == trials.mark)
    table["recognised"] = recognised[:, None]
    answered = inputs["heard"].sum(1) > 0

    def loss(batch: Tensors) -> Tensor:
        guesses, on_mark = model.guesses(batch), batch["on_mark"]
        between = without(guesses.between, batch["left_out"])
        gate = tf.nn.softplus(tf.where(batch["recognised"], -guesses.odds, guesses.odds))
        return cross_entropy(tf.where(on_mark, guesses.on_mark, between), batch) + tf.reduce_mean(
            gate
        )

    rates = settling(CSI_MATCHER.rate, CSI_MATCHER.steps)
    descend(loss, model.trainable_weights, table, np.flatnonzero(answered), rates, rng)
    samples = [
        RadioFeatures(readings.curves[at], readings.levels_dbm[at]).inputs()
        for at in range(TRIALS.rounds)
    ]
    guesses = model.guesses(_tensors(table))

    def answers(prior_odds: float) -> Answers:
        logits = without(guesses.mixed(prior_odds), trials.left_out)
        return Answers(as_feature(logits).numpy(), answered)

    model.prior_odds = _prior_odds(data, recognised, answers)
    return Trained(export(file_of(ESTIMATORS.radio), model, samples), answers(model.prior_odds))


def _prior_odds(
    data: TrainingData, recognised: NDArray[np.bool_], answers: Callable[[float], Answers]
) -> float:
    """The log odds that a rig stands where a stored pattern holds.

    As a rule one holds for a centimetre or so, and on open floor a rig is seldom that near a mark.
    But where marks are recognised from their other days, this rig does come back to them. Then the
    odds are raised as far as that gains more on the marks than it loses between them.
    """
    trials, floor = data.trials, data.floor
    least = -float(np.log(CSI_MATCHER.open_floor_odds * floor.openness**5))
    days = {(visit.mark, visit.day) for visit in data.survey.visits}
    repeated = np.bincount([mark for mark, _ in days])[trials.mark] > 1
    as_recorded = ~trials.off_mark & (trials.reading % TRIALS.rounds == 0)
    on_mark = CSI_MATCHER.return_share * float((recognised & repeated)[as_recorded].mean())

    def error_m(odds: float) -> float:
        answered = answers(odds)
        weights = trial_weights(answered, trials, 1 - on_mark)
        return float(errors_and_spreads_m(answered, trials, floor)[0] @ weights)

    higher: list[float] = np.arange(least, CSI_MATCHER.most_log_odds if on_mark else least).tolist()
    return min(higher or [least], key=error_m)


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
