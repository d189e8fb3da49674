"""The finished map, and its file."""

import io
import zipfile
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from rigd.models.arrays import Floats, Ints, Table
from rigd.models.errors import ModelError
from rigd.models.vision.features.descriptors import Projection
from rigd.models.vision.geometry.rig import Rays, Rig
from rigd.models.vision.map_migrations import MIGRATIONS

MAP_FILE = "landmarks.npz"
_FORMAT = 3
# Until the map has been tried on its own survey.
FINE_WEIGHT, CHANGED_SHARE = 0.0, 0.25


@dataclass(frozen=True)
class Landmarks(Table):
    """Landmarks as each keyframe saw them, ordered by keyframe."""

    keyframe: Ints
    point: Ints  # the same for all observations of one landmark
    observations: Ints  # how many the landmark has
    origin: Floats  # (n, 3) of the camera
    direction: Floats  # (n, 3)
    inverse_depth: Floats  # 1/m
    sigma: Floats  # standard deviation of the inverse depth; infinite if one keyframe alone saw it
    noise: Floats
    extent: Floats
    descriptor: Ints  # packed
    commonness: Floats  # the similarity that chance alone reaches
    word: Ints  # in the search index, or -1

    @property
    def rays(self) -> Rays:
        return Rays(self.origin, self.direction, self.noise, self.extent)


@dataclass(frozen=True)
class Keyframes(Table):
    """The keyframes, where the pictures put them."""

    mark: Ints
    position: Floats  # (n, 3)
    heading: Floats
    variance: Floats  # of the position, x and y summed


@dataclass(frozen=True)
class Constants:
    words: Floats  # (words, descriptor size)
    centre_variance: Floats  # of where the rig's centre is among its cameras, x and y summed
    height_scatter_m: Floats  # of the rig, from one keyframe to the next
    fine_weight: Floats  # the evidence that a fine fix needs
    changed_share: Floats  # of a view contradicted, above which its place has changed


@dataclass(frozen=True)
class LandmarkMap:
    rig: Rig
    projection: Projection
    keyframes: Keyframes
    landmarks: Landmarks
    constants: Constants

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {"format": _FORMAT}
        for part in fields(self):
            table = getattr(self, part.name)
            arrays |= {f"{part.name}.{f.name}": getattr(table, f.name) for f in fields(table)}
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "LandmarkMap":
        try:
            arrays = dict(np.load(io.BytesIO(data)))
            for version, migrate in MIGRATIONS.items():
                if arrays["format"] == version:
                    arrays = migrate(arrays) | {"format": version + 1}
            if arrays["format"] != _FORMAT:
                raise ModelError(f"{MAP_FILE} is from another version of rigd: train again")
            parts: dict[str, Any] = {part.name: part.type for part in fields(cls)}
            return cls(**{
                name: table(**{f.name: arrays[f"{name}.{f.name}"] for f in fields(table)})
                for name, table in parts.items()
            })  # fmt: skip
        except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise ModelError(f"{MAP_FILE} is damaged: train again") from error
