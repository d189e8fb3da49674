"""A message's bytes in a bag: little-endian CDR.

mcap-ros2-support writes an array one number at a time, which is too slow for pictures and CSI.
"""

from typing import Any

import numpy as np

from rigd.ros.definitions import fields_of

_LITTLE_ENDIAN = b"\0\1\0\0"


def serialize(kind: str, message: Any) -> bytes:
    """`message` has an attribute for each field."""
    body = bytearray()
    _write(body, kind, message)
    return _LITTLE_ENDIAN + body


def as_first_field(kind: str, message: Any) -> bytes:
    """Stands for a field that many messages begin with. Elsewhere its padding would be wrong."""
    return serialize(kind, message).removeprefix(_LITTLE_ENDIAN)


def _write(body: bytearray, kind: str, message: Any) -> None:
    if isinstance(message, bytes):
        body += message
        return
    for field in fields_of(kind):
        value = getattr(message, field.name)
        items = value if field.brackets else [value]
        if field.brackets == "[]":
            _write_numbers(body, "uint32", [len(items)])
        if field.is_nested:
            for item in items:
                _write(body, field.kind, item)
        elif field.kind == "string":
            for text in (item.encode() + b"\0" for item in items):
                _write_numbers(body, "uint32", [len(text)])
                body += text
        else:
            _write_numbers(body, field.kind, items)


def _write_numbers(body: bytearray, kind: str, numbers: Any) -> None:
    array = np.asarray(numbers, kind)
    body += bytes(-len(body) % array.itemsize)
    body += array.tobytes()
