"""What rigd publishes: a fix, the belief behind it, and the sensors' health."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

FIX_TOPIC, BELIEF_TOPIC, HEALTH_TOPIC = b"fix", b"belief", b"health"
CovarianceRow = tuple[float | None, float | None, float | None]


class Published(BaseModel):
    """Readers ignore fields that they don't know, so later versions may add some."""

    model_config = ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
        validate_by_name=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )

    version: Literal[1] = Field(default=1, alias="schema")
    """The version of this format."""
    time: float
    """When it was sensed, in seconds since 1970 (UTC)."""


class Fix(Published):
    """Where the rig is. What is unknown is null."""

    frame: int | None = None
    """The frame set's number."""
    status: Literal["fine", "coarse", "none"] = "none"
    """fine: from landmarks. coarse: from the networks. none: no position."""
    x: float | None = None
    """Metres, in the site's frame."""
    y: float | None = None
    """Metres, in the site's frame."""
    heading_deg: float | None = None
    """Counter-clockwise from +x, between -180 and 180."""
    radius95_m: Annotated[float, Field(ge=0)] | None = None
    """The truth lies this close, 95 times in 100."""
    covariance: tuple[CovarianceRow, CovarianceRow, CovarianceRow] | None = None
    """Of x and y in metres and the heading in radians. Without a heading, its entries are null."""
    velocity: tuple[float, float] | None = None
    """Metres a second, along the site's x and y."""
    turn_rate_deg_s: float | None = None
    """Counter-clockwise."""
    room: str | None = None
    """The room whose outline holds the position."""
    point: str | None = None
    """The nearest reference mark."""
    sensors: tuple[str, ...] = ()
    """Those that were really used: "csi" and cameras' names."""
    warnings: tuple[str, ...] = ()
    """What is amiss, in plain words."""
    latency_ms: float | None = None
    """From the capture of the set's last frame until the fix was published."""
    rig: str | None = None
    """The rig's name."""
    model: str | None = None
    """The model's id, which each training changes."""

    def with_warnings(self, warnings: tuple[str, ...]) -> Self:
        """The same fix, with these after its own."""
        return self.model_copy(update={"warnings": (*self.warnings, *warnings)})

    def with_latency(self, seconds: float) -> Self:
        """The same fix, stamped as it leaves."""
        return self.model_copy(update={"latency_ms": round(1000 * seconds, 1)})

    def describe(self) -> str:
        """One line for a person."""
        words = [f"{self.status:6}"]
        if self.x is not None and self.y is not None:
            words.append(f"x {self.x:7.3f}  y {self.y:7.3f}")
        if self.radius95_m is not None:
            words.append(f"+-{self.radius95_m:.2f} m")
        if self.heading_deg is not None:
            words.append(f"heading {self.heading_deg:6.1f}")
        if self.velocity is not None:
            words.append(f"{math.hypot(*self.velocity):.2f} m/s")
        if self.point is not None:
            words.append(f"{f'{self.room}, ' if self.room else ''}near {self.point}")
        if self.warnings:
            words.append(f"({'; '.join(self.warnings)})")
        return "  ".join(words)


class Belief(Published):
    """The probability of each mark: the networks', or spread round the pose of a fine fix."""

    marks: dict[str, float]
    """By id. Marks below one in a thousand are left out."""


class SensorHealth(BaseModel):
    name: str
    kind: Literal["transmitter", "camera"]
    state: str
    """"ok", or what is wrong: "silent", "lost", "frozen", "black", ..."""
    rate_hz: float
    """Packets or frames a second."""
    rss_dbm: float | None = None


class Health(Published):
    """How the sensors and the daemon fare. Counts are totals since the daemon started."""

    sensors: tuple[SensorHealth, ...] = ()
    overruns: int = 0
    """Times that a buffer lost packets or frames before capture read them."""
    dropped_samples: int = 0
    """Samples that a newer one overtook before inference got to them."""
    restarts: int = 0
    """Of the capture and inference processes."""


@dataclass(frozen=True)
class Update:
    """All that the daemon has to say about one moment."""

    fix: Fix
    belief: Belief | None
    health: Health
