"""The CSI matcher: a belief over the marks from their stored curves, and from the radio map."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rigd.models.coarse.radio_map import RadioMap
from rigd.models.coarse.settings import CSI_MATCHER, RADIO_MAP
from rigd.models.fingerprinting.description import TONES
from rigd.models.fingerprinting.lite import Floats
from rigd.models.fingerprinting.radio_features import Kind, RadioFeatures
from rigd.models.learning.descent import Tensor, Tensors, over_marks, weight
from rigd.models.learning.framework import keras, tf
from rigd.models.learning.radio_survey import in_phase, mean_of_present


@dataclass(frozen=True)
class Guesses:
    """Log beliefs for a rig between the marks and for one on a mark, and the latter's log odds."""

    between: Tensor
    on_mark: Tensor
    odds: Tensor

    def mixed(self, prior_odds: float) -> Tensor:
        """The logits of both beliefs, mixed by the odds."""
        gap = self.on_mark + self.odds + prior_odds - self.between
        return self.between + tf.nn.relu(gap) + tf.math.log(1 + tf.exp(-tf.abs(gap)))


class CsiMatcher(keras.Model):  # type: ignore[misc]
    """Curves recognise a mark's own fading pattern; levels place the rig between the marks."""

    def __init__(self, marks: RadioFeatures, kinds: Sequence[Kind], radio_map: RadioMap) -> None:
        super().__init__()
        # That a rig stands where a stored pattern holds. Training sets it.
        self.prior_odds = 0.0
        self._kinds = tuple(kinds)
        self._blend = radio_map.blend
        self._map, self._deviation = radio_map.mean, radio_map.deviation
        self._centre, self._scale = _standardisation(marks.curves, kinds)
        self._stored = np.where(np.isnan(marks.curves), self._centre, marks.curves)
        has_curve = np.isfinite(marks.curves[..., 0])
        self._surveyed = np.asarray(has_curve.any(2), np.float32)
        self._usual_curves = np.asarray(has_curve.any(0), np.float32)
        echoes_db = (marks.levels_dbm - marks.levels_dbm[..., :1]).reshape(-1, len(self._blend))
        self._echo_range = np.nanmin(echoes_db, axis=0), np.nanmax(echoes_db, axis=0)

        self.log_blend_weights = weight(self, [0.0] + [-1.0] * (RADIO_MAP.blends - 1))
        self.log_sharpness = weight(self, 1.0)
        self.gate = weight(self, [1.5, 0.0, 1.0])

    def call(self, inputs: Tensors) -> Tensors:
        sample = {name: tensor[None] for name, tensor in inputs.items()}
        likeness = self._likeness(sample, self._stored, self._surveyed)
        guesses = self.guesses(sample | {"likeness": likeness, "map": self._map[None]})
        return over_marks(guesses.mixed(self.prior_odds))

    def trial_likeness(self, trials: Tensors) -> Tensor:
        """For a batch in which each trial has its own mark's curves."""
        own = tf.linalg.diag_part(
            self._likeness(trials, trials["own_curves"], trials["own_surveyed"])
        )
        others = self._likeness(trials, self._stored, self._surveyed)
        return tf.where(trials["own"], own[:, None], others)

    def _likeness(self, samples: Tensors, stored: Tensor, surveyed: Tensor) -> Tensor:
        """From the distances to stored curves: above 0 where they are less than usual."""
        has_curve = tf.transpose(samples["has_curve"], (1, 0, 2))
        ours = self._smoothed(samples["curves"]) * has_curve[..., None]
        theirs = self._smoothed(tf.convert_to_tensor(stored))
        total = 0.0
        for kind in self._kinds:
            has = has_curve[:, :, kind.rows]
            squares = _squared_distances(ours[:, :, kind.rows], has, theirs[:, :, kind.rows], kind)
            count = tf.reduce_sum(has, axis=2, keepdims=True)
            relative = squares / (tf.maximum(count, 1) * (TONES // CSI_MATCHER.window))
            apart = (CSI_MATCHER.closest + relative) / (CSI_MATCHER.closest + 1)
            usual_count = np.maximum(self._usual_curves[:, kind.rows].sum(1), 1)[:, None, None]
            total -= kind.weight * count / usual_count * tf.math.log(apart)
        return tf.reduce_sum(total * tf.transpose(surveyed)[:, None], axis=0)

    def _smoothed(self, curves: Tensor) -> Tensor:
        """(transmitters, samples, curves, the mean and slope of each window of tones)"""
        slope = np.linspace(-1, 1, CSI_MATCHER.window)
        kernel = np.stack([np.ones_like(slope), slope / slope.std()], axis=1) / len(slope)
        windows = tf.reshape((curves - self._centre) * self._scale, (-1, len(slope)))
        smooth = tf.reshape(windows @ kernel.astype(np.float32), (*curves.shape[:3], -1))
        return tf.transpose(smooth, (1, 0, 2, 3))

    def guesses(self, samples: Tensors) -> Guesses:
        """For samples that come with their `likeness` to each mark and their `map`."""
        likeness, level_map = samples["likeness"], samples["map"]
        # A packet of another kind than the survey's can have echoes that no mark has.
        received = samples["levels_dbm"][:, :, :1]
        levels = received + tf.clip_by_value(samples["levels_dbm"] - received, *self._echo_range)
        misfit = ((levels @ self._blend)[..., None] - level_map) / self._deviation
        tails = (
            tf.math.log(1 + misfit**2 / CSI_MATCHER.degrees_of_freedom)
            * (CSI_MATCHER.degrees_of_freedom + 1)
            / 2
        )
        weights = samples["heard"][:, :, None, None] * tf.exp(self.log_blend_weights)[:, None]
        nearby = -tf.reduce_sum(weights * (tails + np.log(self._deviation)), axis=(1, 2))
        between = tf.nn.log_softmax(nearby)
        on_mark = tf.exp(self.log_sharpness) * (
            likeness + CSI_MATCHER.map_share * tf.stop_gradient(between)
        )
        # The further the best mark stands out, the likelier it is that the rig is on a mark.
        best, second = tf.unstack(tf.math.top_k(likeness, 2).values, axis=1)
        lead = best - tf.reduce_mean(likeness, axis=1)
        odds = self.gate[0] * lead + self.gate[1] * (best - second) - 4 * self.gate[2]
        return Guesses(between, tf.nn.log_softmax(on_mark), odds[:, None])


def _standardisation(curves: Floats, kinds: Sequence[Kind]) -> tuple[Floats, Floats]:
    """A centre and a scale by which two marks' curves of each kind are about 1 apart."""
    curves = in_phase(curves, kinds)
    centre = np.nan_to_num(mean_of_present(curves))
    scale = np.ones_like(centre)
    for kind in kinds:
        variance = mean_of_present(((curves - centre)[:, :, kind.rows] ** 2).ravel())
        scale[:, kind.rows] = 1 / np.sqrt(2 * np.nan_to_num(variance) + 1e-3)
        if kind.any_phase:
            centre[:, kind.rows] = 0
    return centre, scale


def _squared_distances(ours: Tensor, has: Tensor, theirs: Tensor, kind: Kind) -> Tensor:
    """(transmitters, ours, theirs), over the curves that ours have, at the best phase if free."""

    def flat(curves: Tensor) -> Tensor:
        return tf.reshape(curves, (*curves.shape[:2], -1))

    def products(curves: Tensor) -> Tensor:
        return flat(curves) @ tf.transpose(flat(theirs), (0, 2, 1))

    alike = products(ours)
    if kind.any_phase:
        real, imaginary = tf.split(ours, 2, axis=2)
        alike = tf.sqrt(alike**2 + products(tf.concat([-imaginary, real], axis=2)) ** 2 + 1e-6)
    their_squares = has @ tf.transpose(tf.reduce_sum(theirs**2, axis=3), (0, 2, 1))
    return tf.nn.relu(tf.reduce_sum(flat(ours) ** 2, 2, keepdims=True) - 2 * alike + their_squares)
