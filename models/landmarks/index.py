"""Find each feature's likest landmark in the whole map, by looking under a few visual words."""

from dataclasses import dataclass

import numpy as np

from rigd.models.landmarks.arrays import Floats, Ints, Table, best_by, sum_by, unit
from rigd.models.landmarks.atlas import Landmarks
from rigd.models.landmarks.descriptors import unpack

_PROBES = 2
_SAMPLES_PER_WORD = 60
_CHUNK = 8192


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
    count = max(round(0.8 * len(descriptors) ** 0.5), 1)
    sample = np.random.default_rng(0).permutation(len(descriptors))[: count * _SAMPLES_PER_WORD]
    descriptors = descriptors[sample]
    words = descriptors[:count]
    for _ in range(6):
        sums = sum_by(nearest_word(descriptors, words), descriptors, count)
        words = unit(sums + 1e-3 * words).astype(np.float32)
    return words


def nearest_word(descriptors: Floats, words: Floats) -> Ints:
    starts = range(0, len(descriptors), _CHUNK)
    return np.concatenate([(descriptors[at : at + _CHUNK] @ words.T).argmax(1) for at in starts])


class Index:
    def __init__(self, landmarks: Landmarks, words: Floats) -> None:
        self._words = words
        listed = np.flatnonzero(landmarks.word >= 0)
        self._rows = listed[np.argsort(landmarks.word[listed], kind="stable")]
        self._starts = np.searchsorted(landmarks.word[self._rows], np.arange(len(words) + 1))
        self._station = landmarks.station[self._rows].astype(np.intp)
        self._lists = [
            np.ascontiguousarray(unpack(landmarks.descriptor[rows]).T)
            for rows in np.split(self._rows, self._starts[1:-1])
        ]

    def search(self, descriptors: Floats, handicap: Floats) -> Matches:
        """The best match of each descriptor, after each station's handicap is taken off."""
        feature, word = self._probes(descriptors)
        asked = descriptors[feature]
        bounds = np.searchsorted(word, np.arange(len(self._words) + 1)).tolist()
        starts, penalty = self._starts.tolist(), handicap.astype(np.float32)[self._station]
        best, merit = np.zeros(len(word), np.intp), np.full(len(word), -1, np.float32)
        counting = np.arange(len(word))
        for k, listed in enumerate(self._lists):
            low, high = bounds[k], bounds[k + 1]
            if low < high and listed.size:
                table = asked[low:high] @ listed
                table -= penalty[starts[k] : starts[k + 1]]
                best[low:high] = columns = table.argmax(1)
                merit[low:high] = table[counting[: high - low], columns]
        rows = best_by(feature, merit)
        rows = rows[merit[rows] > 0]
        at = self._starts[word[rows]] + best[rows]
        return Matches(feature[rows], self._rows[at], merit[rows] + penalty[at])

    def _probes(self, descriptors: Floats) -> tuple[Ints, Ints]:
        """Each descriptor's nearest words, as pairs ordered by word."""
        table, each, words = descriptors @ self._words.T, np.arange(len(descriptors)), []
        for _ in range(_PROBES):
            words.append(table.argmax(1))
            table[each, words[-1]] = -1
        word = np.concatenate(words)
        order = np.argsort(word, kind="stable")
        return np.tile(each, _PROBES)[order], word[order]
