"""From a Keras model to a .tflite file that is known to agree with it."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from rigd.models.errors import ModelError
from rigd.models.fingerprinting.lite import Floats, LiteNetwork, shapes_of
from rigd.models.fingerprinting.quiet import silenced
from rigd.models.learning.descent import Tensors
from rigd.models.learning.framework import keras, tf

# Rounding alone stays well below this, in a belief and in a feature.
_TOLERANCE = 0.01


def export(
    file: str,
    model: keras.Model,
    samples: Sequence[Mapping[str, Floats]],
    call: Callable[[Tensors], Tensors] | None = None,
) -> bytes:
    """The model in float32 and builtin operators, compared with Keras on each of the samples.

    `call` is another of the model's methods, to export in place of its own `call`.
    """
    call = call or model.call
    specs = {name: tf.TensorSpec(value.shape, name=name) for name, value in samples[0].items()}
    # The converter would leave Keras's variables uninitialised, so it is given their values.
    with keras.StatelessScope([(variable, variable.numpy()) for variable in model.variables]):
        forward = tf.function(lambda **inputs: call(inputs), autograph=False)
        graph = forward.get_concrete_function(**specs)
    with silenced():
        converter = tf.lite.TFLiteConverter.from_concrete_functions([graph], tf.Module())
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        converter.exclude_conversion_metadata = True  # adding it takes as long as converting
        content: bytes = converter.convert()
    network = LiteNetwork(file, content, shapes_of(samples[0]), {})
    for sample in samples:
        expected = call({name: tf.constant(value) for name, value in sample.items()})
        for name, value in network(sample).items():
            gap = np.abs(value - expected[name].numpy()).max()
            if not gap <= _TOLERANCE:
                raise ModelError(f"{file}: its {name} differs from the Keras model's by {gap:.3g}")
    return content
