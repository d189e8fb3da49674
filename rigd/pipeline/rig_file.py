"""RIG.json: one trolley's cameras, as `rigd calibrate` found them."""

import json
import re
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import structlog
from pydantic import AfterValidator, Field, ValidationError, model_validator
from scipy.spatial.transform import Rotation

from rigd.errors import InputError
from rigd.models.arrays import Floats, Ints
from rigd.models.vision.features.cylinder import working_size
from rigd.models.vision.geometry.rig import AHEAD, NO_SIZE, Rig
from rigd.models.vision.landmark_map import MAP_FILE
from rigd.pipeline.model_store import Manifest
from rigd.site.config import MAX_CAMERAS, SiteConfig, Strict
from rigd.site.text import Name, explain, read_text

RIG_FORMAT = 1
MAX_NAME_LENGTH = 64
_MAX_BYTES = 2**20
_ANGLES = "ZYX"  # yaw, then pitch downwards, then roll
_WIDEST_FOCAL, _NARROWEST_FOCAL = 0.1, 20.0  # in picture widths

Side = Annotated[int, Field(ge=1, le=8192)]
Degrees = Annotated[float, Field(ge=-360, le=360)]
Metres = Annotated[float, Field(ge=-3, le=3)]
Seconds = Annotated[float, Field(ge=-0.5, le=0.5)]
Distortion = Annotated[float, Field(ge=-10, le=10)]
log = structlog.get_logger()


def check_rig_name(name: str) -> str:
    if name.strip() and name.isprintable() and len(name) <= MAX_NAME_LENGTH:
        return name
    raise ValueError(f"a name has 1 to {MAX_NAME_LENGTH} printable characters")


class RigCamera(Strict):
    """docs/rig.md says what each field means."""

    name: Name
    width: Side
    height: Side
    fov_deg: Annotated[float, Field(ge=1, le=179)]
    focal_px: float
    centre_px: tuple[float, float]
    distortion: tuple[Distortion, Distortion]
    yaw_deg: Degrees
    pitch_deg: Degrees
    roll_deg: Degrees
    position_m: tuple[Metres, Metres, Metres]
    readout_s: Seconds
    delay_s: Seconds

    @model_validator(mode="after")
    def _lens_fits_picture(self) -> Self:
        if not _WIDEST_FOCAL <= self.focal_px / self.width <= _NARROWEST_FOCAL:
            raise ValueError(f"focal_px does not fit a picture that is {self.width} pixels wide")
        size = np.array([self.width, self.height])
        if (np.abs(self.centre_px - (size - 1) / 2) > size / 8).any():
            raise ValueError(
                f"centre_px is far from the middle of a {self.width}x{self.height} picture; for"
                " another size, calibrate again"
            )
        return self


