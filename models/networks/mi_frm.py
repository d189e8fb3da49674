"""MI-FRM: one belief from LC-DNN's and SC-AFN's feature vectors."""

import numpy as np

from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import Tensor, Tensors
from rigd.models.learning.framework import tf
from rigd.models.networks.network import Network
from rigd.models.networks.recipe import Recipe
from rigd.models.networks.record import Separation


class MiFrm(Network):
    """Both vectors, concatenated; a dense layer with a sigmoid: the fingerprint; a softmax."""

    def __init__(self, recipe: Recipe, marks: int, rng: np.random.Generator) -> None:
        super().__init__(marks, recipe.mi_frm.fingerprint, rng)
        joined = recipe.lc_dnn.feature + recipe.sc_afn.feature
        self.fusion = self.dense("fusion", joined, recipe.mi_frm.fingerprint, "sigmoid")
        self._margin = recipe.mi_frm.margin

    def features(self, batch: Tensors, training: bool = False) -> Tensor:
        return self.fusion(tf.concat([batch["radio"], batch["pictures"]], axis=1))

    def triplet_loss(self, triplets: Tensors) -> Tensor:
        """For (triplets, 3, both vectors): an anchor, one of its mark, and one of another."""
        return tf.reduce_mean(tf.nn.relu(self._margin - self._gaps(triplets["joined"])))

    def separation(self, joined: Floats) -> Separation:
        """How far training by `triplet_loss` has got, on these triplets."""
        gaps = self._gaps(tf.constant(joined)).numpy()
        return Separation(
            index=np.mean(gaps >= self._margin),
            ordered=np.mean(gaps > 0),
            triplet_loss=np.maximum(self._margin - gaps, 0).mean(),
        )

    def _gaps(self, joined: Tensor) -> Tensor:
        """How much further each negative is than its positive, in squared Euclidean distance."""
        anchor, positive, negative = tf.unstack(self.fusion(joined), axis=1)
        return tf.reduce_sum((anchor - negative) ** 2 - (anchor - positive) ** 2, axis=1)
