"""A message is a topic, a small versioned JSON header, and raw buffers."""

from array import array
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

MAX_PART_BYTES = 2**28  # holds the largest frames of the most cameras

Parsed = TypeVar("Parsed", bound=BaseModel)


class BadMessage(Exception):
    """A message that is not what its topic promises."""


class Header(BaseModel):
    """The base of the headers that rigd's own processes exchange."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    version: Literal[1] = 1


def encode(topic: bytes, header: BaseModel, buffers: Sequence[bytes] = ()) -> list[bytes]:
    """The parts to send."""
    return [topic, header.model_dump_json().encode(), *buffers]


def decode(
    message: Sequence[bytes], topic: bytes, header_type: type[Parsed]
) -> tuple[Parsed, Sequence[bytes]]:
    """The checked header, and the buffers."""
    if len(message) < 2 or message[0] != topic:
        raise BadMessage(f"a message that is no {topic.decode()}")
    try:
        return header_type.model_validate_json(message[1]), message[2:]
    except ValidationError as error:
        cause = error.errors()[0]
        where = ".".join(map(str, cause["loc"]))[:80] or "header"
        raise BadMessage(f"a malformed {topic.decode()} ({where}: {cause['msg']})") from None


def pack(pieces: Sequence[bytes]) -> list[bytes]:
    """Many pieces as two buffers, as each part of a message costs a write and a wake-up."""
    return [array("I", map(len, pieces)).tobytes(), b"".join(pieces)]


def unpack(buffers: Sequence[bytes]) -> list[bytes]:
    """The pieces again. Raises `ValueError` for what `pack` can't have given."""
    lengths, joined = buffers
    ends = [0, *accumulate(array("I", lengths))]
    if ends[-1] != len(joined):
        raise ValueError("its pieces don't add up")
    return [joined[start:end] for start, end in pairwise(ends)]
