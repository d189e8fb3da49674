"""What `serve` said at the time, as a recording keeps it."""

from collections.abc import Iterator

from pydantic import ValidationError

from rigd.fix import Fix
from rigd.recorder.archive import FIXES_FILE
from rigd.site.take import Take

_MAX_LINE_BYTES = 2**20


def has_own_fixes(take: Take) -> bool:
    """Whether it is a recording."""
    return (take.path / FIXES_FILE).exists()


def own_fixes(take: Take) -> Iterator[Fix]:
    """Oldest first. A damaged line becomes one of the take's problems."""
    with (take.path / FIXES_FILE).open("rb") as lines:
        while line := lines.readline(_MAX_LINE_BYTES):
            if len(line) == _MAX_LINE_BYTES:
                take.problems[FIXES_FILE] = "left out from a line on that is over the limit of 1 MB"
                return
            try:
                yield Fix.model_validate_json(line)
            except ValidationError:
                take.problems[FIXES_FILE] = "a line that is no fix is left out"
