"""Keep the files that users ask for, such as reports, off what can't be made again."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rigd.drivers.csi.reader import LogReader
from rigd.drivers.csi.records import CSI_CODE, FRAME_CODE
from rigd.drivers.jpeg import PICTURE_SUFFIXES
from rigd.errors import EXPECTED_FAILURES, InputError
from rigd.site.config import CONFIG_FILE, read_config
from rigd.site.importing.manifest import MANIFEST_COLUMNS
from rigd.site.points import POINTS_COLUMNS, POINTS_FILE
from rigd.site.site import MODEL_FOLDER, SURVEYS_FOLDER
from rigd.site.table import read_table
from rigd.site.take import LOG_FILE
from rigd.site.take_info import INFO_FILE
from rigd.site.walk import WALKS_FOLDER, is_recording_file
from rigd.site.workbook import WORKBOOK_SUFFIXES
from rigd.system.atomic import blaming, replacing, write_file
from rigd.system.shelf import SET_ASIDE

_RECORDINGS = [name + end for name in (SURVEYS_FOLDER, WALKS_FOLDER) for end in ("", SET_ASIDE)]
_MODEL_MANIFEST = "manifest.json"
_INPUT_SUFFIXES = (".toml", ".dat", ".tflite", ".key", ".key_secret", ".heic", *WORKBOOK_SUFFIXES)
_HEAD_BYTES = 2**16


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse an output, a file or a folder, that would harm an input or any site, take or model.

    `inputs` are the command's own: files, and the folders of sites, takes and models. An earlier
    output, or any other file, may be overwritten.
    """
    given, asked = [path for path in inputs if path], set[Path]()
    for output in filter(None, outputs):
        if output.exists() and not (output.is_file() or output.is_dir()):
            continue  # a device or a pipe
        if output.resolve() in asked:
            raise InputError(f"{output}: two outputs would go there; give each its own name")
        asked.add(output.resolve())
        if harm := next(_harms(output, given), None):
            raise InputError(
                f"{output}: {harm}; not overwriting or adding to it: give another name"
            )


def write_output(path: Path, content: bytes) -> None:
    """Write an output whole or not at all, unless `check_outputs` refuses it."""
    check_outputs([path])
    write_file(path, content)


@contextmanager
def private_output(path: Path) -> Iterator[BinaryIO]:
    """For what holds pictures of people: whatever the rights of a file that it replaces."""
    check_outputs([path])
    with blaming(path):
        is_stream = path.exists() and not path.is_file()
        with path.open("wb") if is_stream else replacing(path.resolve(), private=True) as file:
            yield file


def _harms(output: Path, inputs: list[Path]) -> Iterator[str]:
    """By where it lies, by what it is linked with, and by what it holds."""
    # As typed and as resolved, since a link may lead into a site or out of one.
    for path in (Path(os.path.normpath(output.absolute())), output.resolve()):
        for site in (folder for folder in path.parents if (folder / CONFIG_FILE).is_file()):
            if path.relative_to(site).parts[0] in _RECORDINGS:
                yield f"lies among the recordings of the site {site}"
            if path in _site_files(site):
                yield f"is a file of the site {site}"
        if _is_own_file(path):
            yield f"is a file of the take or model {path.parent}"
    if output.is_file():
        identity = output.stat()
        for file in (file for path in inputs for file in _files_of(path)):
            with suppress(OSError):
                if os.path.samestat(identity, file.stat()):
                    yield f"is the same file as the input {file}"
        if identity.st_size and (kind := _input_kind(output.resolve())):
            yield f"is {kind}"


def _site_files(site: Path) -> Iterator[Path]:
    yield from (site / CONFIG_FILE, site / POINTS_FILE)
    with suppress(*EXPECTED_FAILURES):
        config = read_config(site / CONFIG_FILE)
        yield site / config.radio.source
        if config.floor_plan:
            yield site / config.floor_plan.image


def _is_own_file(path: Path) -> bool:
    """Whether the take or model that it lies in has, or would read, a file of this name."""
    folder = path.parent
    if (folder / INFO_FILE).exists() and path.is_file():
        return True
    if any((folder / name).exists() for name in (LOG_FILE, INFO_FILE)):
        return is_recording_file(path.name)
    with suppress(OSError):
        manifest = (folder / _MODEL_MANIFEST).read_bytes()
        is_listed = path.name == _MODEL_MANIFEST or os.fsencode(f'"{path.name}":') in manifest
        return is_listed and b'"rigd"' in manifest
    return False


def _files_of(path: Path) -> Iterator[Path]:
    """An input's files, wherever links have put them."""
    if not path.is_dir():
        yield path
    elif (path / CONFIG_FILE).exists():
        yield from _site_files(path)
        yield from _files_of(path / MODEL_FOLDER)
        for name in _RECORDINGS:
            for folder, _, files in os.walk(path / name, followlinks=True):
                yield from (Path(folder, file) for file in files)
    else:
        yield from (f for f in path.iterdir() if is_recording_file(f.name) or _is_own_file(f))


def _input_kind(path: Path) -> str | None:
    """What the file is, if it is of a kind that rigd reads and no output is of."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if path.suffix.lower() in _INPUT_SUFFIXES:
        return "a recording, a table or a setting"
    if path.suffix.lower() in PICTURE_SUFFIXES and b"Matplotlib" not in head and b"\0" in head:
        return "a picture that rigd did not draw"
    if head[2:3] in (bytes([CSI_CODE]), bytes([FRAME_CODE])) and len(LogReader().feed(head)):
        return "a CSI log"
    for kind, columns in (
        ("an import manifest", MANIFEST_COLUMNS),
        ("a table of points", POINTS_COLUMNS),
    ):
        with suppress(InputError):
            read_table(path, columns)
            return kind
    return None
