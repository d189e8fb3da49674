"""The shipped unit files, with a user's paths and options put in as plain text."""

import re
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from rigd.errors import InputError


def shipped(name: str, **settings: str) -> str:
    """A file of systemd/, with new values for its lines `Setting=...`."""
    lines = (files("rigd") / "systemd" / name).read_text("utf-8").splitlines()
    for number, line in enumerate(lines):
        if (key := line.partition("=")[0]) in settings:
            lines[number] = f"{key}={settings[key]}"
    return "\n".join(lines) + "\n"


def own_program() -> Path:
    """The `rigd` command that is running."""
    program = Path(sys.argv[0]).resolve()
    # systemd refuses some of these in a program's path, and expands others.
    if re.search(r"""["'\\$%*?\[]""", _one_line(str(program))):
        raise InputError(f"{program}: systemd can't run a program there; install rigd in /opt/rigd")
    return program


def command_line(program: Path, arguments: Sequence[str]) -> str:
    """The value of `ExecStart=` that passes exactly these words."""
    return " ".join(_word(word) for word in (str(program), *arguments))


def folder_value(folder: Path) -> str:
    """For a setting that takes one path, unquoted. The slash keeps a last space or backslash."""
    return _one_line(str(folder)).replace("%", "%%") + "/"


def folder_word(folder: Path) -> str:
    """For a setting that takes a list of paths, in which `$` means nothing."""
    return _word(str(folder)).replace("$$", "$")


def _word(text: str) -> str:
    if re.fullmatch(r"[\w./:=+-]+", text, re.ASCII):
        return text
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"}
    return f'"{_one_line(text).translate(str.maketrans(escapes))}"'


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise InputError(f"{text!r} has a control character, which a systemd unit can't hold")
    return text
