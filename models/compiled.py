"""Compile the few loops that numpy can't do quickly, with numba.

A kernel has one signature, which its annotations spell out and to which its arguments are
converted. So all of them can be compiled ahead, and none holds up a fix.

numba keeps the machine code on disk until the kernel's own file changes. A kernel therefore uses
nothing from another file of rigd but `triples`: it takes settings as arguments.
"""

from collections.abc import Callable
from functools import cache, wraps
from inspect import get_annotations
from typing import Annotated, Any, ParamSpec, TypeVar, get_args

import numpy as np

from rigd.models.arrays import Floats, Ints, Mask

# Each with its element type and its number of axes.
Vector = Annotated[Floats, np.float64, 1]
Matrix = Annotated[Floats, np.float64, 2]
Stack = Annotated[Floats, np.float64, 3]
Vector32 = Annotated[Floats, np.float32, 1]
Matrix32 = Annotated[Floats, np.float32, 2]
Stack32 = Annotated[Floats, np.float32, 3]
Indices = Annotated[Ints, np.int64, 1]
Indices32 = Annotated[Ints, np.int32, 1]
IndexMatrix = Annotated[Ints, np.int64, 2]
Bits = Annotated[Ints, np.uint64, 2]
Packed = Annotated[Ints, np.int8, 2]
MaskMatrix = Annotated[Mask, np.bool_, 2]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Sums may be reordered, so that they run on vectors; infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
}
KERNELS: list[Callable[..., Any]] = []
INNER_LOOPS: list[Callable[..., Any]] = []


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A kernel, called with positional arguments. Its indices are checked, as Python's are."""
    KERNELS.append(function)
    kinds = _parameters(function)

    @wraps(function)
    def call(*arguments: Arguments.args, **_: Arguments.kwargs) -> Result:
        converted = [
            np.ascontiguousarray(argument, kind) if axes else kind(argument)
            for argument, (kind, axes) in zip(arguments, kinds, strict=True)
        ]
        result: Result = _machine_code(function)(*converted)
        return result

    return call


def inner_loop(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For kernels to call. Checks would keep it from running on vectors, so it has none."""
    INNER_LOOPS.append(function)
    return function


def compile_all() -> None:
    """Those of all the modules imported so far."""
    for function in KERNELS:
        _machine_code(function)


def _parameters(function: Callable[..., Any]) -> list[tuple[Any, int]]:
    kinds = [kind for name, kind in get_annotations(function).items() if name != "return"]
    return [get_args(kind)[1:] or (kind, 0) for kind in kinds]


@cache
def _machine_code(function: Callable[..., Any]) -> Any:
    import numba  # only now: it takes 0.3 s and 100 MB, which Wi-Fi alone need not pay

    for loop in INNER_LOOPS:
        _register(loop)
    signature = tuple(
        numba.types.Array(numba.from_dtype(kind), axes, "C", readonly=True)
        if axes
        else numba.from_dtype(np.dtype(kind))
        for kind, axes in _parameters(function)
    )
    try:
        return numba.njit([signature], cache=True, boundscheck=True, **_OPTIONS)(function)
    except Exception:  # no folder can be written, the disk is full, or the stored code is damaged
        return numba.njit([signature], boundscheck=True, **_OPTIONS)(function)


@cache
def _register(loop: Callable[..., Any]) -> None:
    from numba.extending import register_jitable

    register_jitable(boundscheck=False, forceinline=True, **_OPTIONS)(loop)
