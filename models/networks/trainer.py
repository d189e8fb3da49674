"""The paper's course: LC-DNN and SC-AFN, each alone; the measure index; the classifier."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rigd.models.errors import ModelError
from rigd.models.fingerprinting.description import NETWORKS
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import Adam, Arrays, cross_entropy, settling
from rigd.models.learning.floor import Floor
from rigd.models.learning.framework import tf
from rigd.models.networks.mi_frm import MiFrm
from rigd.models.networks.network import Network
from rigd.models.networks.places import Indices, Places, PlaceSampler, RowsByMark
from rigd.models.networks.recipe import Recipe
from rigd.models.networks.record import MeasureIndex
from rigd.models.networks.settings import SAMPLES
from rigd.models.observation import Progress

MEASURE_INDEX = "measure-index"


class Samples(Protocol):
    """One sensor's samples."""

    surveyed: NDArray[np.bool_]  # by mark

    def draw(self, places: Places, rng: np.random.Generator) -> dict[str, Floats]:
        """One for each place."""


@dataclass(frozen=True)
class Paired:
    """Both networks' feature vectors for the same samples."""

    features: Mapping[str, Floats]
    mark: Indices

    @property
    def joined(self) -> Floats:
        return np.concatenate([self.features["radio"], self.features["pictures"]], axis=1)


class Trainer:
    """Its graphs are compiled once, and each `train_` method starts from the first weights."""

    def __init__(
        self,
        networks: Mapping[str, Network],
        floor: Floor,
        recipe: Recipe,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        self.networks = networks
        self.losses: dict[str, list[float]] = {}
        # The share of the recipe's epochs that is run.
        self.effort = 1.0
        self._floor, self._recipe, self._rng, self._progress = floor, recipe, rng, progress
        self._first = {method: network.get_weights() for method, network in networks.items()}
        self._adams = {
            method: _classifying(network, recipe) for method, network in networks.items()
        }
        if isinstance(fusion := networks.get(NETWORKS.fused), MiFrm):
            self._adams[MEASURE_INDEX] = Adam(fusion.triplet_loss, fusion.fusion.weights)
        descent = recipe.descent
        self._steps = -(
            -max(descent.samples_per_mark * floor.marks, SAMPLES.min_epoch) // descent.batch
        )

    def train_stream(self, method: str, samples: Samples, epochs: int) -> None:
        """LC-DNN or SC-AFN, by cross-entropy through all its layers."""
        self.networks[method].set_weights(self._first[method])
        sampler = PlaceSampler(self._floor, samples.surveyed, self._recipe)

        def draw(count: int) -> Arrays:
            places = sampler.draw(count, self._rng)
            return samples.draw(places, self._rng) | {"labels": sampler.labels(places)}

        self._descend(method, epochs, draw)

    def train_fusion(
        self, radio: Samples, pictures: Samples, unseen: Paired
    ) -> MeasureIndex | None:
        """MI-FRM, on the other two networks as they now are. The index is measured on `unseen`."""
        fusion, recipe, rng = self.networks[NETWORKS.fused], self._recipe.mi_frm, self._rng
        assert isinstance(fusion, MiFrm)
        fusion.set_weights(self._first[NETWORKS.fused])
        sampler, places, pool = self._pool(radio, pictures)
        joined = pool.joined
        rows = RowsByMark(pool.mark, np.ones(len(joined), np.bool_), self._floor.marks)
        marks = np.flatnonzero(rows.surveyed)

        def triplets(anchors: Floats, mark: Indices) -> Floats:
            steps = rng.integers(1, max(len(marks), 2), len(mark))
            other = marks[(np.searchsorted(marks, mark) + steps) % len(marks)]
            positives, negatives = joined[rows.pick(mark, rng)], joined[rows.pick(other, rng)]
            return np.stack([anchors, positives, negatives], axis=1)

        def draw_triplets(count: int) -> Arrays:
            at = rows.any((count,), rng)
            return {"joined": triplets(joined[at], pool.mark[at])}

        def draw(count: int) -> Arrays:
            at = rows.any((count,), rng)
            features = {name: one[at] for name, one in pool.features.items()}
            return features | {"labels": sampler.labels(places[at])}

        anchors = np.resize(np.flatnonzero(rows.surveyed[unseen.mark]), SAMPLES.chunk)
        probe = triplets(unseen.joined[anchors], unseen.mark[anchors]) if len(unseen.mark) else None
        before = None if probe is None else fusion.separation(probe)
        if recipe.measure_index:
            self._descend(MEASURE_INDEX, recipe.triplet_epochs, draw_triplets)
        self._descend(NETWORKS.fused, recipe.epochs, draw)
        if probe is None or before is None:
            return None
        return MeasureIndex(before=before, after=fusion.separation(probe))

    def features(self, method: str, count: int, batch_of: Callable[[Indices], Arrays]) -> Floats:
        """The feature vectors of `count` samples, which `batch_of` gives a few at a time."""
        batches = np.array_split(np.arange(count), -(-count // SAMPLES.features_at_once))
        tensors = (tf.nest.map_structure(tf.constant, batch_of(at)) for at in batches)
        return np.concatenate([self.networks[method].features(batch) for batch in tensors])

    def _pool(self, radio: Samples, pictures: Samples) -> tuple[PlaceSampler, Places, Paired]:
        """Samples of both sensors at the same places."""
        both = radio.surveyed & pictures.surveyed
        surveyed = both if both.sum() >= 2 else radio.surveyed | pictures.surveyed
        sampler, size = (
            PlaceSampler(self._floor, surveyed, self._recipe),
            self._recipe.descent.batch,
        )
        count = self._steps * size * SAMPLES.pool_epochs
        places = sampler.draw(max(round(count * self.effort), size), self._rng)

        def features(method: str, samples: Samples) -> Floats:
            return self.features(
                method, len(places), lambda at: samples.draw(places[at], self._rng)
            )

        paired = {
            "radio": features(NETWORKS.radio, radio),
            "pictures": features(NETWORKS.pictures, pictures),
        }
        return sampler, places, Paired(paired, places.mark)

    def _descend(self, stage: str, epochs: int, draw: Callable[[int], Arrays]) -> None:
        descent, adam = self._recipe.descent, self._adams[stage]
        epochs = max(round(epochs * self.effort), 1)
        total = epochs * self._steps
        rates = settling(descent.rate, total) if descent.decay else np.full(total, descent.rate)
        chunks = -(-self._steps * descent.batch // SAMPLES.chunk)
        adam.restart()
        self.losses[stage] = []
        label = f"{'training' if self.effort == 1 else 'rehearsing'} {stage}"
        for of_epoch in self._progress(np.split(rates, epochs), label):
            losses = []
            for some in np.array_split(of_epoch, chunks):
                batches = np.arange(len(some) * descent.batch).reshape(len(some), -1)
                losses.append(adam.run(draw(batches.size), batches, some))
            if not np.isfinite(losses).all():
                raise ModelError(f"{stage}: its loss is not a number; lower the recipe's rate")
            self.losses[stage].append(round(float(np.mean(losses)), 5))


def _classifying(network: Network, recipe: Recipe) -> Adam:
    """Once the measure index has shaped the fingerprint, cross-entropy leaves it alone."""
    frozen = isinstance(network, MiFrm) and recipe.mi_frm.measure_index
    return Adam(
        lambda batch: cross_entropy(network.logits(batch, training=True), batch),
        (network.classifier if frozen else network).trainable_weights,
    )
