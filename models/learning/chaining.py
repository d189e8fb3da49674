"""Join two .tflite files into one, in which the first feeds the second."""

from typing import Any

from rigd.models.learning.framework import flatbuffer_utils

_ABSENT = -1  # in place of an operator's optional input


def chained(first: bytes, second: bytes) -> bytes:
    """Outputs meet inputs of the same name. The other inputs, and the second's outputs, remain."""
    model, back = _read(first), _read(second)
    (graph,), (back_graph,) = model.subgraphs, back.subgraphs
    (signature,), (back_signature,) = model.signatureDefs, back.signatureDefs
    given = {end.name: end.tensorIndex for end in signature.outputs}
    moved = {end.tensorIndex: given[end.name] for end in back_signature.inputs if end.name in given}
    moved[_ABSENT] = _ABSENT
    for index, tensor in enumerate(back_graph.tensors):
        if index not in moved:
            moved[index] = len(graph.tensors)
            tensor.buffer += len(model.buffers)
            graph.tensors.append(tensor)
    for operator in back_graph.operators:
        operator.opcodeIndex += len(model.operatorCodes)
        operator.inputs = [moved[index] for index in operator.inputs]
        operator.outputs = [moved[index] for index in operator.outputs]
    graph.operators += back_graph.operators
    model.operatorCodes += back.operatorCodes
    model.buffers += back.buffers
    for end in (*back_signature.inputs, *back_signature.outputs):
        end.tensorIndex = moved[end.tensorIndex]
    signature.inputs += [end for end in back_signature.inputs if end.name not in given]
    signature.outputs = back_signature.outputs
    graph.inputs, graph.outputs = _tensors(signature.inputs), _tensors(signature.outputs)
    model.metadata = None  # the first's least runtime may not do for the second
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def _read(content: bytes) -> Any:
    return flatbuffer_utils.read_model_from_bytearray(bytearray(content))


def _tensors(ends: list[Any]) -> list[int]:
    return [end.tensorIndex for end in ends]
