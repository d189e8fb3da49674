"""A family's files, and its JSON file: what the run time must know besides the .tflite files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from rigd.models.errors import ModelError
from rigd.models.observation import View, Views

TONES = 30

Position = Literal["mean", "class"]
Parsed = TypeVar("Parsed", bound=BaseModel)


@dataclass(frozen=True)
class Family:
    """The names of three methods: for the radio, for the pictures, and their fusion."""

    description_file: str
    radio: str
    pictures: str
    fused: str
    amplitudes_only: bool = False

    @property
    def methods(self) -> tuple[str, str, str]:
        return self.fused, self.pictures, self.radio

    @property
    def files(self) -> set[str]:
        return {self.description_file, *map(file_of, self.methods)}


ESTIMATORS = Family("coarse.json", "csi-match", "view-match", "belief-product")
NETWORKS = Family("networks.json", "lc-dnn", "sc-afn", "mi-frm", amplitudes_only=True)
# A model of format 1 holds rigd's own estimators under the networks' names.
RELEASED = replace(NETWORKS, amplitudes_only=False)


def file_of(method: str) -> str:
    return f"{method.replace('-', '_')}.tflite"


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Links(_Strict):
    """The antennas and streams on which every mark has heard one transmitter."""

    antennas: tuple[bool, bool, bool]
    streams: Annotated[int, Field(ge=1, le=3)]


class RadioLayout(_Strict):
    """How packets become tensors."""

    # By transmitter; None for one that too few marks have heard.
    links: Annotated[list[Links | None], Field(min_length=1)]
    # The cards' own filters: the mean amplitude of each tone over the survey.
    response: Annotated[list[PositiveFloat], Field(min_length=TONES, max_length=TONES)]
    # Where the recipe limits them: how many of each transmitter's newest packets are used.
    packets: PositiveInt | None = None

    @property
    def streams(self) -> int:
        return max((links.streams for links in self.links if links), default=1)


class CameraLayout(_Strict):
    """How pictures become tensors. It is the same for all, so that their order is free."""

    cameras: PositiveInt
    fov_deg: Annotated[float, Field(gt=0, lt=180)]
    # Where the recipe leaves cameras out: the indices of the others.
    chosen: list[NonNegativeInt] | None = None

    @property
    def used(self) -> Sequence[int]:
        return self.chosen or range(self.cameras)

    def seen(self, views: Views) -> dict[int, View]:
        """By camera, the views that are used."""
        return {at: view for at, view in enumerate(views) if view is not None and at in self.used}


class Description(_Strict):
    """The whole file."""

    marks_xy: Annotated[list[tuple[float, float]], Field(min_length=2)]
    spacing_m: PositiveFloat
    radio: RadioLayout | None
    pictures: CameraLayout | None
    # By method: `radius95_m` over the spread of the belief.
    radius_factors: dict[str, PositiveFloat]
    position: Position = "mean"


def content(files: Mapping[str, bytes], name: str) -> bytes:
    if name not in files:
        raise ModelError(f"{name}: missing from the model")
    return files[name]


def parsed(kind: type[Parsed], files: Mapping[str, bytes], name: str) -> Parsed:
    """One of a model's JSON files, checked."""
    try:
        return kind.model_validate_json(content(files, name))
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"])
        raise ModelError(f"{name}: {where}{first['msg']}") from error
