"""SC-AFN: a belief over the marks from the cameras' pictures, in any order."""

from collections.abc import Callable

import numpy as np

from rigd.models.learning.descent import Tensor, Tensors
from rigd.models.learning.framework import keras, tf
from rigd.models.networks.network import Network
from rigd.models.networks.recipe import ScAfnRecipe
from rigd.models.networks.settings import SCALES


def downscaled(images: Tensor) -> list[Tensor]:
    """What a CNN from scratch starts from: the pixels, centred."""
    return [tf.nn.avg_pool2d(images, SCALES.downscale, SCALES.downscale, "VALID") - 1]


class ScAfn(Network):
    """One shared CNN gives each picture a vector; they are added; a dense layer; a softmax.

    The CNN's fixed first part, the pretrained layers or mere downscaling, ends in `encode`.
    Batches hold what that gives, so that it need not run again in every epoch.
    """

    def __init__(
        self,
        recipe: ScAfnRecipe,
        encode: Callable[[Tensors], Tensor],
        encoded_shape: tuple[int, ...],
        marks: int,
        rng: np.random.Generator,
    ) -> None:
        """`encoded_shape` is (cameras, rows, columns, channels)."""
        super().__init__(marks, recipe.feature, rng)
        self._encode, self._recipe = encode, recipe
        cameras, *shape = encoded_shape
        self.convolutions = []
        for number, channels in enumerate(recipe.channels):
            layer = keras.layers.Conv2D(
                channels,
                3 if recipe.cnn == "scratch" else 1,
                padding="same",
                activation="relu",
                kernel_initializer=self.start(),
                name=f"convolution_{number}",
            )
            layer.build((None, *shape))
            self.convolutions.append(layer)
            shape = [*shape[:2], channels]
        self.dropout = keras.layers.Dropout(recipe.dropout, seed=self.seed(), name="dropout")
        length = self._vectors(tf.zeros(encoded_shape), training=False).shape[1]
        length *= 1 if recipe.combine == "add" else cameras
        self.hidden = self.dense("dense", length, recipe.feature, "elu")

    def features(self, batch: Tensors, training: bool = False) -> Tensor:
        samples, cameras, *shape = batch["encoded"].shape
        vectors = self._vectors(tf.reshape(batch["encoded"], (-1, *shape)), training)
        weights = batch["details"]
        if not self._recipe.weigh_by_detail:
            weights = tf.cast(weights > 0, tf.float32)
        vectors = tf.reshape(vectors, (samples, cameras, -1)) * weights[:, :, None]
        if self._recipe.combine == "add":
            return self.hidden(tf.reduce_sum(vectors, axis=1))
        return self.hidden(tf.reshape(vectors, (samples, -1)))

    def call(self, inputs: Tensors) -> Tensors:
        return self.head({"encoded": self._encode(inputs), "details": inputs["details"]})

    def head(self, inputs: Tensors) -> Tensors:
        """As `call`, from pictures that are encoded already. Blank ones leave the belief flat."""
        feature = self.features({name: one[None] for name, one in inputs.items()})
        return self.outputs(feature, tf.minimum(tf.reduce_sum(inputs["details"]), 1.0))

    def _vectors(self, x: Tensor, training: bool) -> Tensor:
        """The shared CNN: convolution, ReLU, max pooling, dropout, flatten."""
        for layer in self.convolutions:
            x = layer(x)
            if self._recipe.cnn == "scratch":
                x = tf.nn.max_pool2d(x, 2, 2, "VALID")
        if self._recipe.cnn == "pretrained":
            # Over the whole picture, so that turning the rig changes little.
            x = tf.nn.max_pool2d(x, x.shape[1:3], 1, "VALID")
        return tf.reshape(self.dropout(x, training=training), (x.shape[0], -1))
