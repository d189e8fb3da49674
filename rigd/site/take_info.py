"""`take.json`: what rigd knows of a take beyond its files."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from rigd.errors import InputError
from rigd.site.config import Strict
from rigd.site.points import Role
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
    survey: str | None = None
    started: str | None = None  # ISO 8601
    duration_s: float | None = None
    packets: int | None = None
    senders: dict[str, int] = Field(default_factory=dict)
    skipped: dict[str, int] = Field(default_factory=dict)
    frame_sets: tuple[FrameSetInfo, ...] = ()
    settings: dict[str, Any] = Field(default_factory=dict)
    problems: tuple[str, ...] = ()  # what made it weak, as seen while recording
    sha256: dict[str, str] = Field(default_factory=dict)  # by file name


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
    text = info.model_copy(update={"sha256": sums}).model_dump_json(indent=1, exclude_none=True)
    return {**files, INFO_FILE: f"{text}\n".encode()}