class RigFile(Strict):
    format: int = RIG_FORMAT
    name: Annotated[str, AfterValidator(check_rig_name)]
    site: str  # whose survey the heights are measured from
    model: str  # the id of the one that it was fitted to
    created: str
    doubt_m: Annotated[float, Field(ge=0, le=3)]  # what it adds to a fix's error
    cameras: Annotated[tuple[RigCamera, ...], Field(min_length=1, max_length=MAX_CAMERAS)]

    def check_against(self, manifest: Manifest) -> None:
        """Refuse a model that it can't serve."""
        if MAP_FILE not in manifest.sha256:
            raise InputError(
                f"the model has no landmark map, so the rig {self.name!r} is of no use"
            )
        if sorted(own := [camera.name for camera in self.cameras]) != sorted(manifest.cameras):
            raise InputError(
                f"the rig file of {self.name!r} has the cameras {', '.join(own)}, but the model has"
                f" {', '.join(manifest.cameras)}: run `rigd calibrate` with this model"
            )

    def warn_of_other_site(self, manifest: Manifest) -> None:
        if self.site != manifest.site.name:
            log.warning(
                f"the rig {self.name!r} was calibrated at {self.site!r}: unless one trolley"
                f" surveyed both that and {manifest.site.name!r}, run `rigd calibrate` here"
            )

    def rig_for(self, manifest: Manifest) -> Rig:
        """With the cameras in the model's order."""
        self.check_against(manifest)
        cameras = sorted(self.cameras, key=lambda camera: manifest.cameras.index(camera.name))

        def column(*fields: str) -> Floats:
            return np.array([np.hstack([getattr(c, field) for field in fields]) for c in cameras])

        size = column("width", "height").astype(np.intp)
        lens = column("focal_px", "centre_px", "distortion")
        lens[:, 1:3] -= (size - 1) / 2
        lens[:, :3] *= _working_scale(size)
        angles = column("yaw_deg", "pitch_deg", "roll_deg") * (1, -1, 1)
        rotation = Rotation.from_euler(_ANGLES, angles, degrees=True).as_matrix() @ AHEAD
        fov_deg, readout_s, delay_s = column("fov_deg", "readout_s", "delay_s").T
        return Rig(size, fov_deg, lens, rotation, column("position_m"), readout_s, delay_s)

    def applied_to(self, config: SiteConfig) -> SiteConfig:
        """With the cameras set to give the pictures that were calibrated, and facing as they do."""
        changes = {
            camera.name: camera.model_dump(include={"width", "height", "yaw_deg"})
            for camera in self.cameras
            if (camera.width, camera.height) != NO_SIZE
        }
        cameras = tuple(each.model_copy(update=changes.get(each.name)) for each in config.cameras)
        return config.model_copy(update={"cameras": cameras})

    def text(self) -> str:
        spread = json.dumps(self.model_dump(), indent=2, ensure_ascii=False)
        return (
            re.sub(r"\[\n([-+\de.,\s]+)\]", lambda m: f"[{' '.join(m[1].split())}]", spread) + "\n"
        )


def cameras_of(rig: Rig, names: tuple[str, ...]) -> tuple[RigCamera, ...]:
    """To as many digits as matter."""
    pixels = rig.lens[:, :3] / _working_scale(rig.size)
    pixels[:, 1:] += (rig.size - 1) / 2
    angles = Rotation.from_matrix(rig.rotation @ AHEAD.T).as_euler(_ANGLES, degrees=True)
    yaw, pitch, roll = (angles * (1, -1, 1)).round(3).T
    columns = {
        "name": np.array(names),
        "width": rig.size[:, 0],
        "height": rig.size[:, 1],
        "fov_deg": rig.fov_deg,
        "focal_px": pixels[:, 0].round(2),
        "centre_px": pixels[:, 1:].round(2),
        "distortion": rig.lens[:, 3:].round(5),
        "yaw_deg": yaw,
        "pitch_deg": pitch,
        "roll_deg": roll,
        "position_m": rig.offset.round(4),
        "readout_s": rig.readout_s.round(5),
        "delay_s": rig.delay_s.round(5),
    }
    return tuple(
        RigCamera(**{key: values[row].tolist() for key, values in columns.items()})
        for row in range(len(rig))
    )


def read_rig_file(path: Path) -> RigFile:
    """The checked file. A fault is named with its camera and key."""
    try:
        content = json.loads(read_text(path, _MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(content, dict) or not {"format", "cameras"} <= content.keys():
        raise InputError(f"{path}: not a rig file; `rigd calibrate` writes one")
    if content["format"] != RIG_FORMAT:
        raise InputError(
            f"{path}: its format is {content['format']!r}, but this rigd reads rig files of format"
            f" {RIG_FORMAT}; upgrade rigd, or run `rigd calibrate` again"
        )
    try:
        return RigFile.model_validate(content)
    except ValidationError as error:
        first = min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        number = next((part for part in first["loc"] if isinstance(part, int)), None)
        where = "" if number is None else f", entry {number + 1} of the cameras"
        raise InputError(f"{path}{where}: {explain(first)}") from None


def _working_scale(size: Ints) -> Floats:
    """Working pixels for each recorded one, as a column."""
    scale: Floats = (working_size(size.T)[0] / size[:, 0])[:, None]
    return scale
