"""Pretrained weights, by their name on the Hugging Face hub."""

import numpy as np
from numpy.typing import NDArray

from rigd.models.errors import ModelError
from rigd.models.fingerprinting.quiet import silenced

Weights = dict[str, NDArray[np.float32]]

MOBILENET = "timm/mobilenetv3_small_100.lamb_in1k"

# What the ImageNet models expect to have been taken off, and divided by, in RGB from 0 to 1.
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)

_FILE = "model.safetensors"


def pretrained_weights(name: str) -> Weights:
    """The model's tensors. Only the first call on a machine uses the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    path = try_to_load_from_cache(name, _FILE)
    if not isinstance(path, str):
        try:
            with silenced():
                path = hf_hub_download(name, _FILE)
        # The hub's client lets its HTTP library's errors through, and changes that library.
        except Exception as error:
            raise ModelError(
                f"can't download the pretrained weights {name} from huggingface.co "
                f"({type(error).__name__}); train once with a network connection, or copy "
                "~/.cache/huggingface from a machine that has"
            ) from error
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{path}: damaged pretrained weights ({error}); delete them") from error
