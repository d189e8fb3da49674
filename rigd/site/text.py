"""Read the text files that users type, and check the names in them."""

import json
import unicodedata
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator
from pydantic_core import ErrorDetails

from rigd.errors import InputError

MAX_TEXT_BYTES = 64 * 2**20
MAX_NAME_BYTES = 120


def read_text(path: Path, limit_bytes: int = MAX_TEXT_BYTES) -> str:
    """The file's text, from any of the Unicode encodings that editors and spreadsheets save."""
    with path.open("rb") as file:
        data = file.read(limit_bytes + 1)
    if len(data) > limit_bytes:
        raise InputError(f"{path}: larger than the limit of {limit_bytes >> 20} MB")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None


def check_name(name: str) -> str:
    """`name`, if it can be that of a file or folder inside a site and of nothing outside."""
    if not name:
        raise ValueError("a name can't be empty")
    if name.startswith(".") or "/" in name or "\\" in name or not name.isprintable():
        raise ValueError(
            f"{name!r} names a file or folder, so it can't start with a dot or hold a slash"
            " or a control character"
        )
    if len(name.encode()) > MAX_NAME_BYTES:
        raise ValueError(f"{name[:20]!r}... is longer than the limit of {MAX_NAME_BYTES} bytes")
    return name


def folded(name: str) -> str:
    """The same for all spellings of a name that a person takes for one, such as May and may."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


Name = Annotated[str, AfterValidator(check_name)]


def explain(error: ErrorDetails) -> str:
    """One of pydantic's complaints in plain words, with the key that it is about."""
    key = next((part for part in reversed(error["loc"]) if isinstance(part, str)), None)
    if error["type"] == "extra_forbidden":
        return f"unknown key {key!r}"
    if error["type"] == "missing" and error["loc"][-1] == key:
        return f"{key!r} is missing"
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] not in ("value_error", "json_invalid"):
        message = f"{message[0].lower()}{message[1:]}, not {str(error['input'])[:40]!r}"
    return f"{key}: {message}" if key else message
