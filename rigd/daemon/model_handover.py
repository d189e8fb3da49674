"""Pass a model to the inference process through memory.

A restarted child then gets the model that was in use, whatever has become of the folder.
"""

import zipfile
from typing import BinaryIO

from rigd.pipeline.model_store import MANIFEST_FILE, Manifest, StoredModel
from rigd.system.memory_file import memory_file


def offer_model(model: StoredModel) -> BinaryIO:
    """A file in memory, whose descriptor a child can inherit."""
    file = memory_file("rigd-model")
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST_FILE, model.manifest.model_dump_json())
        for name, content in model.files.items():
            archive.writestr(name, content)
    file.flush()
    return file


def receive_model(descriptor: int) -> StoredModel:
    """The model that `offer_model` was given."""
    # Opened anew, so that the position in the file is this process's own.
    with zipfile.ZipFile(f"/proc/self/fd/{descriptor}") as archive:
        manifest = Manifest.model_validate_json(archive.read(MANIFEST_FILE))
        return StoredModel(manifest, {name: archive.read(name) for name in manifest.sha256})
