"""The takes and walks that are scored, and putting them to each method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import structlog

from rigd.errors import InputError
from rigd.evaluation.outcomes import Outcome, Truth
from rigd.evaluation.predictions import Guest, read_guests
from rigd.evaluation.walks import TrackedWalk, WalkTruth, survey_of, track_of, truth_of
from rigd.fix import Fix
from rigd.models.observation import Progress
from rigd.pipeline.methods import SERVED, Estimator
from rigd.pipeline.model import Model
from rigd.site.duplicates import as_copy, overlaps, refuse_copies
from rigd.site.site import Site, SiteTake
from rigd.site.take import Take
from rigd.site.walk import STOPS_FILE, TRUTH_FILE, Walk
from rigd.system.terminal import counted

log = structlog.get_logger()


@dataclass(frozen=True)
class Exam:
    takes: Sequence[SiteTake]
    walks: Mapping[Walk, WalkTruth]
    guests: Sequence[Guest] = ()

    @classmethod
    def of(cls, site: Site, predictions: Sequence[Path] = ()) -> Self:
        """The site's test takes and test walks; without any, its reference takes."""
        walks = {}
        for walk in site.walks("test"):
            if (truth := truth_of(walk, site.points)).truths:
                walks[walk] = truth
            else:
                log.warning(f"{walk.path} is left out: no {TRUTH_FILE} or {STOPS_FILE} scores it")
        takes = site.takes("test")
        refuse_copies({take: take.open() for take in takes})
        if takes or walks:
            copies = _copies_of_reference(site, [*(take.open() for take in takes), *walks])
            takes = [take for take in takes if take.path not in copies]
            walks = {walk: truth for walk, truth in walks.items() if walk.path not in copies}
        else:
            takes = site.takes("reference")
        asked = [(take.survey, take.point.id) for take in takes]
        asked += [
            (survey_of(w.name), each.id) for w, truth in walks.items() for each in truth.truths
        ]
        others = [(take.survey, take.point.id) for take in site.takes()]
        return cls(takes, walks, read_guests(predictions, asked, others))

    @property
    def has_tests(self) -> bool:
        return bool(self.walks) or any(take.role == "test" for take in self.takes)

    def describe(self) -> str:
        return counted({"test take": len(self.takes), "test walk": len(self.walks)})

    def at_marks(self, marks: set[str]) -> Self:
        return replace(self, takes=[take for take in self.takes if take.point.id in marks])

    def locate(
        self, model: Model, estimators: Mapping[str, Estimator], progress: Progress
    ) -> list[Outcome]:
        """Each take on its own."""
        outcomes = []
        for entry in progress(self.takes, "locating") if self.takes else ():
            take, truth = entry.open(), Truth.at(entry.point)
            reading = model.read_take(take)
            for warning in take.warnings():
                log.warning(f"{entry.path}: {warning}")
            for method, estimator in estimators.items():
                fix = model.fix(estimator(reading.observation), 0, reading.frame, reading.warnings)
                outcomes.append(_outcome(model, method, entry.survey, truth, fix))
            outcomes += _of_guests(model, self.guests, entry.survey, truth)
        return outcomes

    def track(
        self, model: Model, methods: Sequence[str], progress: Progress
    ) -> tuple[list[Outcome], list[TrackedWalk]]:
        """Each walk, by those of the methods that `serve` can run."""
        outcomes, tracked = [], []
        served = [method for method in methods if method in SERVED]
        for walk, truth in self.walks.items() if served else ():
            survey = survey_of(walk.name)
            for method in progress(served, f"following {survey}"):
                track = track_of(model, walk, method)
                if method == served[0]:
                    tracked.append(TrackedWalk(walk.path, truth.scored_by, method, track))
                for each, fix in zip(truth.truths, truth.fixes_in(track), strict=True):
                    outcomes.append(_outcome(model, method, survey, each, fix))
            guests = [g for g in self.guests if any(key[0] == survey for key in g.estimates)]
            for each in truth.truths:
                outcomes += _of_guests(model, guests, survey, each)
            for warning in walk.warnings():
                log.warning(f"{walk.path}: {warning}")
        return outcomes, tracked


def _copies_of_reference(site: Site, tests: Sequence[Take]) -> set[Path]:
    """They would score a model on what it has learned by heart."""
    reference = [take.open() for take in site.takes() if take.role == "reference"]
    reference += [walk for walk in site.walks() if walk.role == "reference"]
    found = overlaps([*reference, *tests])
    copies = {
        test.path: as_copy(test, other)
        for test in tests
        for other in found.get(test, ())
        if other in reference
    }
    if len(copies) == len(tests):
        raise InputError(f"{site.path}: nothing to score, as {copies[tests[0].path]}")
    for copy in copies.values():
        log.warning(f"{copy}, so it is not scored")
    return set(copies)


def _of_guests(model: Model, guests: Sequence[Guest], survey: str, truth: Truth) -> list[Outcome]:
    fixes = {g.name: model.fix(g.estimate((survey, truth.id)), 0, None, ()) for g in guests}
    return [_outcome(model, name, survey, truth, fix) for name, fix in fixes.items()]


def _outcome(model: Model, method: str, survey: str, truth: Truth, fix: Fix) -> Outcome:
    room = model.manifest.site.room_at(truth.x, truth.y)
    return Outcome(method, survey, truth, room, model.nearest_mark(truth.x, truth.y), fix)
