"""VGG-16: an ImageNet network whose last layers are retrained on single pictures."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.models.baselines.neighbours import Array, Neighbours
from rigd.models.estimate import Estimate
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import BATCH, Tensor, Tensors, cross_entropy, descend
from rigd.models.learning.framework import keras, tf
from rigd.models.learning.pretrained import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    Weights,
    pretrained_weights,
)
from rigd.models.observation import Observation, Progress, Survey, Views

NAME = "timm/vgg16.tv_in1k"

_SIDE = 224
# The convolutions by their index in the weights' file; a max pooling follows each block.
_BLOCKS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))
_EPOCHS = 15
_RATE = 1e-4


def fit_vgg16(survey: Survey, progress: Progress) -> Callable[[Observation], Estimate] | None:
    """Each picture finds its best match in each take; the takes' mean distances rank them."""
    if not survey.cameras:
        return None
    weights = pretrained_weights(NAME)
    frozen = _frozen_layers(weights)
    takes = [
        (visit.mark, frozen(visit.views(0)))
        for visit in progress(survey.visits, "Fitting VGG-16")
        if visit.frame_sets
    ]
    takes = [(mark, pictures) for mark, pictures in takes if len(pictures)]
    if len(takes) < 2:
        return None
    marks, counts = [mark for mark, _ in takes], [len(pictures) for _, pictures in takes]
    activations = np.concatenate([pictures for _, pictures in takes])
    last = _retrained(weights, activations, np.repeat(marks, counts), len(survey.marks_xy))
    centre = last(activations).numpy().mean(0)

    def features(pictures: Floats) -> Floats:
        centred = last(pictures).numpy() - centre
        return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9))

    stored, starts = features(activations), np.cumsum([0, *counts[:-1]])

    def distances(pictures: Floats) -> Array:
        best = np.maximum.reduceat(features(pictures) @ stored.T, starts, axis=1)
        return np.asarray(np.abs(1 - best).mean(0), np.float64)

    among_takes = np.array([distances(pictures) for _, pictures in takes])
    neighbours = Neighbours(among_takes, survey.marks_xy[marks])

    def locate(observation: Observation) -> Estimate:
        cameras = tuple(at for at, view in enumerate(observation.views) if view is not None)
        if not cameras:
            return Estimate()
        xy = neighbours.position(distances(frozen(observation.views)))
        return Estimate(status="coarse", xy=xy, used_cameras=cameras)

    return locate


def _frozen_layers(weights: Weights) -> Callable[[Views], Floats]:
    """The thirteen convolutions and the first dense layer: (pictures, 4096)."""
    kernels = {
        layer: tf.constant(weights[f"features.{layer}.weight"].transpose(2, 3, 1, 0))
        for block in _BLOCKS
        for layer in block
    }
    dense = weights["pre_logits.fc1.weight"].reshape(4096, -1)

    def convolved(pixels: NDArray[np.uint8]) -> Floats:
        square = cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        x = (square[None].astype(np.float32) / 255 - IMAGENET_MEAN) / IMAGENET_STD
        for block in _BLOCKS:
            for layer in block:
                x = tf.nn.conv2d(x, kernels[layer], 1, "SAME") + weights[f"features.{layer}.bias"]
                x = tf.nn.relu(x)
            x = tf.nn.max_pool2d(x, 2, 2, "VALID")
        return np.asarray(x, np.float32).transpose(0, 3, 1, 2).ravel()

    def run(views: Views) -> Floats:
        flat = [convolved(view.colour(_SIDE)) for view in views if view is not None]
        rows = np.array(flat, np.float32).reshape(len(flat), dense.shape[1])
        return np.asarray(np.maximum(rows @ dense.T + weights["pre_logits.fc1.bias"], 0))

    return run


def _retrained(
    weights: Weights, activations: Floats, labels: NDArray[np.intp], marks: int
) -> keras.layers.Layer:
    """The last feature layer, trained on from ImageNet under a new classifier of the marks."""
    last = keras.layers.Dense(4096, activation="relu", kernel_initializer="zeros")
    classifier = keras.layers.Dense(marks, kernel_initializer="zeros")
    for layer in (last, classifier):
        layer.build((None, 4096))
    last.set_weights(
        [weights["pre_logits.fc2.weight"][:, :, 0, 0].T, weights["pre_logits.fc2.bias"]]
    )

    def loss(batch: Tensors) -> Tensor:
        one_hot = {"labels": tf.one_hot(batch["mark"], marks)}
        return cross_entropy(classifier(last(batch["activations"])), one_hot)

    descend(
        loss,
        last.weights + classifier.weights,
        {"activations": activations, "mark": labels},
        rows=np.arange(len(labels)),
        rates=np.full(-(-_EPOCHS * len(labels) // BATCH), _RATE),
        rng=np.random.default_rng(0),
    )
    return last
