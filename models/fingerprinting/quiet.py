"""Keep TensorFlow's and LiteRT's chatter out of rigd's output."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_STDERR = 2


@contextmanager
def silenced() -> Iterator[None]:
    """Drop the whole process's stderr, as no logging setting reaches all of the C++ code."""
    kept = os.dup(_STDERR)
    try:
        with Path(os.devnull).open("w") as sink, warnings.catch_warnings(action="ignore"):
            os.dup2(sink.fileno(), _STDERR)
            yield
    finally:
        os.dup2(kept, _STDERR)
        os.close(kept)
