"""What the daemon needs of an output."""

from typing import Protocol

from rigd.fix import Update
from rigd.site.floor import Floor


class Output(Protocol):
    """The daemon's own loop calls these, so each returns at once."""

    def show_floor(self, floor: Floor) -> None:
        """A new model was loaded, and fixes now refer to this floor."""

    def publish(self, update: Update) -> None:
        """Pass it on, or drop it."""

    def close(self) -> None:
        """Send what is left, within a second or two, and release everything."""
