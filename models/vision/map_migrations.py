"""From each released format of the landmark map's arrays to the next."""

from typing import Any

import numpy as np

from rigd.models.vision.features.rarity import commonness
from rigd.models.vision.geometry.rig import NOMINAL_READOUT_S

Arrays = dict[str, Any]

_RENAMED_IN_3 = {
    "places": "keyframes",
    "station": "keyframe",
    "sightings": "observations",
    "nearness": "inverse_depth",
    "spread": "sigma",
}


def _from_1(arrays: Arrays) -> Arrays:
    keyframes = np.arange(len(arrays["places.mark"]) + 1)
    starts = np.searchsorted(arrays["landmarks.station"], keyframes)
    return arrays | {
        "landmarks.commonness": commonness(arrays["landmarks.descriptor"], starts),
    }


def _from_2(arrays: Arrays) -> Arrays:
    renamed = {
        ".".join(_RENAMED_IN_3.get(word, word) for word in key.split(".")): array
        for key, array in arrays.items()
    }
    cameras = len(arrays["rig.size"])
    return renamed | {
        "rig.readout_s": np.full(cameras, NOMINAL_READOUT_S),
        "rig.delay_s": np.zeros(cameras),
        "constants.fine_weight": np.array(0.0),  # its leniency was measured on other cues
    }


MIGRATIONS = {1: _from_1, 2: _from_2}
