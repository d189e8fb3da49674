"""The first blocks of a pretrained MobileNetV3, frozen."""

import numpy as np

from rigd.models.learning.descent import Tensor
from rigd.models.learning.framework import tf
from rigd.models.learning.pretrained import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    MOBILENET,
    pretrained_weights,
)
from rigd.models.memo import digest

# A picture is described in upright strips, which look alike from whichever heading they are seen.
STRIPS, ROWS = 5, 4

# The inverted residual blocks that are used, with their strides.
_BLOCKS = {"1.0": 2, "1.1": 1, "2.0": 2, "2.1": 1, "2.2": 1, "3.0": 1, "3.1": 1, "4.0": 2}
_BATCH_NORM_EPSILON = 1e-5


class MobileNet:
    """Pictures whose colours have a mean of 1 in; activations at four depths out."""

    def __init__(self) -> None:
        self._weights = pretrained_weights(MOBILENET)

    def digest(self) -> str:
        return digest(*(self._weights[name] for name in sorted(self._weights)))

    def __call__(self, images: Tensor) -> list[Tensor]:
        """For each depth, (images, STRIPS, ROWS, channels): from textures to parts of things."""
        x = (images - 1) * float(np.mean(IMAGENET_MEAN / IMAGENET_STD))
        x = _hard_swish(self._convolved(x, "conv_stem", "bn1", stride=2))
        x = tf.nn.relu(self._convolved(x, "blocks.0.0.conv_dw", "blocks.0.0.bn1", stride=2))
        x = self._convolved(self._excited(x, "blocks.0.0"), "blocks.0.0.conv_pw", "blocks.0.0.bn2")
        outputs, expansions = {}, {}
        for block, stride in _BLOCKS.items():
            expansions[block] = self._expanded(x, block)
            x = outputs[block] = self._projected(x, expansions[block], block, stride)
        depths = outputs["1.1"], expansions["2.1"], expansions["4.0"], self._expanded(x, "4.1")
        return [_in_cells(depth) for depth in depths]

    def _expanded(self, x: Tensor, block: str) -> Tensor:
        return _activated(
            self._convolved(x, f"blocks.{block}.conv_pw", f"blocks.{block}.bn1"), block
        )

    def _projected(self, x: Tensor, expanded: Tensor, block: str, stride: int) -> Tensor:
        name = f"blocks.{block}"
        y = _activated(self._convolved(expanded, f"{name}.conv_dw", f"{name}.bn2", stride), block)
        y = self._convolved(self._excited(y, name), f"{name}.conv_pwl", f"{name}.bn3")
        return x + y if x.shape[1:] == y.shape[1:] else y

    def _convolved(self, x: Tensor, name: str, norm: str, stride: int = 1) -> Tensor:
        """A convolution with its batch normalisation folded in, padded as PyTorch pads."""
        weights = self._weights
        deviation = np.sqrt(weights[f"{norm}.running_var"] + _BATCH_NORM_EPSILON)
        scale = weights[f"{norm}.weight"] / deviation
        bias = weights[f"{norm}.bias"] - scale * weights[f"{norm}.running_mean"]
        kernel = weights[f"{name}.weight"] * scale[:, None, None, None]
        margin = [kernel.shape[2] // 2] * 2
        padding = "SAME" if stride == 1 else "VALID"
        if stride > 1:
            x = tf.pad(x, [[0, 0], margin, margin, [0, 0]])
        if name.endswith("_dw"):
            strides = [1, stride, stride, 1]
            return tf.nn.depthwise_conv2d(x, kernel.transpose(2, 3, 0, 1), strides, padding) + bias
        return tf.nn.conv2d(x, kernel.transpose(2, 3, 1, 0), stride, padding) + bias

    def _excited(self, x: Tensor, block: str) -> Tensor:
        """Squeeze and excitation, in the blocks that have it."""
        if f"{block}.se.conv_reduce.weight" not in self._weights:
            return x

        def dense(y: Tensor, name: str) -> Tensor:
            kernel = self._weights[f"{block}.se.{name}.weight"].transpose(2, 3, 1, 0)
            return tf.nn.conv2d(y, kernel, 1, "VALID") + self._weights[f"{block}.se.{name}.bias"]

        squeezed = tf.nn.relu(dense(tf.reduce_mean(x, (1, 2), keepdims=True), "conv_reduce"))
        return x * (tf.nn.relu6(dense(squeezed, "conv_expand") + 3) * (1 / 6))


def _hard_swish(x: Tensor) -> Tensor:
    return x * tf.nn.relu6(x + 3) * (1 / 6)


def _activated(x: Tensor, block: str) -> Tensor:
    return tf.nn.relu(x) if block.startswith("1") else _hard_swish(x)


def _in_cells(x: Tensor) -> Tensor:
    size = -(-x.shape[1] // ROWS), x.shape[2] // STRIPS
    return tf.transpose(tf.nn.avg_pool2d(x, size, size, "SAME"), (0, 2, 1, 3))
