"""`networks.json`: what the run time must know besides the .tflite files."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

DESCRIPTION_FILE = "networks.json"
NETWORK_FILES = {"mi-frm": "mi_frm.tflite", "sc-afn": "sc_afn.tflite", "lc-dnn": "lc_dnn.tflite"}
TONES = 30


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Links(_Strict):
    """The antennas and streams on which every mark has heard one transmitter."""

    antennas: tuple[bool, bool, bool]
    streams: Annotated[int, Field(ge=1, le=3)]


class RadioLayout(_Strict):
    """How packets become LC-DNN's input."""

    # By transmitter; None for one that too few marks have heard.
    links: Annotated[list[Links | None], Field(min_length=1)]
    # The cards' own filters: the mean amplitude of each tone over the survey.
    response: Annotated[list[PositiveFloat], Field(min_length=TONES, max_length=TONES)]

    @property
    def streams(self) -> int:
        return max((links.streams for links in self.links if links), default=1)


class CameraLayout(_Strict):
    """How pictures become SC-AFN's input. It is the same for all, so that their order is free."""

    cameras: PositiveInt
    fov_deg: Annotated[float, Field(gt=0, lt=180)]


class Description(_Strict):
    """The whole file."""

    marks_xy: Annotated[list[tuple[float, float]], Field(min_length=2)]
    spacing_m: PositiveFloat
    radio: RadioLayout | None
    pictures: CameraLayout | None
    # By method: `radius95_m` over the spread of the belief.
    radius_factors: dict[str, PositiveFloat]
