"""How training asks for work that it may have done before."""

import hashlib
import json
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


class Memo(Protocol):
    """Runs a stage, or recalls what it gave. `inputs` spells out all that it depends on."""

    def __call__(self, inputs: str, stage: Callable[[], Arrays]) -> Arrays: ...


def afresh(inputs: str, stage: Callable[[], Arrays]) -> Arrays:
    """The memo that recalls nothing."""
    return stage()


def digest(*arrays: NDArray[Any]) -> str:
    """Stands for these arrays among a stage's inputs."""
    summed = hashlib.sha256()
    for array in arrays:
        summed.update(f"{array.dtype} {array.shape}".encode())
        summed.update(np.ascontiguousarray(array).data)
    return summed.hexdigest()


def to_array(value: Any) -> NDArray[np.uint8]:
    """Anything that JSON can hold, as a memo keeps it."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def from_array(array: NDArray[np.uint8]) -> Any:
    return json.loads(array.tobytes())
