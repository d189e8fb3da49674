"""Find each feature's likest landmark in the whole map, by looking under a few visual words."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rigd.models.arrays import Floats, Ints, Table, best_by, dot, unit
from rigd.models.pooling import sum_by
from rigd.models.vision.features.descriptors import unpack
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.settings import INDEXING

_CHUNK = 8192  # descriptors at a time; bounds the memory
_HIDDEN = 10.0  # a penalty that no similarity makes up for


@dataclass(frozen=True)
class Matches(Table):
    feature: Ints
    landmark: Ints
    similarity: Floats

    @classmethod
    def none(cls) -> "Matches":
        return cls(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0, np.float32))


def learn_words(descriptors: Floats) -> Floats:
    """Spherical k-means. With the root of the map's size as k, words and lists grow alike."""
    count = max(round(INDEXING.words_per_root * len(descriptors) ** 0.5), 1)
    sample = np.random.default_rng(0).permutation(len(descriptors))[
        : count * INDEXING.samples_per_word
    ]
    descriptors = descriptors[sample]
    words = descriptors[:count]
    for _ in range(INDEXING.rounds):
        sums = sum_by(nearest_word(descriptors, words), descriptors, count)
        words = unit(sums + 1e-3 * words).astype(np.float32)
    return words


def nearest_word(descriptors: Floats, words: Floats) -> Ints:
    starts = range(0, len(descriptors), _CHUNK)
    return np.concatenate([(descriptors[at : at + _CHUNK] @ words.T).argmax(1) for at in starts])


class Index:
    def __init__(self, landmarks: Landmarks, words: Floats) -> None:
        listed = np.flatnonzero(landmarks.word >= 0)
        self._rows = listed[np.argsort(landmarks.word[listed], kind="stable")]
        used, starts = np.unique(landmarks.word[self._rows], return_index=True)
        self._words, self._starts = words[used], np.append(starts, len(listed))
        self._keyframe = landmarks.keyframe[self._rows].astype(np.intp)
        # The last column takes each search's penalties, so that one product does it all.
        self._table = _with_ones(unpack(landmarks.descriptor[self._rows]))
        self._lists = np.split(self._table, self._starts[1:-1])

    def search(self, descriptors: Floats, penalty: Floats) -> Matches:
        """The best match of each descriptor, after each keyframe's penalty is taken off."""
        feature, word = self._probes(descriptors)
        asked = _with_ones(descriptors).take(feature, 0)
        self._table[:, -1] = -np.minimum(penalty, _HIDDEN).astype(np.float32).take(self._keyframe)
        bounds = pairwise(np.searchsorted(word, np.arange(len(self._words) + 1)).tolist())
        best = np.zeros(len(word), np.intp)
        for listed, (low, high) in zip(self._lists, bounds, strict=True):
            if low < high:
                (asked[low:high] @ listed.T).argmax(1, best[low:high])
        at = self._starts[word] + best
        merit = dot(asked, self._table.take(at, 0))
        rows = best_by(feature, merit)
        rows = rows[merit[rows] > 0]
        at = at[rows]
        return Matches(feature[rows], self._rows[at], merit[rows] - self._table[at, -1])

    def _probes(self, descriptors: Floats) -> tuple[Ints, Ints]:
        """Each descriptor's nearest words, as pairs ordered by word."""
        table, each, words = descriptors @ self._words.T, np.arange(len(descriptors)), []
        for _ in range(INDEXING.probes):
            words.append(table.argmax(1))
            table[each, words[-1]] = -1
        word = np.concatenate(words)
        order = np.argsort(word.astype(np.int16), kind="stable")
        return np.tile(each, INDEXING.probes)[order], word[order]


def _with_ones(descriptors: Floats) -> Floats:
    return np.hstack([descriptors, np.ones((len(descriptors), 1), np.float32)])
