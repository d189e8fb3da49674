"""From a Keras model to a .tflite file that is known to agree with it."""

from collections.abc import Mapping, Sequence

import numpy as np

from rigd.models.errors import ModelError
from rigd.models.fingerprinting.description import NETWORK_FILES
from rigd.models.fingerprinting.lite import Floats, LiteNetwork
from rigd.models.fingerprinting.quiet import silenced
from rigd.models.learning.framework import keras, tf

# Rounding alone stays well below this, in a belief and in its logarithm.
_TOLERANCE = 0.01


def export(method: str, model: keras.Model, samples: Sequence[Mapping[str, Floats]]) -> bytes:
    """The model in float32 and builtin operators, compared with Keras on each of the samples."""
    file = NETWORK_FILES[method]
    specs = {name: tf.TensorSpec(value.shape, name=name) for name, value in samples[0].items()}
    # The converter would leave Keras's variables uninitialised, so it is given their values.
    with keras.StatelessScope([(variable, variable.numpy()) for variable in model.variables]):
        forward = tf.function(lambda **inputs: model.call(inputs), autograph=False)
        graph = forward.get_concrete_function(**specs)
    with silenced():
        converter = tf.lite.TFLiteConverter.from_concrete_functions([graph], tf.Module())
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        content: bytes = converter.convert()
    expected = [_keras_outputs(model, sample) for sample in samples]
    network = LiteNetwork(file, content, _shapes(samples[0]), _shapes(expected[0]))
    for sample, outputs in zip(samples, expected, strict=True):
        for name, value in network(sample).items():
            gap = np.abs(value - outputs[name]).max()
            if not gap <= _TOLERANCE:
                raise ModelError(f"{file}: its {name} differs from the Keras model's by {gap:.3g}")
    return content


def _shapes(tensors: Mapping[str, Floats]) -> dict[str, tuple[int, ...]]:
    return {name: tensor.shape for name, tensor in tensors.items()}


def _keras_outputs(model: keras.Model, sample: Mapping[str, Floats]) -> dict[str, Floats]:
    outputs = model.call({name: tf.constant(value) for name, value in sample.items()})
    return {name: tensor.numpy() for name, tensor in outputs.items()}
