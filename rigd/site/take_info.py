"""`take.json`: what rigd knows of a take beyond its files."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError

from rigd.errors import InputError
from rigd.site.config import Strict
from rigd.site.points import Place, Point, Role
from rigd.site.text import explain, read_text

INFO_FILE = "take.json"
TAKE_FORMAT = 1


class FrameSetInfo(Strict):
    time_s: Annotated[float, Field(ge=0, le=1e6)]  # since the take's start
    skew_ms: float  # between its first and its last frame


class TakeInfo(Strict):
    """Every field is optional: `{"role": "test"}` is a whole file."""

    format: int = TAKE_FORMAT
    role: Role | None = None
    point: str | None = None
    x: float | None = None  # this and the next two: the point's, when it was recorded
    y: float | None = None
    heading_deg: float | None = None
    stops: dict[str, Place] | None = None  # of a walk: the same, by point
    survey: str | None = None
    started: str | None = None  # ISO 8601
    recorded_at: str | None = None  # ISO 8601: what `import` could learn instead of `started`
    duration_s: float | None = None
    packets: int | None = None
    senders: dict[str, int] = Field(default_factory=dict)
    skipped: dict[str, int] = Field(default_factory=dict)
    frame_sets: tuple[FrameSetInfo, ...] = ()
    settings: dict[str, Any] = Field(default_factory=dict)
    problems: tuple[str, ...] = ()  # what made it weak, as seen while recording
    sha256: dict[str, str] = Field(default_factory=dict)  # by file name
    logs: dict[str, str] | None = None  # by transmitter: checksums of the logs that were merged

    @property
    def date_s(self) -> float | None:
        """About when it was recorded, in seconds since 1970."""
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(self.started or self.recorded_at or "").timestamp()
        return None

    @property
    def place(self) -> Place | None:
        """Where it was recorded."""
        if self.x is None or self.y is None:
            return None
        return Place(self.x, self.y, self.heading_deg or 0.0)

    def at(self, point: Point) -> Self:
        """As a take of this point."""
        return self.model_copy(update={"point": point.id, **point.place._asdict()})

    def to_file(self) -> bytes:
        return f"{self.model_dump_json(indent=1, exclude_none=True)}\n".encode()


def read_info(folder: Path) -> TakeInfo:
    """The take's `take.json`; without one, the defaults."""
    path = folder / INFO_FILE
    if not path.exists():
        return TakeInfo()
    try:
        content = json.loads(read_text(path))
        version = content.get("format") if isinstance(content, dict) else None
        if isinstance(version, int) and version > TAKE_FORMAT:
            raise InputError(f"{path}: format {version} is from a newer rigd; upgrade rigd")
        return TakeInfo.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error.errors()[0])}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged, not JSON: {error}") from None


def with_info(files: Mapping[str, bytes], info: TakeInfo) -> dict[str, bytes]:
    """A take's files together with their `take.json`."""
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return {**files, INFO_FILE: info.model_copy(update={"sha256": sums}).to_file()}
