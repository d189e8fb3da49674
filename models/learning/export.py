"""From a Keras model to a .tflite file that is known to agree with it."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from rigd.models.errors import ModelError
from rigd.models.fingerprinting.lite import Floats, LiteNetwork, shapes_of
from rigd.models.fingerprinting.quiet import silenced
from rigd.models.learning.chaining import chained
from rigd.models.learning.descent import Tensors
from rigd.models.learning.framework import keras, tf

# Rounding alone stays well below this, in a belief and in a feature.
_TOLERANCE = 0.01

Sample = Mapping[str, Floats]
Call = Callable[[Tensors], Tensors]


def export(
    file: str, model: keras.Model, samples: Sequence[Sample], call: Call | None = None
) -> bytes:
    """The model in float32 and builtin operators, compared with Keras on each of the samples.

    `call` is another function, such as one of the model's methods, to export in place of its own.
    """
    call = call or model.call
    return _checked(file, _converted(model, call, samples[0]), samples, call, samples)


def export_after(front: bytes, file: str, model: keras.Model, samples: Sequence[Sample]) -> bytes:
    """As `export`, behind a file that reads the samples' `images` and feeds the model."""
    run = LiteNetwork(file, front, {"images": samples[0]["images"].shape}, {})
    fed = [run(one) | {name: one[name] for name in one if name != "images"} for one in samples]
    content = chained(front, _converted(model, model.call, fed[0]))
    return _checked(file, content, samples, model.call, fed)


def _converted(model: keras.Model, call: Call, sample: Sample) -> bytes:
    specs = {name: tf.TensorSpec(value.shape, name=name) for name, value in sample.items()}
    # The converter would leave Keras's variables uninitialised, so it is given their values.
    with keras.StatelessScope([(variable, variable.numpy()) for variable in model.variables]):
        forward = tf.function(lambda **inputs: call(inputs), autograph=False)
        graph = forward.get_concrete_function(**specs)
    with silenced():
        converter = tf.lite.TFLiteConverter.from_concrete_functions([graph], tf.Module())
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        converter.exclude_conversion_metadata = True  # adding it takes as long as converting
        return bytes(converter.convert())


def _checked(
    file: str, content: bytes, samples: Sequence[Sample], call: Call, fed: Sequence[Sample]
) -> bytes:
    network = LiteNetwork(file, content, shapes_of(samples[0]), {})
    for sample, inputs in zip(samples, fed, strict=True):
        expected = call({name: tf.constant(value) for name, value in inputs.items()})
        for name, value in network(sample).items():
            gap = np.abs(value - expected[name].numpy()).max()
            if not gap <= _TOLERANCE:
                raise ModelError(f"{file}: its {name} differs from the Keras model's by {gap:.3g}")
    return content
