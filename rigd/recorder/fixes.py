"""What `serve` said at the time, as a recording keeps it."""

from collections.abc import Iterator

from pydantic import ValidationError

from rigd.fix import Fix
from rigd.recorder.archive import FIXES_FILE
from rigd.site.take import Take


def has_own_fixes(take: Take) -> bool:
    """Whether it is a recording."""
    return (take.path / FIXES_FILE).exists()


def own_fixes(take: Take) -> Iterator[Fix]:
    """Oldest first. A damaged line becomes one of the take's problems."""
    with (take.path / FIXES_FILE).open("rb") as lines:
        for line in lines:
            try:
                yield Fix.model_validate_json(line)
            except ValidationError:
                take.problems[FIXES_FILE] = "a line that is no fix is left out"
