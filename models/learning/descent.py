"""Gradient descent, and the softmax over the marks that every method ends in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rigd.models.learning.framework import keras, tf

Tensor: TypeAlias = Any
Tensors = Mapping[str, Tensor]
Arrays = Mapping[str, NDArray[Any]]

BATCH = 96
# A feature calls no mark less likely than this, so one sensor can't rule a mark out.
MIN_LOG_BELIEF = -20.0
_NEVER = -1e4
_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8


def weight(layer: keras.layers.Layer, start: Any) -> Tensor:
    """A trainable weight of `layer` that begins at `start`."""
    start = np.asarray(start, np.float32)
    return layer.add_weight(shape=start.shape, initializer=lambda shape, dtype: start)


def over_marks(logits: Tensor) -> Tensors:
    """An estimator's outputs for one sample."""
    return {"feature": as_feature(logits)[0], "belief": tf.nn.softmax(logits)[0]}


def as_feature(logits: Tensor) -> Tensor:
    """The logarithm of the belief, with a floor."""
    return tf.maximum(tf.nn.log_softmax(logits), MIN_LOG_BELIEF)


def without(logits: Tensor, left_out: Tensor) -> Tensor:
    """Logits that give the marks left out no belief."""
    return logits + _NEVER * left_out


def cross_entropy(logits: Tensor, batch: Tensors) -> Tensor:
    """The mean loss of a batch. A sample whose labels sum to less than 1 counts less."""
    return -tf.reduce_mean(tf.reduce_sum(batch["labels"] * tf.nn.log_softmax(logits), axis=1))


class Adam:
    """Lowers one loss. It is compiled once, and may then be started afresh.

    TensorFlow's fused update is used, as Keras's takes longer than these small networks do.
    """

    def __init__(self, loss: Callable[[Tensors], Tensor], weights: Sequence[Tensor]) -> None:
        self._loss, self._weights = loss, [one.value for one in weights]
        self._moments = [[tf.Variable(tf.zeros_like(one)) for _ in "mv"] for one in self._weights]
        self._steps = 0
        self._compiled: Any = None

    def restart(self) -> None:
        self._steps = 0
        for moments in self._moments:
            for moment in moments:
                moment.assign(tf.zeros_like(moment))

    def run(self, data: Arrays, batches: NDArray[np.intp], rates: Iterable[float]) -> float:
        """One step for each row of `batches`, which index `data`. Returns their mean loss."""
        if self._compiled is None:
            specs = {n: tf.TensorSpec((None, *one.shape[1:]), one.dtype) for n, one in data.items()}
            rows = tf.TensorSpec((None, batches.shape[1]), tf.int64)
            signature = specs, rows, tf.TensorSpec((None, 3))
            self._compiled = tf.function(self._run, signature, autograph=False)
        steps = self._steps + 1 + np.arange(len(batches))
        self._steps += len(batches)
        schedule = np.stack([_BETA_1**steps, _BETA_2**steps, list(rates)], axis=1)
        return float(self._compiled(dict(data), batches, schedule.astype(np.float32))) / len(
            batches
        )

    def _run(self, data: Tensors, batches: Tensor, schedule: Tensor) -> Tensor:
        def step(at: Tensor, total: Tensor) -> list[Tensor]:
            batch = {name: tf.gather(table, batches[at]) for name, table in data.items()}
            with tf.GradientTape() as tape:
                loss = self._loss(batch)
            power_1, power_2, rate = tf.unstack(schedule[at])
            gradients = tape.gradient(loss, self._weights)
            for one, (m, v), gradient in zip(self._weights, self._moments, gradients, strict=True):
                tf.raw_ops.ResourceApplyAdam(
                    var=one.handle,
                    m=m.handle,
                    v=v.handle,
                    beta1_power=power_1,
                    beta2_power=power_2,
                    lr=rate,
                    beta1=_BETA_1,
                    beta2=_BETA_2,
                    epsilon=_EPSILON,
                    grad=tf.convert_to_tensor(gradient),
                )
            return [at + 1, total + loss]

        steps = tf.shape(batches)[0]
        return tf.while_loop(lambda at, _: at < steps, step, [0, 0.0], parallel_iterations=1)[1]


def settling(rate: float, steps: int) -> NDArray[np.float64]:
    """Rates that fall to nothing, so that the last batches leave no noise."""
    return np.asarray(rate * np.cos(np.pi / 2 * np.arange(steps) / steps) ** 2)


def descend(
    loss: Callable[[Tensors], Tensor],
    weights: Sequence[Tensor],
    data: Arrays,
    rows: NDArray[np.intp],
    rates: NDArray[np.float64],
    rng: np.random.Generator,
) -> None:
    """Lower `loss` on random batches of the given rows of `data`, one for each rate."""
    if len(rows):
        Adam(loss, weights).run(data, rng.choice(rows, (len(rates), BATCH)), rates)
