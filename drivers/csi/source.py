"""What the live sources of CSI have in common."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Protocol

# A source that has failed is tried again this often.
RETRY_S = 0.25


class Gap(Enum):
    """A break between a source's bytes."""

    OVERRUN = auto()  # whole records were dropped
    SKIP = auto()  # bytes were dropped, so a record may be torn
    RESTART = auto()  # another writer or file; nothing is known to be lost


class Source(Protocol):
    """Bytes in the log's format, as they come. After a failure it mends itself, if it can."""

    fault: str | None  # why nothing can come now
    ended: bool  # nothing will ever come again

    def read(self) -> Iterator[bytes | Gap]:
        """What has come since the call before. Never waits."""

    def close(self) -> None:
        """Release the source and its lock."""
