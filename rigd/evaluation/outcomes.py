"""A fix beside the truth, and the figures that sum up many."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rigd.fix import Fix
from rigd.site.points import Point

# A fine fix that is further off than either of these has misled whoever trusted it.
MISLEADING_RADII, MISLEADING_DEG = 3, 5


@dataclass(frozen=True)
class Truth:
    """Where the rig was: for a take, for a walk's frame set, or at a walk's stop."""

    id: str
    x: float
    y: float
    heading_deg: float | None  # a stop may have any
    time_s: float | None = None  # in a walk

    @classmethod
    def at(cls, point: Point) -> Self:
        """A mark has an arrow, but a test point may have been typed without a heading."""
        is_known = point.role == "reference" or "heading_deg" in point.model_fields_set
        return cls(point.id, point.x, point.y, point.heading_deg if is_known else None)


@dataclass(frozen=True)
class Outcome:
    """One method's fix beside the truth."""

    method: str
    survey: str  # or "walks/NAME"
    truth: Truth
    true_room: str | None
    true_mark: str  # the trained mark nearest to the truth
    fix: Fix
    seed: int | None = None  # where the networks were trained anew for this evaluation

    @property
    def take(self) -> str:
        return f"{self.survey}/{self.truth.id}"

    @property
    def error_m(self) -> float | None:
        """None where the fix has no position."""
        if self.fix.x is None or self.fix.y is None:
            return None
        return math.hypot(self.fix.x - self.truth.x, self.fix.y - self.truth.y)

    @property
    def heading_error_deg(self) -> float | None:
        if self.fix.heading_deg is None or self.truth.heading_deg is None:
            return None
        return abs((self.fix.heading_deg - self.truth.heading_deg + 180) % 360 - 180)

    @property
    def inside_radius(self) -> bool | None:
        error_m, radius_m = self.error_m, self.fix.radius95_m
        return None if error_m is None or radius_m is None else error_m <= radius_m

    @property
    def misleads(self) -> bool:
        far = (self.error_m or 0) > MISLEADING_RADII * (self.fix.radius95_m or 0)
        return self.fix.status == "fine" and (far or (self.heading_error_deg or 0) > MISLEADING_DEG)


@dataclass(frozen=True)
class Figures:
    """Errors are those of the answered takes. Shares run from 0 to 1; None: does not apply."""

    takes: int
    answered: float
    fine: float
    mean_m: float | None
    std_m: float | None
    median_m: float | None
    p90_m: float | None
    worst_m: float | None
    right_room: float | None  # of the takes that lie in a room; no answer is wrong
    right_mark: float | None  # of all takes; no answer is wrong
    inside_radius: float | None  # of the fixes that have a radius
    median_radius_m: float | None
    median_heading_error_deg: float | None
    fine_inside_radius: float | None  # of the fine fixes
    misleading: float  # of all takes


def figures_of(outcomes: Sequence[Outcome]) -> Figures:
    """Sum up one or more outcomes."""

    def over(values: Sequence[float | None], statistic: Any = np.mean, *more: int) -> float | None:
        known = [value for value in values if value is not None]
        return round(float(statistic(known, *more)), 4) if known else None

    def share(count: int) -> float:
        return round(count / len(outcomes), 6)

    errors = errors_of(outcomes)
    fine = [o for o in outcomes if o.fix.status == "fine"]
    return Figures(
        takes=len(outcomes) // len({o.seed for o in outcomes}),
        answered=round(share(len(errors)), 4),
        fine=round(share(len(fine)), 4),
        mean_m=over(errors),
        std_m=over(errors, np.std),
        median_m=over(errors, np.median),
        p90_m=over(errors, np.percentile, 90),
        worst_m=over(errors, np.max),
        right_room=over([o.fix.room == o.true_room for o in outcomes if o.true_room]),
        right_mark=over([o.fix.point == o.true_mark for o in outcomes]),
        inside_radius=over([o.inside_radius for o in outcomes]),
        median_radius_m=over([o.fix.radius95_m for o in outcomes], np.median),
        median_heading_error_deg=over([o.heading_error_deg for o in outcomes], np.median),
        fine_inside_radius=over([o.inside_radius for o in fine]),
        misleading=share(sum(o.misleads for o in outcomes)),
    )


def errors_of(outcomes: Sequence[Outcome]) -> list[float]:
    """In metres, of those that have a position."""
    return [error for outcome in outcomes if (error := outcome.error_m) is not None]


def worst_first(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """No position is worse than any error."""
    return sorted(outcomes, key=lambda o: -math.inf if o.error_m is None else -o.error_m)
