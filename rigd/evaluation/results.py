"""Every method's outcomes on the same takes and walks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from rigd.evaluation.fingerprints import Fingerprints
from rigd.evaluation.outcomes import Figures, Outcome, figures_of
from rigd.evaluation.predictions import Guest
from rigd.evaluation.walks import Stretch, TrackedWalk, worst_stretch
from rigd.models.fingerprinting.description import ESTIMATORS, NETWORKS
from rigd.models.networks.record import Record
from rigd.pipeline.methods import TABLE
from rigd.site.floor import Floor

# A method that leaves out more takes than this, beside the others, can't win by its mean.
_ANSWERS_TO_COMPETE = 0.9
_FORMERLY = dict(zip(NETWORKS.methods, ESTIMATORS.methods, strict=True))


@dataclass(frozen=True)
class Evaluation:
    floor: Floor
    protocol: Literal["test takes", "marks left out"]
    explanation: str  # of the protocol, for the reader
    outcomes: Sequence[Outcome]
    walks: Sequence[TrackedWalk] = ()
    guests: Sequence[Guest] = ()
    records: Sequence[Record] = ()  # of each training; a model of format 1 has none
    fingerprints: Fingerprints | None = None
    model_options: Sequence[str] | None = None  # that give its model again; None: it was not kept

    @classmethod
    def joined(cls, runs: Sequence[Self]) -> Self:
        """The outcomes and records of all, with the tracks and fingerprints of the first."""
        outcomes = [outcome for run in runs for outcome in run.outcomes]
        records = [record for run in runs for record in run.records]
        return replace(runs[0], outcomes=outcomes, records=records)

    @property
    def methods(self) -> list[str]:
        """Those that have figures overall."""
        return list(dict.fromkeys(outcome.method for outcome in self.select()))

    @property
    def surveys(self) -> list[str]:
        """Of standing takes."""
        standing = (outcome for outcome in self.outcomes if outcome.truth.time_s is None)
        return list(dict.fromkeys(outcome.survey for outcome in standing))

    @property
    def seeds(self) -> list[int]:
        return sorted({outcome.seed for outcome in self.outcomes if outcome.seed is not None})

    def select(self, method: str | None = None, survey: str | None = None) -> list[Outcome]:
        """On one survey or walk, or overall.

        A walk's many frame sets would drown the takes, so they count overall only without those.
        """
        surveys = {survey} if survey else {*self.surveys} or {walk.survey for walk in self.walks}
        return [o for o in self.outcomes if method in (None, o.method) and o.survey in surveys]

    def by_seed(self, method: str, survey: str | None = None) -> dict[int | None, list[Outcome]]:
        runs: dict[int | None, list[Outcome]] = {}
        for outcome in self.select(method, survey):
            runs.setdefault(outcome.seed, []).append(outcome)
        return runs

    def of_first_seed(self, method: str, survey: str | None = None) -> list[Outcome]:
        return next(iter(self.by_seed(method, survey).values()))

    def worst_stretch(self, walk: TrackedWalk) -> Stretch:
        return worst_stretch(self.of_first_seed(walk.method, walk.survey))

    def figures(self, method: str, survey: str | None = None) -> Figures:
        return figures_of(self.select(method, survey))

    def figures_by_method(self, survey: str | None = None) -> dict[str, Figures]:
        methods = dict.fromkeys(outcome.method for outcome in self.select(None, survey))
        return {method: self.figures(method, survey) for method in methods}

    def best(self, survey: str | None = None) -> str | None:
        """By mean error, to the millimetre that tables show; of equals, the first."""
        figures = self.figures_by_method(survey)
        least = _ANSWERS_TO_COMPETE * max(each.answered for each in figures.values())
        means = {m: round(f.mean_m, 3) for m, f in figures.items() if f.mean_m is not None}
        rivals = (method for method in means if figures[method].answered >= least)
        return min(rivals, key=means.__getitem__, default=None)

    def summary(self, method: str) -> str:
        """What the method is."""
        for guest in self.guests:
            if guest.name == method:
                return f"Not rigd's: the predictions in {guest.file.name}."
        if method in _FORMERLY and not self.records:
            return f"In a model of format 1, not the paper's network but {_FORMERLY[method]}."
        return TABLE[method].summary
