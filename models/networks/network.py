"""What the three networks have in common: a feature vector, and a softmax over the marks."""

from typing import Any

import numpy as np

from rigd.models.learning.descent import Tensor, Tensors
from rigd.models.learning.framework import keras, tf


class Network(keras.Model):  # type: ignore[misc]
    """`features` and `logits` take batches; `call`, which is exported, takes one sample."""

    def __init__(self, marks: int, feature: int, rng: np.random.Generator) -> None:
        super().__init__()
        self._rng = rng
        self.temperature = 1.0
        self.classifier = self.dense("classifier", feature, marks, None)

    def features(self, batch: Tensors, training: bool = False) -> Tensor:
        raise NotImplementedError

    def logits(self, batch: Tensors, training: bool = False) -> Tensor:
        return self.classifier(self.features(batch, training))

    def call(self, inputs: Tensors) -> Tensors:
        return self.outputs(self.features({name: one[None] for name, one in inputs.items()}))

    def outputs(self, feature: Tensor, trust: Tensor = 1.0) -> Tensors:
        """Of a batch of one. The belief flattens as `trust` falls to 0."""
        logits = self.classifier(feature) * (trust / self.temperature)
        return {"feature": feature[0], "belief": tf.nn.softmax(logits)[0]}

    def dense(self, name: str, inputs: int, units: int, activation: str | None) -> Any:
        # Keras would number a layer without a name, and two trainings would give different files.
        layer = keras.layers.Dense(units, activation, kernel_initializer=self.start(), name=name)
        layer.build((None, inputs))
        return layer

    def start(self) -> keras.initializers.Initializer:
        return keras.initializers.GlorotUniform(self.seed())

    def seed(self) -> int:
        return int(self._rng.integers(2**31 - 1))
