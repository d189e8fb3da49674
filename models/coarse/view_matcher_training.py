"""Fit the view matcher to a survey."""

import numpy as np

from rigd.models.coarse.settings import VIEW_MATCHER
from rigd.models.coarse.view_matcher import ViewMatcher
from rigd.models.fingerprinting.description import ESTIMATORS, file_of
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.data import TrainingData
from rigd.models.learning.descent import (
    Tensor,
    Tensors,
    as_feature,
    cross_entropy,
    descend,
    settling,
    without,
)
from rigd.models.learning.framework import tf
from rigd.models.learning.gallery import Gallery
from rigd.models.learning.strips import LENGTH
from rigd.models.learning.trials import Answers, Trained

_AT_ONCE = 16  # readings; each is compared with every stored strip


def train_view_matcher(data: TrainingData) -> Trained:
    """Store the strips of each mark's keyframes, then weigh their matches by cross-entropy."""
    gallery, trials = data.strips, data.trials
    stored = _stored_strips(gallery, trials.readings, data.floor.marks)
    model = ViewMatcher(gallery.encode, stored, np.asarray(stored.any((1, 2))), data.floor)
    batches = np.array_split(gallery.encoded[: trials.readings], -(-trials.readings // _AT_ONCE))
    matches = np.concatenate([model.matches(tf.cast(batch, tf.float32)) for batch in batches])
    details = gallery.details[: trials.readings]
    sums = np.einsum("rc,rcm->rm", details, matches.reshape(*details.shape, -1))
    table = {
        "added": model.as_if_left_out(sums[trials.reading], trials.left_out),
        "cameras": gallery.details[trials.reading].sum(1, keepdims=True),
        "labels": trials.labels,
        "left_out": trials.left_out,
    }
    answered = np.asarray(gallery.shown[trials.reading].any(1))

    def logits(batch: Tensors) -> Tensor:
        return without(model.logits(batch["added"], batch["cameras"]), batch["left_out"])

    descend(
        lambda batch: cross_entropy(logits(batch), batch),
        model.trainable_weights,
        table,
        np.flatnonzero(answered),
        settling(VIEW_MATCHER.rate, VIEW_MATCHER.steps),
        data.rng("view matcher"),
    )
    tflite = gallery.encode.frozen.export(
        file_of(ESTIMATORS.pictures), model, data.picture_samples()
    )
    return Trained(tflite, Answers(as_feature(logits(table)).numpy(), answered))


def _stored_strips(gallery: Gallery, first: int, marks: int) -> Floats:
    """(marks, strips, LENGTH). A mark with fewer strips repeats them, which changes no maximum."""
    encoded, shown, mark_of = gallery.encoded[first:], gallery.shown[first:], gallery.mark[first:]
    by_mark = [encoded[shown & (mark_of == m)[:, None]].reshape(-1, LENGTH) for m in range(marks)]
    most = max(len(strips) for strips in by_mark)
    return np.array([np.resize(strips, (most, LENGTH)) for strips in by_mark], np.float32)
