"""`site.toml`: rooms, transmitters, cameras and the radio."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from rigd.errors import InputError
from rigd.site.text import Name, explain, read_text

CONFIG_FILE = "site.toml"
MAX_CAMERAS = 8
MAX_TRANSMITTERS = 32
MAX_COORDINATE_M = 1e7
DEFAULT_FOV_DEG = 65.0
RADIO_SENSOR = "csi"
_MAX_CONFIG_BYTES = 2**20

Metres = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
Label = Annotated[str, Field(min_length=1, max_length=200)]
Location = tuple[str | int, ...]


def check_address(text: str) -> str:
    """A transmitter's address in its one spelling."""
    address = text.lower().replace("-", ":")
    if not re.fullmatch(r"([0-9a-f]{2}:){5}[0-9a-f]{2}", address):
        raise ValueError(f"{text!r} is not an address such as 02:00:00:00:00:01")
    return address


class Strict(BaseModel):
    """Refuses unknown keys, so that a typing error never passes as a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Room(Strict):
    name: Label
    outline: Annotated[tuple[tuple[Metres, Metres], ...], Field(min_length=3)]

    def contains(self, x: float, y: float) -> bool:
        """Whether the point lies inside the outline."""
        edges = zip(self.outline, (*self.outline[1:], self.outline[0]), strict=True)
        crossings = sum(
            (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)
            for (x0, y0), (x1, y1) in edges
        )
        return crossings % 2 == 1


class Transmitter(Strict):
    name: Label
    address: Annotated[str, AfterValidator(check_address)] | None = None
    position: Annotated[tuple[Metres, ...], Field(min_length=2, max_length=3)] | None = None


class CameraConfig(Strict):
    name: Name
    yaw_deg: float
    fov_deg: Annotated[float, Field(ge=10, le=170)] = DEFAULT_FOV_DEG
    device: str | None = None
    width: Annotated[int, Field(ge=16, le=8192)] = 640
    height: Annotated[int, Field(ge=16, le=8192)] = 480
    fps: Annotated[float, Field(gt=0, le=120)] = 30
    focus: Annotated[int, Field(ge=0, le=65535)] | None = None  # in the camera's own steps


class RadioConfig(Strict):
    # "netlink" (the card), "none", or the path of a FIFO or a growing log.
    source: Annotated[str, Field(min_length=1)] = "netlink"
    channel: Annotated[int, Field(ge=1, le=196)] | None = None
    width: Literal["HT20", "HT40+", "HT40-"] = "HT20"


class FloorPlan(Strict):
    image: Name  # a PNG or JPEG file in the site's folder
    extent: tuple[Metres, Metres, Metres, Metres]  # of its edges: left, bottom, right, top

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        left, bottom, right, top = self.extent
        if left >= right or bottom >= top:
            raise ValueError("extent must be [left, bottom, right, top], in metres")
        return self


class SiteConfig(Strict):
    name: Label
    rooms: tuple[Room, ...] = ()
    transmitters: Annotated[tuple[Transmitter, ...], Field(max_length=MAX_TRANSMITTERS)] = ()
    cameras: Annotated[tuple[CameraConfig, ...], Field(max_length=MAX_CAMERAS)] = ()
    radio: RadioConfig = RadioConfig()
    floor_plan: FloorPlan | None = None

    def room_at(self, x: float, y: float) -> str | None:
        """The name of the first room that holds the point."""
        return next((room.name for room in self.rooms if room.contains(x, y)), None)


def read_config(path: Path) -> SiteConfig:
    """The checked file. A fault is named with its line."""
    return parse_config(read_text(path, _MAX_CONFIG_BYTES), path)


def parse_config(text: str, path: Path | str) -> SiteConfig:
    """The same, from the text of the file that messages call `path`."""
    lines = text.splitlines()
    try:
        config = SiteConfig.model_validate(tomllib.loads("\n".join(lines) + "\n"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except ValidationError as error:
        # A mistyped key also makes the right one go missing; the former is the cause.
        first = min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        fault: tuple[Location, str] | None = first["loc"], explain(first)
    else:
        fault = _clash(config)
    if fault:
        line = _line_of(lines, fault[0])
        raise InputError(f"{path}{f', line {line}' if line else ''}: {fault[1]}")
    return config


def _clash(config: SiteConfig) -> tuple[Location, str] | None:
    """The first entry that is at odds with another."""
    unique = {"rooms": ["name"], "transmitters": ["name", "address"], "cameras": ["name", "device"]}
    for table, keys in unique.items():
        for key in keys:
            seen = set()
            for index, entry in enumerate(getattr(config, table)):
                if (value := getattr(entry, key)) in seen and value is not None:
                    return (table, index, key), f"duplicate {key} {value!r} in [[{table}]]"
                seen.add(value)
    for index, transmitter in enumerate(config.transmitters):
        if transmitter.address is None and len(config.transmitters) > 1:
            return ("transmitters", index), "with several transmitters, each needs an address"
    taken = {RADIO_SENSOR, *(transmitter.name for transmitter in config.transmitters)}
    for index, camera in enumerate(config.cameras):
        if camera.name in taken:
            return ("cameras", index, "name"), f"{camera.name!r} is another sensor's name"
    return None


def _line_of(lines: Sequence[str], location: Location) -> int | None:
    """The line that sets `location`, or else the nearest thing that encloses it.

    tomllib keeps no positions, so this parses the file up to each statement in turn.
    """
    starts = [n for n, line in enumerate(lines) if re.match(r"\s*(\[+\s*[^\W\d]|[^#]*=)", line)]
    deepest, found = 0, None
    statement: int | None = None
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        statement = start if statement is None else statement
        with suppress(tomllib.TOMLDecodeError):
            depth = _depth(tomllib.loads("\n".join(lines[:end])), location)
            if depth > deepest:
                deepest, found = depth, statement + 1
            statement = None
        if deepest == len(location):
            break
    return found


def _depth(value: Any, location: Location) -> int:
    for depth, part in enumerate(location):
        try:
            value = value[part]
        except (LookupError, TypeError):
            return depth
    return len(location)
