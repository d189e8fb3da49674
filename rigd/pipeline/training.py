"""From a site's reference takes to a model."""

import hashlib
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import structlog

from rigd.errors import InputError
from rigd.models.fingerprinting.description import DESCRIPTION_FILE, NETWORK_FILES
from rigd.models.observation import Progress
from rigd.models.vision.landmark_map import MAP_FILE
from rigd.models.vision.mapping.mapper import build_map
from rigd.pipeline.model_store import MANIFEST_FILE, Manifest, StoredModel
from rigd.pipeline.survey import Reference, as_trained, load_reference
from rigd.site.site import Site
from rigd.system.atomic import fill, put_in_place, staging

log = structlog.get_logger()


def train_site(site: Site, folder: Path, seed: int, progress: Progress) -> StoredModel:
    """Train on every reference take. The folder holds its old model until the new one is whole."""
    _check_replaceable(folder)
    reference = load_reference(site, site.takes("reference"))
    with staging(folder) as draft:
        model = train_model(site, reference, seed, progress)
        fill(draft, model.with_manifest(), folder)
        _check_replaceable(folder)
        put_in_place(draft, folder)
    for warning in (*reference.warnings(), *model.manifest.notes):
        log.warning(warning)
    return model


def train_model(site: Site, reference: Reference, seed: int, progress: Progress) -> StoredModel:
    """The networks and, where the pictures allow one, the landmark map."""
    require_training_extra()
    from rigd.models.coarse.training import train_networks

    files = train_networks(reference.survey, seed, progress)
    landmarks = build_map(reference.survey, progress)
    files |= landmarks.files
    manifest = Manifest(
        rigd=version("rigd"),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seed=seed,
        site=site.config,
        marks=reference.marks,
        cameras=tuple(camera.name for camera in reference.cameras),
        radio=reference.radio,
        takes=tuple(map(as_trained, reference.takes)),
        notes=landmarks.notes if reference.cameras else (),
        sha256={name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    )
    return StoredModel(manifest, files)


def _check_replaceable(folder: Path) -> None:
    """Training replaces the folder as a whole, so it must hold a model or nothing."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: a file, where the model's folder should go")
    names = {entry.name for entry in folder.iterdir()} if folder.exists() else set()
    ours = {MANIFEST_FILE, DESCRIPTION_FILE, MAP_FILE, *NETWORK_FILES.values()}
    if names == {MANIFEST_FILE} and b'"rigd"' not in (folder / MANIFEST_FILE).read_bytes():
        ours = set()  # a common name
    if others := sorted(names - ours):
        raise InputError(
            f"{folder}: holds {others[0]}, which is no part of a model and would be lost;"
            " move it, or give another --out"
        )


def require_training_extra() -> None:
    """Say how to get TensorFlow, where it is missing."""
    if not all(map(find_spec, ("tensorflow", "keras", "huggingface_hub", "safetensors"))):
        raise InputError(
            "training needs TensorFlow, which is in the extra `train`:"
            " run pip install '.[train]' in rigd's checkout"
        )
