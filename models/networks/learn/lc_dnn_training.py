"""Train LC-DNN on a survey."""

import numpy as np
from numpy.typing import NDArray

from rigd.models.networks.description import RadioLayout
from rigd.models.networks.learn.descent import (
    Tensor,
    Tensors,
    as_feature,
    cross_entropy,
    descend,
    settling_adam,
    without,
)
from rigd.models.networks.learn.export import export
from rigd.models.networks.learn.floor import Floor
from rigd.models.networks.learn.framework import tf
from rigd.models.networks.learn.lc_dnn import LcDnn
from rigd.models.networks.learn.radio_map import fit_radio_map
from rigd.models.networks.learn.radio_survey import mean_of_present, read_features
from rigd.models.networks.learn.trials import ROUNDS, Trained, Trials
from rigd.models.networks.lite import Floats
from rigd.models.networks.radio_features import RadioFeatures, curve_kinds
from rigd.models.observation import Progress, Survey

_STEPS = 200
_RATE = 0.05
# Holds the locally connected weights near their start, lest they learn the trials by heart.
_DECAY = 0.01
# A mark with one visit is taken to keep between this much of its pattern and all of it.
_LEAST_KEPT = 0.4
# Marks nearer than this leave ever less floor between them, so off-mark trials count ever less.
_OPEN_FLOOR_M = 1.0


def train_lc_dnn(
    survey: Survey,
    layout: RadioLayout,
    floor: Floor,
    trials: Trials,
    rng: np.random.Generator,
    progress: Progress,
) -> Trained:
    """Store each mark's mean features, then weigh them by cross-entropy on the trials."""
    visits, readings = read_features(survey, layout, trials, rng, progress)
    visit_marks = np.array([visit.mark for visit in survey.visits])
    marks = RadioFeatures(
        _mean_by_mark(visits.curves, visit_marks), _mean_by_mark(visits.levels_dbm, visit_marks)
    )
    radio_map = fit_radio_map(marks.levels_dbm, floor, visit_marks[trials.visits])
    model = LcDnn(marks, curve_kinds(layout.streams), radio_map)

    own_curves = _own_curves(survey, visits.curves, trials, rng)[trials.reading]
    own_curves[trials.off_mark] = np.nan
    between_marks = np.float32(min(floor.spacing_m / _OPEN_FLOOR_M, 1) ** 2)
    data = {name: tensor[trials.reading] for name, tensor in readings.inputs().items()} | {
        "own": (trials.mark[:, None] == np.arange(floor.marks)).astype(np.float32),
        "own_curves": np.nan_to_num(own_curves),
        "own_surveyed": np.asarray(np.isfinite(own_curves).any((2, 3)), np.float32)[..., None],
        "map": radio_map.mean_without[trials.reading // ROUNDS],
        "labels": trials.labels * np.where(trials.off_mark, between_marks, np.float32(1))[:, None],
        "left_out": trials.left_out,
    }
    data["has_curve"] *= np.isfinite(own_curves[..., 0]) | (data["own_surveyed"] == 0)
    answered = data["heard"].sum(1) > 0

    def logits(batch: Tensors) -> Tensor:
        return without(model.trial_logits(batch), batch["left_out"])

    def loss(batch: Tensors) -> Tensor:
        return cross_entropy(logits(batch), batch) + _DECAY * tf.reduce_sum(model.local.change**2)

    rows, adam = np.flatnonzero(answered), settling_adam(_RATE, _STEPS)
    descend(loss, model.trainable_weights, data, rows, _STEPS, adam, rng)
    samples = [
        RadioFeatures(readings.curves[at], readings.levels_dbm[at]).inputs()
        for at in range(2 * ROUNDS)
    ]
    features = as_feature(logits({name: tf.constant(table) for name, table in data.items()}))
    return Trained(export("lc-dnn", model, samples), features.numpy(), answered)


def _mean_by_mark(values: Floats, marks: NDArray[np.intp]) -> Floats:
    return np.stack([mean_of_present(values[marks == mark]) for mark in range(marks.max() + 1)])


def _own_curves(survey: Survey, curves: Floats, trials: Trials, rng: np.random.Generator) -> Floats:
    """For each reading, what would be stored for its mark had its own day not been surveyed.

    Where there is no other day, the visit's own curves stand in, mixed with a stranger's.
    """
    marks = np.array([visit.mark for visit in survey.visits])
    days = np.array([visit.day for visit in survey.visits])
    own = []
    for visit in np.repeat(trials.visits, ROUNDS):
        other_days = mean_of_present(curves[(marks == marks[visit]) & (days != days[visit])])
        stranger = curves[rng.choice(np.flatnonzero(marks != marks[visit]))]
        change = np.nan_to_num(stranger - curves[visit]) * rng.uniform(0, 1 - _LEAST_KEPT)
        own.append(np.where(np.isnan(other_days), curves[visit] + change, other_days))
    return np.array(own, np.float32)
