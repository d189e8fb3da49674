"""Tell whether a recording is, to the byte, one that was trained on before."""

import hashlib
from contextlib import suppress
from functools import cache

from rigd.site.take import Take, file_sha256
from rigd.site.walk import TRUTH_FILE, is_recording_file


@cache
def digest_of(recording: Take) -> str:
    """Of the names and contents of its files, wherever it lies."""
    digest = hashlib.sha256()
    for path in sorted(recording.path.iterdir()):
        if is_recording_file(path.name) and path.name != TRUTH_FILE and path.is_file():
            with suppress(OSError):  # whoever reads the file reports it
                digest.update(f"{path.name!r} {file_sha256(path)}".encode())
    return digest.hexdigest()
