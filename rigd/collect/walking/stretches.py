"""The stretches of a walk during which something was wrong."""

import math
from collections.abc import Iterator, Set
from dataclasses import dataclass, field

_SAME_STRETCH_S = 3.0  # a trouble that is back this soon has not really gone
_LISTED = 4


@dataclass(frozen=True, order=True)
class Trouble:
    what: str
    advice: str
    patience_s: float = 0.0  # it counts once it has lasted this long
    spoils: bool = True  # otherwise it is only worth knowing


@dataclass
class _History:
    spans_s: list[list[float]] = field(default_factory=list)  # the first few
    count: int = 0
    last_s: float = -math.inf


class Stretches:
    """Its memory does not grow with the walk."""

    def __init__(self) -> None:
        self.current: list[Trouble] = []
        self.begun: list[Trouble] = []  # with the latest `note`
        self._since_s: dict[Trouble, float] = {}
        self._histories: dict[Trouble, _History] = {}

    def note(self, now_s: float, troubles: Set[Trouble]) -> None:
        """All that is wrong now."""
        self._since_s = {trouble: self._since_s.get(trouble, now_s) for trouble in troubles}
        self.current = sorted(t for t in troubles if now_s - self._since_s[t] >= t.patience_s)
        self.begun = []
        for trouble in self.current:
            history = self._histories.setdefault(trouble, _History())
            if now_s - history.last_s > _SAME_STRETCH_S:
                self.begun.append(trouble)
                history.count += 1
                if history.count <= _LISTED:
                    history.spans_s.append([self._since_s[trouble], now_s])
            elif history.count <= _LISTED:
                history.spans_s[-1][1] = now_s
            history.last_s = now_s

    def in_words(self, origin_s: float) -> Iterator[str]:
        """A sentence for each trouble that spoils the walk, with times since `origin_s`."""
        for trouble, history in self._histories.items():
            spans = ", ".join(_span(a - origin_s, b - origin_s) for a, b in history.spans_s)
            more = f" and {history.count - _LISTED} times more" if history.count > _LISTED else ""
            if trouble.spoils:
                yield f"{trouble.what} at {spans} s{more}: {trouble.advice}"


def _span(start_s: float, end_s: float) -> str:
    return "-".join(dict.fromkeys(f"{max(time_s, 0):.0f}" for time_s in (start_s, end_s)))
