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


def shapes_of(tensors: Mapping[str, Floats]) -> Shapes:
    return {name: tensor.shape for name, tensor in tensors.items()}


class LiteNetwork:
    """A network on one thread. Its tensors go by name."""

    def __init__(
        self,
        file: str,
        content: bytes,
        inputs: Shapes,
        outputs: Mapping[str, tuple[int, ...] | None],
    ) -> None:
        """It must take just these `inputs`, and give at least these `outputs`. None: any shape."""
        try:
            with silenced():
                self._interpreter = Interpreter(model_content=content, num_threads=1)
                self._interpreter.allocate_tensors()
                signature = self._interpreter.get_signature_runner()
        except (ValueError, RuntimeError) as error:
            raise ModelError(f"{file}: not a network that LiteRT can run ({error})") from error
        self._inputs, takes = _indices_and_shapes(signature.get_input_details())
        self._outputs, gives = _indices_and_shapes(signature.get_output_details())
        self.output_shapes = gives
        if takes != inputs:
            raise ModelError(f"{file}: belongs to another model: it takes {takes}, not {inputs}")
        if any(
            name not in gives or shape not in (None, gives[name]) for name, shape in outputs.items()
        ):
            raise ModelError(f"{file}: belongs to another model: it gives {gives}, not {outputs}")

    def __call__(self, inputs: Mapping[str, Floats]) -> dict[str, Floats]:
        for name, index in self._inputs.items():
            self._interpreter.set_tensor(index, inputs[name])
        self._interpreter.invoke()
        return {name: self._interpreter.get_tensor(index) for name, index in self._outputs.items()}


def _indices_and_shapes(details: Mapping[str, Mapping[str, Any]]) -> tuple[dict[str, int], Shapes]:
    shapes = {name: tuple(tensor["shape"].tolist()) for name, tensor in details.items()}
    return {name: tensor["index"] for name, tensor in details.items()}, shapes
