"""The view matcher: a belief over the marks from how well pictures match their stored views."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import Tensor, Tensors, over_marks, weight
from rigd.models.learning.floor import Floor
from rigd.models.learning.framework import keras, tf
from rigd.models.learning.mobilenet import STRIPS


class ViewMatcher(keras.Model):  # type: ignore[misc]
    """Each upright strip of a picture finds its best match among each mark's, in any order."""

    def __init__(
        self,
        describe: Callable[[Tensors], Tensor],
        stored: Floats,
        pictured: NDArray[np.bool_],
        floor: Floor,
    ) -> None:
        """`stored` is (marks, strips, length): what `describe` made of each mark's pictures."""
        super().__init__()
        self._describe = describe
        self._stored = np.ascontiguousarray(stored.reshape(-1, stored.shape[-1]).T)
        self._marks = floor.marks
        self._neighbours = floor.neighbours(0.8, pictured).T
        # A mark without pictures is taken to look like its neighbours.
        self._own = np.where(pictured, np.eye(floor.marks, dtype=np.float32), self._neighbours)
        self.log_sharpness = weight(self, 3.0)
        self.smoothing = weight(self, 0.2)
        self.camera_power = weight(self, 0.5)

    def call(self, inputs: Tensors) -> Tensors:
        strips = self._describe(inputs)
        added = tf.reduce_sum(self.matches(strips) * inputs["details"][:, None], axis=0)
        logits = self.logits(added[None], tf.reduce_sum(inputs["details"])[None, None])
        return {**over_marks(logits), "strips": strips}

    def matches(self, strips: Tensor) -> Tensor:
        """(images, marks): how well a picture's strips match the best of each mark's."""
        likeness = tf.reshape(strips, (-1, strips.shape[-1])) @ self._stored
        best = tf.reduce_max(tf.reshape(likeness, (likeness.shape[0], self._marks, -1)), axis=2)
        return tf.reduce_mean(tf.reshape(best, (-1, STRIPS, self._marks)), axis=1)

    def logits(self, added: Tensor, cameras: Tensor) -> Tensor:
        """Weights tied by the marks' places can't learn trials by heart."""
        # Blank pictures alone leave the belief flat.
        cameras = tf.maximum(cameras, 1.0)
        mean = added / cameras
        mixed = mean @ self._own + self.smoothing * (mean @ self._neighbours)
        return mixed * tf.exp(self.log_sharpness + self.camera_power * tf.math.log(cameras / 4))

    def as_if_left_out(self, added: Floats, left_out: Floats) -> Floats:
        """Sums in which the marks left out are no more than what their neighbours are."""
        return np.where(left_out > 0, added @ self._neighbours, added)
