"""Train MI-FRM on what the other two networks made of the trials."""

import numpy as np
from numpy.typing import NDArray

from rigd.models.coarse.belief_product import BeliefProduct
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import (
    Tensor,
    Tensors,
    as_feature,
    cross_entropy,
    descend,
    settling_adam,
    without,
)
from rigd.models.learning.export import export
from rigd.models.learning.floor import Floor
from rigd.models.learning.framework import keras, tf
from rigd.models.learning.trials import Trained, Trials

_TRIPLET_STEPS = 200
_MARGIN = 0.2
# In spacings: a positive is at most this far from its anchor, and a negative further than that.
_NEAR, _FAR = 1.2, 1.8
_CLASSIFIER_STEPS = 150
_CLASSIFIER_RATE = 0.05


def train_belief_product(
    radio: Trained, pictures: Trained, floor: Floor, trials: Trials, rng: np.random.Generator
) -> Trained:
    """First the measure index, by triplet loss; then the classifier, by cross-entropy."""
    model = BeliefProduct(floor)
    rows = np.flatnonzero(radio.answered & pictures.answered & trials.off_mark)
    _fit_measure_index(
        model, _joined(model, radio, pictures, trials), trials.mark, rows, floor, rng
    )
    return train_classifier(model, radio, pictures, trials, rng)


def train_classifier(
    model: BeliefProduct,
    radio: Trained,
    pictures: Trained,
    trials: Trials,
    rng: np.random.Generator,
) -> Trained:
    """Fit the softmax to the fingerprints as they now are, and export the whole network."""
    joined = _joined(model, radio, pictures, trials)
    answered = radio.answered & pictures.answered

    def logits(batch: Tensors) -> Tensor:
        return without(model.classify(batch["fingerprint"]), batch["left_out"])

    data = {
        "fingerprint": model.fingerprint(tf.constant(joined)),
        "labels": trials.labels,
        "left_out": trials.left_out,
    }
    adam = settling_adam(_CLASSIFIER_RATE, _CLASSIFIER_STEPS)
    descend(
        lambda batch: cross_entropy(logits(batch), batch),
        [model.classifier_weights],
        data,
        np.flatnonzero(answered),
        _CLASSIFIER_STEPS,
        adam,
        rng,
    )
    pairs = joined[-8:].reshape(8, 2, -1)
    samples = [{"radio": of_radio, "pictures": of_pictures} for of_radio, of_pictures in pairs]
    return Trained(export("mi-frm", model, samples), as_feature(logits(data)).numpy(), answered)


def _joined(model: BeliefProduct, radio: Trained, pictures: Trained, trials: Trials) -> Floats:
    features = [model.as_if_left_out(one.features, trials.left_out) for one in (radio, pictures)]
    return np.concatenate(features, axis=1)


def _fit_measure_index(
    model: BeliefProduct,
    joined: Floats,
    marks: NDArray[np.intp],
    rows: NDArray[np.intp],
    floor: Floor,
    rng: np.random.Generator,
) -> None:
    """Fingerprints of neighbouring marks are to be nearer than those of distant ones."""
    walks = tf.constant(floor.walks, tf.float32)

    def triplet_loss(batch: Tensors) -> Tensor:
        prints = model.fingerprint(batch["joined"])
        lengths = tf.reduce_sum(prints**2, axis=1)
        squares = lengths[:, None] + lengths - 2 * tf.matmul(prints, prints, transpose_b=True)
        apart = tf.gather(tf.gather(walks, batch["mark"]), batch["mark"], axis=1)
        anchors_and_positives = tf.where((apart > 0) & (apart <= _NEAR))
        anchors = anchors_and_positives[:, 0]
        positive = tf.gather_nd(squares, anchors_and_positives)[:, None]
        is_negative = tf.cast(tf.gather(apart, anchors) > _FAR, tf.float32)
        losses = tf.nn.relu(positive - tf.gather(squares, anchors) + _MARGIN) * is_negative
        return tf.reduce_sum(losses) / (tf.reduce_sum(is_negative) + 1)

    adam = keras.optimizers.Adam(0.001, beta_1=0.9, beta_2=0.999, epsilon=1e-8)
    weights = [model.index_weights, model.index_bias]
    descend(
        triplet_loss, weights, {"joined": joined, "mark": marks}, rows, _TRIPLET_STEPS, adam, rng
    )
