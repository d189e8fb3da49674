"""LC-DNN: a belief over the marks from the CSI amplitudes of all transmitters and antennas."""

from itertools import pairwise

import numpy as np

from rigd.models.fingerprinting.description import TONES
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import Tensor, Tensors, weight
from rigd.models.learning.framework import keras, tf
from rigd.models.learning.radio_survey import mean_of_present
from rigd.models.networks.network import Network
from rigd.models.networks.recipe import LcDnnRecipe
from rigd.models.networks.settings import SCALES


class LocallyConnected(keras.layers.Layer):  # type: ignore[misc]
    """A convolution whose kernels are not shared: each range of tones has its own."""

    def __init__(self, ranges: int, inputs: int, kernels: int, rng: np.random.Generator) -> None:
        super().__init__(name="locally_connected")
        self.kernels = weight(self, rng.normal(0, inputs**-0.5, (ranges, inputs, kernels)))
        self.bias = weight(self, np.zeros((ranges, 1, kernels)))

    def call(self, ranges: Tensor) -> Tensor:
        """(samples, ranges, inputs) to (samples, all kernels' outputs, spliced)."""
        outputs = tf.nn.relu(tf.transpose(ranges, (1, 0, 2)) @ self.kernels + self.bias)
        return tf.reshape(tf.transpose(outputs, (1, 0, 2)), (ranges.shape[0], -1))


class LcDnn(Network):
    """Locally connected kernels, spliced; dense layers; the feature vector; a softmax.

    A transmitter's amplitudes come as their shape, of unit power, and their level in dBm.
    """

    def __init__(
        self,
        recipe: LcDnnRecipe,
        amplitudes: Floats,
        levels_dbm: Floats,
        marks: int,
        rng: np.random.Generator,
    ) -> None:
        """The survey's `amplitudes` and `levels_dbm` set the inputs' centre and scale."""
        super().__init__(marks, recipe.feature, rng)
        transmitters, links = amplitudes.shape[1:3]
        self._window, self._levels = recipe.window, levels_dbm.shape[2]
        self._shape_centre, self._shape_scale = _centre_and_scale(amplitudes)
        self._level_centre, self._whitening = _centre_and_whitening(levels_dbm)
        ranges = transmitters * TONES // recipe.window
        inputs = links * recipe.window + self._levels + 1
        self.local = LocallyConnected(ranges, inputs, recipe.kernels, rng)
        self.dropout = keras.layers.Dropout(recipe.dropout, seed=self.seed(), name="dropout")
        widths = pairwise((ranges * recipe.kernels, *recipe.dense, recipe.feature))
        self.hidden = [self.dense(f"dense_{n}", *pair, "elu") for n, pair in enumerate(widths)]

    def features(self, batch: Tensors, training: bool = False) -> Tensor:
        levels_db = batch["levels_dbm"][:, :, : self._levels] - self._level_centre
        shapes = (batch["amplitudes"] - self._shape_centre) * self._shape_scale
        amplitudes = shapes + levels_db[:, :, :1, None] / SCALES.level_db
        samples, transmitters, links, _ = amplitudes.shape
        rows, windows = samples * transmitters, TONES // self._window
        by_range = tf.transpose(tf.reshape(amplitudes, (rows, links, windows, -1)), (0, 2, 1, 3))
        levels = levels_db @ self._whitening
        heard = tf.reshape(batch["heard"], (rows, 1, 1))
        whole_band = tf.concat([tf.reshape(levels, (rows, 1, -1)) * heard, 1 - heard], axis=2)
        ranges = tf.concat(
            [
                tf.reshape(by_range, (rows, windows, -1)) * heard,
                tf.tile(whole_band, (1, windows, 1)),
            ],
            axis=2,
        )
        x = self.local(tf.reshape(ranges, (samples, transmitters * windows, -1)))
        x = self.dropout(x, training=training)
        for layer in self.hidden:
            x = layer(x)
        return x


def _centre_and_scale(values: Floats) -> tuple[Floats, float]:
    """One scale for all, so that a link that holds only noise stays small."""
    centre = np.nan_to_num(mean_of_present(values))
    return centre, float(SCALES.shape / np.sqrt(np.nanmean((values - centre) ** 2) + 1e-3))


def _centre_and_whitening(levels_dbm: Floats) -> tuple[Floats, Floats]:
    """The levels rise and fall together, and their small differences say most."""
    centre = np.nan_to_num(mean_of_present(levels_dbm))
    rows = (levels_dbm - centre)[np.isfinite(levels_dbm[..., 0])]
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    return centre, (axes / np.sqrt(variances + SCALES.level_noise_db**2)).astype(np.float32)
