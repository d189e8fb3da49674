"""From a site's reference takes to a model."""

import hashlib
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import structlog

from rigd.errors import InputError
from rigd.models.networks.recipe import Recipe
from rigd.models.observation import Progress
from rigd.models.vision.mapping.mapper import build_map
from rigd.pipeline.model_shelf import check_replaceable, model_shelf
from rigd.pipeline.model_store import Manifest, StoredModel
from rigd.pipeline.survey import Reference, as_trained, load_reference
from rigd.site.site import Site
from rigd.system.atomic import fill

log = structlog.get_logger()


def train_site(site: Site, folder: Path, recipe: Recipe, progress: Progress) -> StoredModel:
    """Train on every reference take. The folder holds its old model until the new one is whole."""
    check_replaceable(folder)
    reference = load_reference(site, site.takes("reference"))
    shelf = model_shelf(folder)
    with shelf.staging() as draft:
        model = train_model(site, reference, recipe, progress)
        fill(draft, model.with_manifest(), folder)
        if kept := shelf.replace(draft):
            log.info(f"the model before is kept in {kept}; `rigd train --undo` puts it back")
    for warning in (*reference.warnings(), *model.manifest.notes):
        log.warning(warning)
    return model


def train_model(
    site: Site, reference: Reference, recipe: Recipe, progress: Progress
) -> StoredModel:
    """The networks and, where the pictures allow one, the landmark map."""
    require_training_extra()
    from rigd.models.training import train_coarse

    files = train_coarse(reference.survey, recipe, progress)
    landmarks = build_map(reference.survey, progress)
    files |= landmarks.files
    manifest = Manifest(
        rigd=version("rigd"),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seed=recipe.seed,
        site=site.config,
        marks=reference.marks,
        listed_marks=tuple(point for point in site.points.values() if point.role == "reference"),
        cameras=tuple(camera.name for camera in reference.cameras),
        radio=reference.radio,
        takes=tuple(map(as_trained, reference.takes)),
        notes=landmarks.notes if reference.cameras else (),
        sha256={name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    )
    return StoredModel(manifest, files)


def require_training_extra() -> None:
    """Say how to get TensorFlow, where it is missing."""
    if not all(map(find_spec, ("tensorflow", "keras", "huggingface_hub", "safetensors"))):
        raise InputError(
            "training needs TensorFlow, which is in the extra `train`:"
            " run pip install '.[train]' in rigd's checkout"
        )
