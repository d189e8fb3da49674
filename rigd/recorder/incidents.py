"""Tell the fixes round which a recording is worth holding on to."""

import re

from rigd.fix import Fix
from rigd.recorder.settings import SETTINGS

_FIGURE = re.compile(r"\b\d+\b")


class Incidents:
    """Only a trouble's onset counts, or one dead transmitter would hold everything."""

    def __init__(self) -> None:
        self._seen_s: dict[str, float] = {}

    def begun_with(self, fix: Fix) -> list[str]:
        """Its warnings, and its want of a fine position, as far as they are new."""
        troubles = [*([] if fix.status == "fine" else [f"status {fix.status}"]), *fix.warnings]
        by_kind = {_FIGURE.sub("", trouble): trouble for trouble in troubles}
        recent = {
            kind: seen_s
            for kind, seen_s in self._seen_s.items()
            if abs(fix.time - seen_s) < SETTINGS.held_round_s
        }
        self._seen_s = recent | dict.fromkeys(by_kind, fix.time)
        return [trouble for kind, trouble in by_kind.items() if kind not in recent]
