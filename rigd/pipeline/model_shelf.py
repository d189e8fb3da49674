"""Put a model in its folder, and keep the one before so that a retraining can be undone."""

from pathlib import Path

from rigd.errors import InputError
from rigd.pipeline.model_store import MANIFEST_FILE, Manifest, read_model
from rigd.site.outputs import check_outputs
from rigd.system.atomic import location
from rigd.system.shelf import SET_ASIDE, Shelf, bytes_in
from rigd.system.terminal import counted, size_text

# A manifest's own list can't be asked: a damaged model must be replaceable too.
_MODEL_SUFFIXES = (".tflite", ".npz")
_MODEL_FILES = (MANIFEST_FILE, "networks.json", "coarse.json", "training.json")


def model_shelf(folder: Path) -> Shelf:
    """Earlier models lie beside the folder: `model.set-aside/model.1` ..."""
    place = location(folder)
    return Shelf(place, place.with_name(place.name + SET_ASIDE))


def kept_models(folder: Path) -> str | None:
    """How many there are and what room they take, as nothing but the user deletes them."""
    shelf = model_shelf(folder)
    if not (kept := shelf.kept().values()):
        return None
    models = counted({"earlier model": len(kept)})
    return f"{models} in {shelf.folder}, {size_text(bytes_in(kept))}"


def check_replaceable(folder: Path) -> None:
    """Training replaces the folder as a whole, so it must hold a model or nothing."""
    check_outputs([folder])
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: a file, where the model's folder should go")
    names = {entry.name for entry in folder.iterdir()} if folder.exists() else set()
    manifest = (
        (folder / MANIFEST_FILE).read_text(errors="replace") if MANIFEST_FILE in names else ""
    )
    ours = {name for name in names if name in _MODEL_FILES or name.endswith(_MODEL_SUFFIXES)}
    if '"rigd"' in manifest:
        ours |= {name for name in names if f'"{name}":' in manifest}
    elif not any(name.endswith(".tflite") for name in names):
        ours = set()  # common names
    if others := sorted(names - ours):
        raise InputError(
            f"{folder}: holds {others[0]}, which is no part of a model and would be lost from it;"
            " move it, or give another --out"
        )


def restore_model(folder: Path, number: int | None) -> tuple[Manifest, Path | None]:
    """Put a kept model back, by default the latest. Also says where the one it replaces is kept."""
    shelf = model_shelf(folder)
    with shelf.held():
        kept = shelf.kept()
        if (chosen := kept.get(number or max(kept, default=0))) is None:
            there = ", ".join(path.name for path in kept.values()) or "none"
            raise InputError(f"{folder}: no such earlier model; {shelf.folder} holds {there}")
        manifest = read_model(chosen).manifest
        check_replaceable(folder)
        return manifest, shelf.replace(chosen)
