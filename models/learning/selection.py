"""Which of a survey's readings are learned from and used: the recipe's ablations."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from rigd.models.errors import ModelError
from rigd.models.observation import Survey


def _listed(value: Any) -> Any:
    """A list may also be written as one item, or as text with commas."""
    if isinstance(value, list | tuple):
        return value
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else [value]


Item = TypeVar("Item")
Listed = Annotated[tuple[Item, ...], BeforeValidator(_listed)]
Names = Annotated[Listed[str], Field(min_length=1)]
Antenna = Annotated[int, Field(ge=1, le=3)]


class Selection(BaseModel):
    """None is all there are."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    cameras: Names | None = None
    transmitters: Names | None = None
    antennas: Annotated[Listed[Antenna], Field(min_length=1)] = (1, 2, 3)
    # A sample holds this many of each transmitter's newest packets, in training and in use.
    packets: Annotated[int, Field(ge=1, le=4_000)] | None = None

    def camera_indices(self, survey: Survey) -> list[int] | None:
        return _indices("camera", self.cameras, [camera.name for camera in survey.cameras])

    def transmitter_indices(self, survey: Survey) -> list[int] | None:
        return _indices("transmitter", self.transmitters, survey.transmitter_names)


def _indices(kind: str, chosen: Sequence[str] | None, names: Sequence[str]) -> list[int] | None:
    if chosen is None:
        return None
    if unknown := [name for name in chosen if name not in names]:
        raise ModelError(
            f"the recipe names the {kind} {unknown[0]!r}, but the survey has"
            f" {', '.join(names) or 'none'}"
        )
    return [index for index, name in enumerate(names) if name in chosen]
