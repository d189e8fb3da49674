"""Run every method on takes that training has not seen."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import structlog

from rigd.errors import InputError
from rigd.evaluation.exam import Exam
from rigd.evaluation.results import Evaluation
from rigd.models.networks.recipe import Recipe
from rigd.models.observation import Progress
from rigd.pipeline.methods import METHODS, Estimator, fit_baseline
from rigd.pipeline.model import Model
from rigd.pipeline.survey import Reference, as_trained, load_reference
from rigd.pipeline.training import require_training_extra, train_model
from rigd.site.floor import floor_of
from rigd.site.site import Site, SiteTake

_FOLDS = 5
log = structlog.get_logger()


def evaluate_site(
    site: Site, exam: Exam, model_folder: Path, methods: Sequence[str], progress: Progress
) -> Evaluation:
    """On the test takes and walks; a site without any has its marks left out in turn."""
    if "vgg16" in methods:
        require_training_extra()
    if not exam.has_tests:
        return _leave_marks_out(site, exam, methods, progress)
    model = Model.load(model_folder)
    trained_on = {take.fingerprint for take in model.manifest.takes}
    prints = {take: as_trained(take).fingerprint for take in site.takes()}
    seen = [take for take in prints if take.role == "reference" and prints[take] in trained_on]
    copies = [take for take in exam.takes if prints[take] in trained_on]
    for take in copies:
        if prints[take] not in map(prints.get, seen):
            raise InputError(
                f"{take.path}: a test take now, but {model_folder} was trained on it;"
                " train again first"
            )
    explanation = f"{exam.describe()}, located by a model of {len(model.manifest.marks)} marks"
    explanation += (
        f". BEWARE: {len(copies)} of them are copies of takes that it was trained on."
        if copies
        else " that has seen none of them."
    )
    needs_baselines = exam.takes and set(methods) - set(METHODS)
    reference = _same_reference(site, seen, model) if needs_baselines else None
    estimators = _estimators(model, reference, methods, progress)
    outcomes = exam.locate(model, estimators, progress)
    on_walks, walks = exam.track(model, list(estimators), progress)
    return Evaluation(
        floor_of(site), "test takes", explanation, outcomes + on_walks, walks, exam.guests
    )


def _leave_marks_out(
    site: Site, exam: Exam, methods: Sequence[str], progress: Progress
) -> Evaluation:
    takes = exam.takes
    marks = list(dict.fromkeys(take.point.id for take in takes))
    if len(marks) < 4:
        raise InputError(
            f"{site.path}: no test takes, and too few marks ({len(marks)}) to leave any out;"
            " record some with `rigd collect --test`"
        )
    folds = min(_FOLDS, len(marks))
    explanation = (
        f"The site has no test takes, so its {len(marks)} marks are left out in turn, in {folds}"
        " groups, each located by a model trained on the rest. A left-out mark lies in a gap of"
        " the survey, so errors are larger than in use."
    )
    log.info(explanation)
    # Shuffled, as every fifth mark of a grid can be one whole column of it.
    shuffled = [marks[n] for n in np.random.default_rng(0).permutation(len(marks))]
    outcomes = []
    for fold in range(folds):
        log.info(f"group {fold + 1} of {folds}")
        left_out = set(shuffled[fold::folds])
        reference = load_reference(site, [t for t in takes if t.point.id not in left_out])
        model = Model(train_model(site, reference, Recipe(), progress))
        estimators = _estimators(model, reference, methods, progress)
        outcomes += exam.at_marks(left_out).locate(model, estimators, progress)
    return Evaluation(floor_of(site), "marks left out", explanation, outcomes, (), exam.guests)


def _same_reference(site: Site, takes: Sequence[SiteTake], model: Model) -> Reference | None:
    """The survey that the model was trained on, for the baselines to start from the same."""
    if len(takes) == len(model.manifest.takes):
        reference = load_reference(site, takes)
        cameras = tuple(camera.name for camera in reference.cameras)
        radios = (reference.radio, model.manifest.radio)
        heard, trained = (radio and (radio.transmitters, radio.width_mhz) for radio in radios)
        if (heard, cameras) == (trained, model.manifest.cameras):
            return reference
    log.warning(f"no baselines: {site.path} does not hold the takes that the model was trained on")
    return None


def _estimators(
    model: Model, reference: Reference | None, methods: Sequence[str], progress: Progress
) -> dict[str, Estimator]:
    estimators: dict[str, Estimator] = {}
    for method in methods:
        if method in model.methods:
            estimators[method] = partial(model.estimate, method=method)
        elif method not in METHODS and reference:
            baseline = fit_baseline(method, reference.survey, model.coarse.networks, progress)
            estimators |= {method: baseline} if baseline else {}
    if not estimators:
        raise InputError(f"the survey lacks the sensors for {', '.join(methods)}")
    return estimators
