"""From a site's reference takes and walks to a model."""

import hashlib
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import structlog

from rigd.errors import InputError, in_extra
from rigd.models.learning.pretrained import MOBILENET, pretrained_weights
from rigd.models.learning.processor import NO_AVX, TRAIN_ELSEWHERE, lacks_avx
from rigd.models.memo import Arrays, Memo, from_array, to_array
from rigd.models.networks.recipe import Recipe
from rigd.models.observation import Progress, Survey
from rigd.models.vision.mapping.mapper import NO_MAP, build_map
from rigd.pipeline.digests import digest_of
from rigd.pipeline.model_shelf import check_replaceable, kept_models, model_shelf
from rigd.pipeline.model_store import Manifest, StoredModel
from rigd.pipeline.stage_cache import cached, trim_cache
from rigd.pipeline.survey import Reference, as_trained, load_reference
from rigd.pipeline.survey_walks import as_trained_walks
from rigd.site.points import Point
from rigd.site.site import Site
from rigd.site.take import parse_frame_file
from rigd.system.atomic import fill

log = structlog.get_logger()


def train_site(site: Site, folder: Path, recipe: Recipe, progress: Progress) -> StoredModel:
    """Train on every reference recording. The old model stays until the new one is whole."""
    check_replaceable(folder)
    reference = load_reference(site, site.takes("reference"), site.walks("reference"))
    shelf = model_shelf(folder)
    with shelf.staging() as draft:
        model = train_model(site, reference, recipe, progress)
        fill(draft, model.with_manifest(), folder)
        if kept := shelf.replace(draft):
            log.info(f"the model before is kept in {kept}; `rigd train --undo` puts it back")
            log.info(f"set aside until you delete it: {kept_models(folder)}")
    for warning in (*reference.warnings(), *model.manifest.notes):
        log.warning(warning)
    return model


def train_model(
    site: Site, reference: Reference, recipe: Recipe, progress: Progress
) -> StoredModel:
    """The landmark map, where the pictures allow one; then the networks, at the places it gives."""
    require_training_extra()
    _require_stops(site, reference.survey)
    if reference.cameras:
        pretrained_weights(MOBILENET)  # a failed download should not cost the wait for the map
    from threadpoolctl import threadpool_limits

    # One thread adds in a repeatable order, so what was kept is what this training would get.
    with threadpool_limits(1):
        return _trained(site, reference, recipe, progress)


def _trained(site: Site, reference: Reference, recipe: Recipe, progress: Progress) -> StoredModel:
    memo = _memo_of(reference)
    landmarks = build_map(reference.survey, progress, memo)
    survey = landmarks.survey
    if len(survey.mark_names) < 2:
        first = "".join(f" ({warning})" for warning in reference.warnings()[:1])
        causes = " ".join(note for note in landmarks.notes if not note.startswith(NO_MAP))
        raise InputError(f"{site.path}: nothing to train on{first}. {causes}")
    from rigd.models.training import train_coarse

    files = train_coarse(survey, recipe, progress, memo) | landmarks.files
    trim_cache()
    typed = {mark.id: mark for mark in reference.marks}
    marks = tuple(
        typed.get(name) or Point(id=name, x=x, y=y)
        for name, (x, y) in zip(survey.mark_names, survey.marks_xy.tolist(), strict=True)
    )
    manifest = Manifest(
        rigd=version("rigd"),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seed=recipe.seed,
        site=site.config,
        marks=marks,
        listed_marks=tuple(point for point in site.points.values() if point.role == "reference"),
        cameras=tuple(camera.name for camera in reference.cameras),
        radio=reference.radio,
        takes=tuple(map(as_trained, reference.takes)),
        walks=tuple(as_trained_walks(reference.walks, landmarks.paths)),
        notes=landmarks.notes if reference.cameras or reference.walks else (),
        sha256={name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    )
    return StoredModel(manifest, files)


def _require_stops(site: Site, survey: Survey) -> None:
    """Without takes, only a walk's stops give the axes. Two are the least that can."""
    if not survey.visits and all(len({stop.xy for stop in one.stops}) < 2 for one in survey.walks):
        raise InputError(
            f"{site.path}: nothing to train on. Walk {survey.walks[0].name} needs stops on three"
            " points that are not in a row. If the rig stood on points of points.csv, type them"
            " into the walk's stops.csv, with the columns time_s and point"
        )


def _memo_of(reference: Reference) -> Memo:
    """A stage that is not run again reads no frames, so those it could not use are kept too."""
    recordings = {one: digest_of(one) for one in (*reference.takes.values(), *reference.walks)}
    radio = reference.radio and (reference.radio.transmitters, reference.radio.width_mhz)
    listening = repr(radio)

    def bad_frames() -> dict[str, dict[str, str]]:
        return {
            digest: {name: why for name, why in one.problems.items() if parse_frame_file(name)}
            for one, digest in recordings.items()
            if one.problems
        }

    def memo(inputs: str, stage: Callable[[], Arrays]) -> Arrays:
        arrays = cached(listening + inputs, lambda: stage() | {"bad": to_array(bad_frames())})
        if known := from_array(arrays.pop("bad")):
            for one, digest in recordings.items():
                one.problems |= known.get(digest, {})
        return arrays

    return memo


def require_training_extra() -> None:
    """Say how to get TensorFlow, where it is missing."""
    if lacks_avx():
        raise InputError(f"{NO_AVX}; {TRAIN_ELSEWHERE}")
    needed = "tensorflow", "keras", "huggingface_hub", "safetensors", "threadpoolctl"
    if not all(map(find_spec, needed)):
        raise InputError(f"training needs TensorFlow, {in_extra('train')}")
