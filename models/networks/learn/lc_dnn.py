"""LC-DNN: a belief over the marks from the CSI of all transmitters and antennas."""

import numpy as np

from rigd.models.networks.description import TONES
from rigd.models.networks.learn.descent import Tensor, Tensors, over_marks, weight
from rigd.models.networks.learn.framework import keras, tf
from rigd.models.networks.learn.radio_map import BLENDS, RadioMap
from rigd.models.networks.learn.radio_survey import mean_of_present
from rigd.models.networks.radio_features import RadioFeatures

_WINDOW = 5
# No curve counts as nearer to a mark's than this share of the usual distance between marks.
_CLOSEST = 0.05
# Of the Student's t that judges the levels: one blocked transmitter must not decide alone.
_DEGREES_OF_FREEDOM = 10
# On a mark the curves decide, and the levels only keep a chance likeness far away from winning.
_MAP_SHARE = 0.3


class LocallyConnected(keras.layers.Layer):  # type: ignore[misc]
    """A convolution along the tones whose weights are not shared: each window has its own."""

    def __init__(self, transmitters: int, curves: int) -> None:
        super().__init__()
        slope = np.linspace(-1, 1, _WINDOW)
        mean_and_slope = np.stack([np.ones(_WINDOW), slope / slope.std()], axis=1) / _WINDOW
        shape = (transmitters, curves, TONES // _WINDOW, *mean_and_slope.shape)
        self._start = np.broadcast_to(mean_and_slope, shape).astype(np.float32)
        self.change = weight(self, np.zeros(shape))

    def call(self, curves: Tensor) -> Tensor:
        """(samples, transmitters, curves, tones) to (..., all windows' outputs, spliced)."""
        windows = tf.transpose(tf.reshape(curves, (curves.shape[0], -1, _WINDOW)), (1, 0, 2))
        kernels = tf.reshape(self._start + 0.1 * self.change, (-1, _WINDOW, 2))
        return tf.reshape(tf.transpose(windows @ kernels, (1, 0, 2)), (*curves.shape[:3], -1))


class LcDnn(keras.Model):  # type: ignore[misc]
    """Curves recognise a mark's own fading pattern; levels place the rig between the marks."""

    def __init__(self, marks: RadioFeatures, kinds: list[slice], radio_map: RadioMap) -> None:
        super().__init__()
        self._kinds = [(kind.start, kind.stop) for kind in kinds]
        self._blend = radio_map.blend
        self._map, self._deviation = radio_map.mean, radio_map.deviation
        self._centre = np.nan_to_num(mean_of_present(marks.curves))
        self._scale = np.ones_like(self._centre)
        for kind in kinds:
            squares = (marks.curves - self._centre)[:, :, kind] ** 2
            variance = np.nan_to_num(mean_of_present(squares.ravel()))
            self._scale[:, kind] = 1 / np.sqrt(2 * variance + 1e-3)
        self._stored = np.nan_to_num((marks.curves - self._centre) * self._scale)
        has_curve = np.isfinite(marks.curves[..., 0])
        self._surveyed = has_curve.any(2).T.astype(np.float32)
        self._usual_curves = np.asarray(has_curve.any(0), np.float32)
        echoes_db = (marks.levels_dbm - marks.levels_dbm[..., :1]).reshape(-1, len(self._blend))
        self._echo_range = np.nanmin(echoes_db, axis=0), np.nanmax(echoes_db, axis=0)

        self.local = LocallyConnected(*self._centre.shape[:2])
        self.log_blend_weights = weight(self, [0.0] + [-1.0] * (BLENDS - 1))
        self.log_sharpness = weight(self, 0.5)
        self.gate = weight(self, [1.0, 1.0])

    def call(self, inputs: Tensors) -> Tensors:
        sample = {name: tensor[None] for name, tensor in inputs.items()}
        return over_marks(self._logits(sample, self._likeness(sample), self._map[None]))

    def trial_logits(self, trials: Tensors) -> Tensor:
        """As `call`, for a batch in which each trial has its own view of its own mark."""
        spliced, own = self._spliced(trials["curves"]), self._spliced(trials["own_curves"])
        squares = tf.reduce_sum((spliced - own) ** 2, axis=3)[..., None]
        distances = [
            tf.reduce_sum((squares * trials["has_curve"][..., None])[:, :, start:stop], axis=2)
            for start, stop in self._kinds
        ]
        own_likeness = self._judged(distances, trials["has_curve"], trials["own_surveyed"])
        likeness = tf.where(trials["own"] > 0, own_likeness, self._likeness(trials))
        return self._logits(trials, likeness, trials["map"])

    def _spliced(self, curves: Tensor) -> Tensor:
        return self.local((curves - self._centre) * self._scale)

    def _likeness(self, samples: Tensors) -> Tensor:
        """(samples, marks): a dense layer of squared distances to the marks' stored curves."""
        has_curve = tf.transpose(samples["has_curve"], (1, 0, 2))
        spliced = (
            tf.transpose(self._spliced(samples["curves"]), (1, 0, 2, 3)) * has_curve[..., None]
        )
        stored = tf.transpose(self.local(tf.constant(self._stored)), (1, 2, 3, 0))
        transmitters, marks = self._surveyed.shape
        distances = []
        for start, stop in self._kinds:
            ours = tf.reshape(spliced[:, :, start:stop], (*spliced.shape[:2], -1))
            theirs = stored[:, start:stop]
            squares = (
                tf.reduce_sum(ours**2, axis=2, keepdims=True)
                - 2 * (ours @ tf.reshape(theirs, (transmitters, -1, marks)))
                + has_curve[:, :, start:stop] @ tf.reduce_sum(theirs**2, axis=2)
            )
            distances.append(tf.transpose(tf.nn.relu(squares), (1, 0, 2)))
        return self._judged(distances, samples["has_curve"], self._surveyed)

    def _judged(self, distances: list[Tensor], has_curve: Tensor, surveyed: Tensor) -> Tensor:
        """Summed over kinds and transmitters: above 0 where curves are more alike than usual."""
        total = 0.0
        for squares, (start, stop) in zip(distances, self._kinds, strict=True):
            count = tf.reduce_sum(has_curve[:, :, start:stop], axis=2, keepdims=True)
            share = count / np.maximum(self._usual_curves[:, start:stop].sum(1, keepdims=True), 1)
            relative = squares / (tf.maximum(count, 1) * (TONES // _WINDOW))
            likeness = -tf.math.log(_CLOSEST + relative) * share * surveyed
            total += tf.reduce_sum(likeness, axis=1)
        return total

    def _logits(self, samples: Tensors, likeness: Tensor, level_map: Tensor) -> Tensor:
        # A packet of another kind than the survey's can have echoes that no mark has.
        received = samples["levels_dbm"][:, :, :1]
        levels = received + tf.clip_by_value(samples["levels_dbm"] - received, *self._echo_range)
        misfit = ((levels @ self._blend)[..., None] - level_map) / self._deviation
        tails = tf.math.log(1 + misfit**2 / _DEGREES_OF_FREEDOM) * (_DEGREES_OF_FREEDOM + 1) / 2
        weights = samples["heard"][:, :, None, None] * tf.exp(self.log_blend_weights)[:, None]
        nearby = -tf.reduce_sum(weights * (tails + np.log(self._deviation)), axis=(1, 2))
        between = tf.nn.log_softmax(nearby)
        on_mark = tf.nn.log_softmax(tf.exp(self.log_sharpness) * likeness + _MAP_SHARE * between)
        # The further the best mark stands out, the likelier it is that the rig is on a mark.
        lead = tf.reduce_max(likeness, 1, keepdims=True) - tf.reduce_mean(
            likeness, 1, keepdims=True
        )
        on_mark += self.gate[0] * lead - 4 * self.gate[1]
        return tf.maximum(between, on_mark) + tf.math.log(1 + tf.exp(-tf.abs(between - on_mark)))
