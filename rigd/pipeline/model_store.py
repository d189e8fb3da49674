"""A model's folder: its files, and the manifest that vouches for them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from rigd.errors import InputError
from rigd.site.config import SiteConfig, Strict
from rigd.site.points import Point
from rigd.site.radio import RadioSetup
from rigd.site.site import MODEL_FOLDER, is_site
from rigd.site.text import Name, explain
from rigd.system.terminal import counted

MANIFEST_FILE = "manifest.json"
MODEL_FORMAT = 2
MAX_MODEL_FILE_BYTES = 2**30


class TrainedTake(Strict):
    survey: str
    point: str
    fingerprint: str


class TrainedWalk(Strict):
    name: str
    fingerprint: str
    # Rows of time_s, x, y and heading_deg. A new piece begins wherever the path was lost.
    pieces: tuple[tuple[tuple[float, float, float, float], ...], ...] = ()
    stops: tuple[str, ...] = ()  # the points that hold the path in place
    rejected_stops: tuple[str, ...] = ()  # those that contradict it


class Manifest(Strict):
    format: int = MODEL_FORMAT
    rigd: str  # the version that trained it
    created: str
    seed: int
    site: SiteConfig
    marks: Annotated[tuple[Point, ...], Field(min_length=1)]  # in the networks' order
    listed_marks: tuple[Point, ...] | None = None  # all those of points.csv, surveyed or not
    cameras: tuple[str, ...]  # in the models' order
    radio: RadioSetup | None
    takes: tuple[TrainedTake, ...]  # every take that training was given
    walks: tuple[TrainedWalk, ...] = ()  # and every walk
    notes: tuple[str, ...] = ()
    sha256: dict[Name, str]  # by file name

    @property
    def id(self) -> str:
        """Tells this training from any other, wherever the model is copied."""
        return _checksum([self.created, self.sha256])[:12]

    @property
    def trained_on(self) -> str:
        """Such as "14 marks and 1 walk". The marks that training lays along a walk don't count."""
        walks = sum(bool(walk.pieces) for walk in self.walks)
        return counted({"mark": len({take.point for take in self.takes}), "walk": walks})


@dataclass(frozen=True)
class StoredModel:
    """A whole model in memory, so that nothing on disk can change under its user."""

    manifest: Manifest
    files: Mapping[str, bytes]

    def with_manifest(self) -> dict[str, bytes]:
        """Every file of its folder."""
        content = self.manifest.model_dump(mode="json")
        text = json.dumps({**content, "checksum": _checksum(content)}, indent=1)
        return {**self.files, MANIFEST_FILE: f"{text}\n".encode()}


def cameras_in_use(config: SiteConfig, manifest: Manifest) -> SiteConfig:
    """The devices to open for a model: the site's radio, and those of its cameras that it knows."""
    cameras = tuple(camera for camera in config.cameras if camera.name in manifest.cameras)
    return config.model_copy(update={"rooms": (), "cameras": cameras})


def read_model(folder: Path) -> StoredModel:
    """The model, if every byte of it is as it was written."""
    if not ((folder / MANIFEST_FILE).exists() or any(folder.glob("*.tflite"))):
        remedy = "make one with `rigd train`, or give --model"
        if is_site(folder):
            remedy = f"it is a site, whose model is {folder / MODEL_FOLDER}"
        raise InputError(f"{folder}: no model there; {remedy}")
    manifest = _read_manifest(folder / MANIFEST_FILE)
    files = {name: _read_file(folder / name) for name in manifest.sha256}
    for name, content in files.items():
        if hashlib.sha256(content).hexdigest() != manifest.sha256[name]:
            raise _damaged(folder / name, "it does not match its checksum")
    return StoredModel(manifest, files)


def _read_manifest(path: Path) -> Manifest:
    try:
        content = json.loads(_read_file(path))
    except (ValueError, RecursionError):
        raise _damaged(path, "it is not JSON") from None
    if not isinstance(content, dict):
        raise _damaged(path, "it is not a manifest")
    if isinstance(version := content.get("format"), int) and version > MODEL_FORMAT:
        raise InputError(
            f"{path}: the model has format {version}, newer than this rigd reads"
            f" ({MODEL_FORMAT}); upgrade rigd, or train again"
        )
    if content.pop("checksum", None) != _checksum(content):
        raise _damaged(path, "it does not match its checksum")
    try:
        return Manifest.model_validate(content)
    except ValidationError as error:
        raise _damaged(path, explain(error.errors()[0])) from None


def _read_file(path: Path) -> bytes:
    if not path.is_file():
        raise _damaged(path, "the file is missing")
    if path.stat().st_size > MAX_MODEL_FILE_BYTES:
        raise _damaged(path, f"it is over the limit of {MAX_MODEL_FILE_BYTES >> 30} GB")
    return path.read_bytes()


def _checksum(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: the model is damaged: {cause}; train again with `rigd train`")
