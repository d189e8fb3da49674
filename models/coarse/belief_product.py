"""The belief product: the CSI matcher's and the view matcher's beliefs, weighed and multiplied."""

import numpy as np

from rigd.models.coarse.settings import BELIEF_PRODUCT
from rigd.models.fingerprinting.description import ESTIMATORS, file_of
from rigd.models.learning.data import TrainingData
from rigd.models.learning.descent import (
    Tensor,
    Tensors,
    as_feature,
    cross_entropy,
    descend,
    over_marks,
    settling,
    weight,
    without,
)
from rigd.models.learning.export import export
from rigd.models.learning.floor import Floor
from rigd.models.learning.framework import keras, tf
from rigd.models.learning.trials import Answers, Trained


class BeliefProduct(keras.Model):  # type: ignore[misc]
    """Only the weights of a mark's own evidence and of its neighbours' are trained."""

    def __init__(self, floor: Floor) -> None:
        super().__init__()
        self.neighbours = floor.neighbours(0.8).T
        self.own_and_around = weight(self, [4.0, 0.0])

    def call(self, inputs: Tensors) -> Tensors:
        return over_marks(self.logits({name: one[None] for name, one in inputs.items()}))

    def logits(self, log_beliefs: Tensors) -> Tensor:
        product = (
            BELIEF_PRODUCT.radio_weight * log_beliefs["radio"]
            + BELIEF_PRODUCT.picture_weight * log_beliefs["pictures"]
        )
        # The sigmoid levels the likeliest marks, so that a position can lie among them.
        evidence = tf.math.log(tf.sigmoid(product) + 1e-12)
        own, around = tf.unstack(self.own_and_around)
        return own * evidence + around * (evidence @ self.neighbours)


def train_belief_product(data: TrainingData, radio: Answers, pictures: Answers) -> Trained:
    """By cross-entropy, on what the two matchers made of the trials."""
    model, trials = BeliefProduct(data.floor), data.trials
    # A mark that is left out is what its neighbours are, and not a hole.
    inputs = {
        name: np.where(trials.left_out > 0, one.log_beliefs @ model.neighbours, one.log_beliefs)
        for name, one in {"radio": radio, "pictures": pictures}.items()
    }
    table = inputs | {"labels": trials.labels, "left_out": trials.left_out}
    answered = radio.answered & pictures.answered

    def logits(batch: Tensors) -> Tensor:
        return without(model.logits(batch), batch["left_out"])

    descend(
        lambda batch: cross_entropy(logits(batch), batch),
        model.trainable_weights,
        table,
        np.flatnonzero(answered),
        settling(BELIEF_PRODUCT.rate, BELIEF_PRODUCT.steps),
        data.rng("belief product"),
    )
    samples = [{name: one[-at] for name, one in inputs.items()} for at in range(8)]
    tflite = export(file_of(ESTIMATORS.fused), model, samples)
    return Trained(tflite, Answers(as_feature(logits(table)).numpy(), answered))
