"""Run every method on takes that training has not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import structlog

from rigd.errors import InputError
from rigd.evaluation.exam import Exam
from rigd.evaluation.fingerprints import fingerprints_of
from rigd.evaluation.paper import NETWORK_METHODS
from rigd.evaluation.results import Evaluation
from rigd.models.networks.recipe import Recipe
from rigd.models.observation import Progress
from rigd.pipeline.methods import BASELINES, Estimator, fit_baseline
from rigd.pipeline.model import Model
from rigd.pipeline.survey import Reference, load_reference
from rigd.pipeline.training import require_training_extra, train_model
from rigd.site.floor import floor_of
from rigd.site.site import MODEL_FOLDER, Site, SiteTake
from rigd.site.walk import Walk

_FOLDS = 5
log = structlog.get_logger()


@dataclass(frozen=True)
class Bench:
    """Which methods are put to which takes."""

    site: Site
    exam: Exam
    methods: Sequence[str]
    progress: Progress
    with_fingerprints: bool = False  # only plots need them

    def of_model(self, folder: Path, rig: Path | None = None) -> Evaluation:
        """A trained model, on the test takes and walks. `rig` is the file of their trolley."""
        if "vgg16" in self.methods:
            require_training_extra()
        model = Model.load(folder, rig=rig)
        seen = self._seen_by(model, folder)
        needs_survey = self.exam.takes and set(self.methods) & set(BASELINES)
        reference = _same_reference(self.site, seen, model) if needs_survey else None
        by = f"a model of {model.manifest.trained_on}"
        by += f" with the rig {model.trolley.name!r}" if rig else ""
        options = [f"--model={folder}"] * (folder != self.site.path / MODEL_FOLDER)
        options += [f"--rig={rig}"] * bool(rig)
        run = self._run(model, reference, seen)
        return replace(run, explanation=self._explain(by), model_options=options)

    def of_recipe(self, recipe: Recipe, seeds: int | None) -> Evaluation:
        """Train anew, for each seed. A site without tests has its marks left out in turn."""
        takes = self.site.takes("reference")
        by = f"{seeds} models with a seed each" if seeds and seeds > 1 else "a model"
        if self.exam.has_tests:
            walks = self.site.walks("reference")
            whole = Evaluation.joined(list(self._runs(takes, recipe, seeds, walks)))
            return replace(whole, explanation=self._explain(f"{by}, trained just now"))
        groups = self._groups_of_marks()
        explanation = (
            f"The site has no test takes, so its {sum(map(len, groups))} marks are left out in"
            f" turn, in {len(groups)} groups, each located by {by} trained on the rest. A left-out"
            " mark lies in a gap of the survey, so errors are larger than in use."
        )
        log.info(explanation)
        runs: list[Evaluation] = []
        for number, left_out in enumerate(groups, 1):
            log.info(f"group {number} of {len(groups)}")
            rest = [take for take in takes if take.point.id not in left_out]
            exam, first = self.exam.at_marks(left_out), self.with_fingerprints and not runs
            runs += replace(self, exam=exam, with_fingerprints=first)._runs(rest, recipe, seeds)
        return replace(Evaluation.joined(runs), protocol="marks left out", explanation=explanation)

    def _runs(
        self,
        takes: Sequence[SiteTake],
        recipe: Recipe,
        seeds: int | None,
        walks: Sequence[Walk] = (),
    ) -> Iterator[Evaluation]:
        """What no seed changes is trained and scored only once."""
        recorded = load_reference(self.site, takes, walks)
        stored = train_model(self.site, recorded, recipe, self.progress)
        reference = recorded.walked_as_in(stored.manifest)
        yield self._run(Model(stored), reference, takes, recipe.seed if seeds else None)
        methods = [m for m in self.methods if m not in BASELINES or m in NETWORK_METHODS]
        again = Bench(self.site, replace(self.exam, guests=()), methods, self.progress)
        for number in range(1, seeds) if seeds and methods else ():
            log.info(f"seed {number + 1} of {seeds}")
            seeded = recipe.model_copy(update={"seed": recipe.seed + number})
            if set(methods) <= set(NETWORK_METHODS):
                from rigd.models.training import train_networks

                networks = train_networks(reference.survey, seeded, self.progress)
                stored = replace(stored, files={**stored.files, **networks})
            else:
                stored = train_model(self.site, recorded, seeded, self.progress)
            yield again._run(Model(stored), reference, takes, seeded.seed)

    def _run(
        self,
        model: Model,
        reference: Reference | None,
        trained_on: Sequence[SiteTake],
        seed: int | None = None,
    ) -> Evaluation:
        estimators = self._estimators(model, reference)
        outcomes = self.exam.locate(model, estimators, self.progress)
        on_walks, walks = self.exam.track(model, list(estimators), self.progress)
        if not (outcomes := outcomes + on_walks):
            raise InputError(f"{self.site.path}: no test takes, and a baseline can't follow a walk")
        shown = [*trained_on, *self.exam.takes]
        return Evaluation(
            floor_of(self.site),
            "test takes",
            "",
            [replace(outcome, seed=seed) for outcome in outcomes],
            walks,
            self.exam.guests,
            [record] if (record := model.coarse.networks.record) else [],
            fingerprints_of(model, self.site, shown) if self.with_fingerprints else None,
        )

    def _estimators(self, model: Model, reference: Reference | None) -> dict[str, Estimator]:
        estimators: dict[str, Estimator] = {}
        for method in self.methods:
            if method in model.methods:
                estimators[method] = partial(model.estimate, method=method)
            elif method in BASELINES and reference:
                fit = fit_baseline(method, reference.survey, model.coarse.networks, self.progress)
                estimators |= {method: fit} if fit else {}
        if not estimators and self.exam.takes:
            raise InputError(f"the survey lacks the sensors for {', '.join(self.methods)}")
        return estimators

    def _seen_by(self, model: Model, folder: Path) -> list[SiteTake]:
        """The site's takes that it was trained on. None may have become a test since."""
        trained_on = {take.fingerprint for take in model.manifest.takes}
        trained_on |= {walk.fingerprint for walk in model.manifest.walks}
        for test in (*(take.open() for take in self.exam.takes), *self.exam.walks):
            if test.fingerprint() in trained_on:
                raise InputError(
                    f"{test.path}: it is for testing now, but {folder} was trained on it;"
                    " train again first"
                )
        reference = (take for take in self.site.takes() if take.role == "reference")
        return [take for take in reference if take.open().fingerprint() in trained_on]

    def _explain(self, by: str) -> str:
        return f"{self.exam.describe()}, located by {by}. Training has seen none of them."

    def _groups_of_marks(self) -> list[set[str]]:
        marks = list(dict.fromkeys(take.point.id for take in self.exam.takes))
        if len(marks) < 4:
            raise InputError(
                f"{self.site.path}: no test takes or walks, and too few marks ({len(marks)}) to"
                " leave any out; record some with `rigd collect --test`, and `--walk` or `--point`"
            )
        # Shuffled, as every fifth mark of a grid can be one whole column of it.
        shuffled = [marks[n] for n in np.random.default_rng(0).permutation(len(marks))]
        folds = min(_FOLDS, len(marks))
        return [set(shuffled[fold::folds]) for fold in range(folds)]


def _same_reference(site: Site, takes: Sequence[SiteTake], model: Model) -> Reference | None:
    """The survey that the model was trained on, for the baselines to start from the same."""
    walked = {(walk.name, walk.fingerprint) for walk in model.manifest.walks}
    walks = [walk for walk in site.walks("reference") if (walk.name, walk.fingerprint()) in walked]
    if (len(takes), len(walks)) == (len(model.manifest.takes), len(walked)):
        reference = load_reference(site, takes, walks)
        cameras = tuple(camera.name for camera in reference.cameras)
        radios = (reference.radio, model.manifest.radio)
        heard, trained = (radio and (radio.transmitters, radio.width_mhz) for radio in radios)
        if (heard, cameras) == (trained, model.manifest.cameras):
            return reference.walked_as_in(model.manifest)
    log.warning(f"no baselines: {site.path} does not hold the takes that the model was trained on")
    return None
