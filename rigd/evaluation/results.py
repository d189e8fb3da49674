"""The outcome of each method on each take, and the figures that sum them up."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from rigd.fix import Fix
from rigd.site.floor import Floor
from rigd.site.points import Point

# The paper's two comparisons, by title.
PAPER_TABLES = {
    "Images alone": ("sc-afn", "vgg16"),
    "The fusion against its parts and its rival": ("mi-frm", "lc-dnn", "sc-afn", "mds-knn"),
}
PAPER_NOTE = (
    "These choices are rigd's own, not the paper's: a position is the marks' probability-weighted"
    " mean; SC-AFN's shared CNN is a pretrained one; LC-DNN also reads phases and echoes; and most"
    " weights are computed from the survey, the rest trained on left-out marks. The paper's own"
    " figures come from other data and can't be compared with these."
)


@dataclass(frozen=True)
class Outcome:
    """One method's fix for one take, beside the truth."""

    method: str
    survey: str
    truth: Point
    true_room: str | None
    true_mark: str  # the trained mark nearest to the truth
    fix: Fix

    @property
    def error_m(self) -> float | None:
        """None where the fix has no position."""
        if self.fix.x is None or self.fix.y is None:
            return None
        return math.hypot(self.fix.x - self.truth.x, self.fix.y - self.truth.y)

    @property
    def heading_error_deg(self) -> float | None:
        if self.fix.heading_deg is None:
            return None
        return abs((self.fix.heading_deg - self.truth.heading_deg + 180) % 360 - 180)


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


def figures_of(outcomes: Sequence[Outcome]) -> Figures:
    """Sum up one or more outcomes."""
    errors = [o.error_m for o in outcomes if o.error_m is not None]
    with_radius = [
        (o.error_m, o.fix.radius95_m)
        for o in outcomes
        if o.error_m is not None and o.fix.radius95_m is not None
    ]
    headings = [o.heading_error_deg for o in outcomes if o.heading_error_deg is not None]

    def over(values: Sequence[float], statistic: Any = np.mean, *arguments: float) -> float | None:
        return round(float(statistic(values, *arguments)), 4) if values else None

    return Figures(
        takes=len(outcomes),
        answered=round(len(errors) / len(outcomes), 4),
        fine=round(sum(o.fix.status == "fine" for o in outcomes) / len(outcomes), 4),
        mean_m=over(errors),
        std_m=over(errors, np.std),
        median_m=over(errors, np.median),
        p90_m=over(errors, np.percentile, 90),
        worst_m=over(errors, np.max),
        right_room=over([o.fix.room == o.true_room for o in outcomes if o.true_room]),
        right_mark=over([o.fix.point == o.true_mark for o in outcomes]),
        inside_radius=over([error <= radius for error, radius in with_radius]),
        median_radius_m=over([radius for _, radius in with_radius], np.median),
        median_heading_error_deg=over(headings, np.median),
    )


@dataclass(frozen=True)
class Evaluation:
    """Every method on the same takes."""

    floor: Floor
    protocol: Literal["test takes", "marks left out"]
    explanation: str  # of the protocol, for the reader
    outcomes: Sequence[Outcome]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(outcome.method for outcome in self.outcomes))

    @property
    def surveys(self) -> list[str]:
        return list(dict.fromkeys(outcome.survey for outcome in self.outcomes))

    def select(self, method: str, survey: str | None = None) -> list[Outcome]:
        """A method's outcomes on one survey, or on all."""
        return [o for o in self.outcomes if o.method == method and survey in (None, o.survey)]

    def figures(self, method: str, survey: str | None = None) -> Figures:
        return figures_of(self.select(method, survey))

    def as_json(self) -> dict[str, Any]:
        """What `rigd evaluate --json` prints."""
        return {
            "site": self.floor.config.name,
            "protocol": self.protocol,
            "explanation": self.explanation,
            "methods": {
                method: {
                    "overall": asdict(self.figures(method)),
                    "surveys": {s: asdict(self.figures(method, s)) for s in self.surveys},
                }
                for method in self.methods
            },
        }
