"""Run a .tflite file: the one module that touches the interpreter."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from rigd.models.errors import ModelError
from rigd.models.fingerprinting.quiet import silenced

Floats = NDArray[np.float32]
Shapes = Mapping[str, tuple[int, ...]]


class LiteNetwork:
    """A network on one thread. Its tensors go by name, and must have the shapes given."""

    def __init__(self, file: str, content: bytes, inputs: Shapes, outputs: Shapes) -> None:
        try:
            with silenced():
                self._interpreter = Interpreter(model_content=content, num_threads=1)
                self._interpreter.allocate_tensors()
                signature = self._interpreter.get_signature_runner()
        except (ValueError, RuntimeError) as error:
            raise ModelError(f"{file}: not a network that LiteRT can run ({error})") from error
        self._inputs = _indices(file, signature.get_input_details(), inputs)
        self._outputs = _indices(file, signature.get_output_details(), outputs)

    def __call__(self, inputs: Mapping[str, Floats]) -> dict[str, Floats]:
        for name, index in self._inputs.items():
            self._interpreter.set_tensor(index, inputs[name])
        self._interpreter.invoke()
        return {name: self._interpreter.get_tensor(index) for name, index in self._outputs.items()}


def _indices(file: str, details: Mapping[str, Mapping[str, Any]], wanted: Shapes) -> dict[str, int]:
    found = {name: tuple(tensor["shape"].tolist()) for name, tensor in details.items()}
    if found != wanted:
        raise ModelError(f"{file}: belongs to another model: it has {found}, not {wanted}")
    return {name: tensor["index"] for name, tensor in details.items()}
