"""Gradient descent, and the softmax over the marks that all three networks end in."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rigd.models.learning.framework import keras, tf

Tensor: TypeAlias = Any
Tensors = Mapping[str, Tensor]

BATCH = 96
# A feature calls no mark less likely than this, so one sensor can't rule a mark out.
_MIN_LOG_BELIEF = -20.0
_NEVER = -1e4


def weight(layer: keras.layers.Layer, start: Any) -> Tensor:
    """A trainable weight of `layer` that begins at `start`."""
    start = np.asarray(start, np.float32)
    return layer.add_weight(shape=start.shape, initializer=lambda shape, dtype: start)


def over_marks(logits: Tensor) -> Tensors:
    """A network's outputs for one sample."""
    return {"feature": as_feature(logits)[0], "belief": tf.nn.softmax(logits)[0]}


def as_feature(logits: Tensor) -> Tensor:
    """The logarithm of the belief, with a floor."""
    return tf.maximum(tf.nn.log_softmax(logits), _MIN_LOG_BELIEF)


def without(logits: Tensor, left_out: Tensor) -> Tensor:
    """Logits that give the marks left out no belief."""
    return logits + _NEVER * left_out


def cross_entropy(logits: Tensor, batch: Tensors) -> Tensor:
    """The mean loss of a batch of trials. One whose labels sum to less than 1 counts less."""
    return -tf.reduce_mean(tf.reduce_sum(batch["labels"] * tf.nn.log_softmax(logits), axis=1))


def descend(
    loss: Callable[[Tensors], Tensor],
    weights: Sequence[Tensor],
    data: Mapping[str, NDArray[Any]],
    rows: NDArray[np.intp],
    steps: int,
    optimizer: keras.optimizers.Optimizer,
    rng: np.random.Generator,
) -> None:
    """Lower `loss` on random batches of the given rows of `data`."""
    if not len(rows):
        return
    optimizer.build(weights)

    def run(tables: Tensors, batches: Tensor) -> None:
        def step(at: Tensor) -> list[Tensor]:
            batch = {name: tf.gather(table, batches[at]) for name, table in tables.items()}
            with tf.GradientTape() as tape:
                value = loss(batch)
            optimizer.apply(tape.gradient(value, weights), weights)
            return [at + 1]

        tf.while_loop(lambda at: at < steps, step, [0], parallel_iterations=1)

    tf.function(run, autograph=False)(dict(data), rng.choice(rows, (steps, BATCH)))


def settling_adam(rate: float, steps: int) -> keras.optimizers.Optimizer:
    """Adam with a rate that falls to nothing, so that the last batches leave no noise."""
    return keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(rate, steps))
