"""The newest update, for outputs that are asked for it at any time."""

import time
from dataclasses import dataclass
from typing import Self

from rigd.fix import Fix, Update

STALE_AFTER_S = 2.0


def steady_s() -> float:
    """A clock that is never set, and that runs on while the laptop sleeps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


@dataclass(frozen=True)
class Dated:
    """An update that knows its age."""

    update: Update
    sensed_s: float  # on the steady clock

    @classmethod
    def just_published(cls, update: Update) -> Self:
        return cls(update, steady_s() - (update.fix.latency_ms or 0) / 1000)

    @property
    def age_s(self) -> float:
        return steady_s() - self.sensed_s

    def as_of_now(self) -> Update:
        """The update while it is fresh. After that, neither a position nor a sensor's state."""
        if (age_s := self.age_s) <= STALE_AFTER_S:
            return self.update
        now = round(time.time(), 3)
        health = self.update.health.model_copy(update={"sensors": ()})
        old, warning = self.update.fix, f"no fix for {age_s:.0f} s"
        none = Fix(time=now, warnings=(warning,), rig=old.rig, model=old.model)
        return Update(none, None, health)
