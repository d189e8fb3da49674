"""All that is kept of mapping the standing takes, or one walk; and its form in a cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigd.models.arrays import Floats
from rigd.models.memo import Arrays, Memo, from_array, to_array
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.mapping.carried import Carried
from rigd.models.vision.mapping.walks.places import WalkedPath


@dataclass(frozen=True)
class MapPart:
    landmark_map: LandmarkMap  # not yet merged with any earlier one
    notes: Sequence[str]
    carried: Carried
    path: WalkedPath = field(default_factory=WalkedPath)
    levels: Floats = field(default_factory=lambda: np.zeros(0))  # of a walk, by keyframe
    doubt_rad: Floats = field(default_factory=lambda: np.zeros(0))  # of a later walk, by camera


def recalled(memo: Memo, inputs: str, stage: Callable[[], MapPart | str]) -> MapPart | str:
    """The part, or why there is none. Fresh or cached, it comes by the same way."""
    arrays = memo(inputs, lambda: _as_arrays(stage()))
    text = from_array(arrays["text"])
    if isinstance(text, str):
        return text
    masks, looks, pieces = (_numbered(arrays, kind) for kind in ("mask ", "looks ", "piece "))
    return MapPart(
        LandmarkMap.from_bytes(arrays["map"].tobytes()),
        text["notes"],
        Carried(list(masks.values()), looks),
        WalkedPath(list(pieces.values()), tuple(text["stops"]), tuple(text["rejected"])),
        arrays["levels"],
        arrays["doubt"],
    )


def _numbered(arrays: Arrays, kind: str) -> dict[int, NDArray[Any]]:
    numbers = sorted(int(name.removeprefix(kind)) for name in arrays if name.startswith(kind))
    return {number: arrays[f"{kind}{number}"] for number in numbers}


def _as_arrays(part: MapPart | str) -> Arrays:
    if isinstance(part, str):
        return {"text": to_array(part)}
    text = {"notes": part.notes, "stops": part.path.stops, "rejected": part.path.rejected_stops}
    return {
        "text": to_array(text),
        "map": np.frombuffer(part.landmark_map.to_bytes(), np.uint8),
        "levels": part.levels,
        "doubt": part.doubt_rad,
        **{f"mask {camera}": mask for camera, mask in enumerate(part.carried.masks)},
        **{f"looks {camera}": looks for camera, looks in part.carried.looks.items()},
        **{f"piece {number}": piece for number, piece in enumerate(part.path.pieces)},
    }
