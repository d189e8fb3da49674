"""The failures that rigd reports in one message, without a traceback."""

import sys

from rigd.drivers.errors import DriverError
from rigd.models.errors import ModelError


class InputError(Exception):
    """Something that the user gave can't be used. The message names it, and the cause."""


EXPECTED_FAILURES = (InputError, DriverError, ModelError, OSError)


def in_extra(name: str) -> str:
    """How the message about a missing package ends."""
    return f"which is in the extra `{name}`: run {sys.executable} -m pip install 'rigd[{name}]'"


def describe(error: BaseException) -> str:
    """The message for one of `EXPECTED_FAILURES`."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
