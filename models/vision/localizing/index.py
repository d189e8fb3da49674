"""Find each feature's likest landmark in the whole map, by looking under a few visual words."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rigd.models.arrays import Floats, Ints, Table, best_by, unit
from rigd.models.compiled import (
    Bits,
    IndexMatrix,
    Indices,
    Matrix32,
    Vector32,
    compiled,
    inner_loop,
)
from rigd.models.pooling import sum_by
from rigd.models.vision.features.descriptors import SHORT_SIZE, similarities, unpack
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.settings import INDEXING

_CHUNK = 8192  # descriptors at a time; bounds the memory
_HIDDEN = 10.0  # a penalty that no similarity makes up for
_MOST_CANDIDATES = 64  # under one word; only copies of one corner come to as many
_BITS_PER_SIMILARITY = np.float32(100)  # about, among close matches


@dataclass(frozen=True)
class Matches(Table):
    feature: Ints
    landmark: Ints
    similarity: Floats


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
    """Under a word, only the descriptors whose signatures differ least are compared in full.

    A signature says on which side of some planes through its word a descriptor lies (Hamming
    embedding).
    """

    def __init__(self, landmarks: Landmarks, words: Floats) -> None:
        listed = np.flatnonzero(landmarks.word >= 0)
        self._rows = listed[np.argsort(landmarks.word[listed], kind="stable")]
        used, starts = np.unique(landmarks.word[self._rows], return_index=True)
        self._words, self._starts = words[used], np.append(starts, len(listed))
        self._keyframe = landmarks.keyframe[self._rows].astype(np.intp)
        self._packed = landmarks.descriptor[self._rows]
        turns = np.linalg.qr(np.random.default_rng(0).normal(size=(2, SHORT_SIZE, SHORT_SIZE)))[0]
        self._planes = np.hstack(list(turns)).astype(np.float32)
        self._offsets = np.empty((len(used), 2 * SHORT_SIZE), np.float32)
        self._signatures = np.empty((len(listed), 2), np.uint64)
        for word, (low, high) in enumerate(pairwise(self._starts)):
            sides = unpack(self._packed[low:high]) @ self._planes
            self._offsets[word] = sides.mean(0)
            under = np.full((high - low, 1), word)
            self._signatures[low:high] = _signatures(sides, under, self._offsets)

    def search(self, descriptors: Floats, penalty: Floats) -> Matches:
        """The best match of each descriptor, after each keyframe's penalty is taken off."""
        table, each, probes = descriptors @ self._words.T, np.arange(len(descriptors)), []
        for _ in range(INDEXING.probes):
            probes.append(table.argmax(1))
            table[each, probes[-1]] = -1
        word = np.column_stack(probes)
        costs = np.minimum(penalty, _HIDDEN).astype(np.float32).take(self._keyframe)
        asked = word, _signatures(descriptors @ self._planes, word, self._offsets)
        feature, at = _candidates(
            *asked, self._starts, self._signatures, costs, INDEXING.slack_bits
        )
        similarity = similarities(descriptors, feature, self._packed, at)
        merit = similarity - costs.take(at)
        rows = best_by(feature, merit)
        rows = rows[merit[rows] > 0]
        return Matches(feature[rows], self._rows[at[rows]], similarity[rows])


@compiled
def _signatures(sides: Matrix32, words: IndexMatrix, offsets: Matrix32) -> Ints:
    """For each row of `sides`, one under each of its words."""
    assert sides.shape[1] == offsets.shape[1] == 128
    signatures, each = np.empty((words.size, 2), np.uint64), words.shape[1]
    for at in range(words.size):
        side, offset = sides[at // each], offsets[words[at // each, at % each]]
        signatures[at, 0], signatures[at, 1] = _above(side, offset), _above(side[64:], offset[64:])
    return signatures


@inner_loop
def _above(values: Floats, bounds: Floats) -> np.uint64:
    bits = np.uint64(0)
    for at in range(64):
        bits |= np.uint64(values[at] > bounds[at]) << np.uint64(at)
    return bits


@compiled
def _candidates(
    words: IndexMatrix,
    asked: Bits,
    starts: Indices,
    signatures: Bits,
    costs: Vector32,
    slack_bits: int,
) -> tuple[Ints, Ints]:
    """Pairs of a feature and a row. `asked` has a signature for each of a feature's words."""
    features, rows = np.empty((2, words.size * _MOST_CANDIDATES), np.int64)
    bits, count = np.empty(len(costs), np.int32), 0
    for feature in range(len(words)):
        nearest = 2**30
        for probe in range(words.shape[1]):
            low, high = starts[words[feature, probe]], starts[words[feature, probe] + 1]
            signature = asked[feature * words.shape[1] + probe]
            fewest = _bits_apart(signature, signatures[low:high], costs[low:high], bits)
            nearest, most = min(nearest, int(fewest)), count + _MOST_CANDIDATES
            for at in range(_within(bits[: high - low], nearest + slack_bits)):
                if count < most:
                    features[count], rows[count] = feature, low + bits[at]
                    count += 1
    return features[:count], rows[:count]


@inner_loop
def _bits_apart(signature: Ints, signatures: Bits, costs: Vector32, bits: Ints) -> np.int32:
    """Into `bits`, with the costs added. Returns the least."""
    fewest, first, second = np.int32(2**30), signature[0], signature[1]
    for row in range(len(costs)):
        apart = _ones(signatures[row, 0] ^ first) + _ones(signatures[row, 1] ^ second)
        bits[row] = np.int32(apart) + np.int32(costs[row] * _BITS_PER_SIMILARITY)
        fewest = min(fewest, bits[row])
    return fewest


@inner_loop
def _within(bits: Ints, most: int) -> int:
    """How many have no more bits than that. Their rows take the first places of `bits`."""
    count = 0
    for row in range(len(bits)):
        if bits[row] <= most:
            bits[count] = row
            count += 1
    return count


@inner_loop
def _ones(word: np.uint64) -> np.uint64:
    """The compiler knows this way to count bits, and makes one instruction of it."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)
