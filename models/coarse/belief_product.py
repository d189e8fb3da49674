"""MI-FRM: one belief from LC-DNN's and SC-AFN's features."""

import numpy as np

from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import Tensor, Tensors, over_marks, weight
from rigd.models.learning.floor import Floor
from rigd.models.learning.framework import keras, tf

# Radio, then pictures. Between marks the pictures' belief is far wider than its error, as it
# spreads over the marks around; at equal scales the radio would pull the position about in it.
_SENSOR_SCALES = np.array([[0.075], [0.25]], np.float32)


class BeliefProduct(keras.Model):  # type: ignore[misc]
    """A dense layer with a sigmoid gives the fused fingerprint; a softmax classifies that.

    Each has one unit for each mark, with weights that are tied by the marks' places.
    """

    def __init__(self, floor: Floor) -> None:
        super().__init__()
        self._neighbours = floor.neighbours(0.8).T
        # By sensor: the weight of a unit's own mark, and that of its neighbours.
        self.index_weights = weight(self, [[1.0, 0.0], [1.0, 0.0]])
        self.index_bias = weight(self, 0.0)
        self.classifier_weights = weight(self, [4.0, 0.0])

    def call(self, inputs: Tensors) -> Tensors:
        joined = tf.concat([inputs["radio"], inputs["pictures"]], axis=0)
        return over_marks(self.classify(self.fingerprint(joined[None])))

    def fingerprint(self, joined: Tensor) -> Tensor:
        """(samples, marks) from the two features, concatenated."""
        weights = self.index_weights * _SENSOR_SCALES
        return tf.sigmoid(self.tied_dense(joined, weights) + self.index_bias)

    def tied_dense(self, joined: Tensor, weights: Tensor) -> Tensor:
        """A dense layer from both features to the marks, with (sensors, 2) free weights."""
        radio, pictures = tf.split(joined, 2, axis=1)
        own = weights[0, 0] * radio + weights[1, 0] * pictures
        return own + (weights[0, 1] * radio + weights[1, 1] * pictures) @ self._neighbours

    def classify(self, fingerprint: Tensor) -> Tensor:
        """Logits over the marks."""
        evidence = tf.math.log(fingerprint + 1e-12)
        own, around = tf.unstack(self.classifier_weights)
        return own * evidence + around * (evidence @ self._neighbours)

    def as_if_left_out(self, features: Floats, left_out: Floats) -> Floats:
        """Features in which the marks left out are what their neighbours are, and not a hole."""
        return np.where(left_out > 0, features @ self._neighbours, features)
