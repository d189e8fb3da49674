"""Keep TensorFlow's and LiteRT's chatter out of rigd's output."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path


@contextmanager
def silenced() -> Iterator[None]:
    """Drop the whole process's output, as no logging setting reaches all of the C++ code."""
    sys.stdout.flush()
    sys.stderr.flush()
    kept = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with Path(os.devnull).open("w") as sink, warnings.catch_warnings(action="ignore"):
        try:
            for descriptor in kept:
                os.dup2(sink.fileno(), descriptor)
            with redirect_stdout(sink):
                yield
        finally:
            for descriptor, copy in kept.items():
                os.dup2(copy, descriptor)
                os.close(copy)
