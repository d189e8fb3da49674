"""Make the landmark map from a survey."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rigd.models.landmarks.assembly import assemble
from rigd.models.landmarks.atlas import MAP_FILE
from rigd.models.landmarks.descriptors import Projection
from rigd.models.landmarks.priors import Priors
from rigd.models.landmarks.reconstruction import Reconstruction
from rigd.models.landmarks.rig import Rig
from rigd.models.landmarks.stations import read_stations
from rigd.models.observation import Progress, Survey

_MIN_FEATURES = 200
_PROJECTION_SAMPLE = 20_000


@dataclass(frozen=True)
class MapResult:
    files: dict[str, bytes]  # empty where no map can be made
    notes: tuple[str, ...]  # for the user


def build_map(survey: Survey, progress: Progress) -> MapResult:
    if not survey.cameras or not any(visit.frame_sets for visit in survey.visits):
        return _no_map("the survey has no pictures")
    stations, features, sizes = read_stations(survey, progress)
    total = sum(len(found) for found in features)
    if total < _MIN_FEATURES:
        return _no_map("the pictures show too little texture")
    step = -(-total // _PROJECTION_SAMPLE)
    projection = Projection.fit(np.vstack([f.descriptor[::step] for f in features], dtype=float))
    priors = Priors(stations, Rig.nominal(survey.cameras, sizes))
    work = Reconstruction([projection(found) for found in features], priors)
    stages: list[Callable[[], None]] = [
        lambda: work.align(5, 2.5, (30, 20, 12, 8, 5, 3, 2, 2)),
        lambda: work.align(12, 1.2, (10, 6, 4, 2, 1.5, 1.5)),
        lambda: work.densify(3, (2, 1.5, 1)),
        lambda: work.densify(2, (1, 1, 1)),
    ]
    for stage in progress(stages, "mapping landmarks"):
        stage()
    if not work.linked.any():
        return _no_map("no two marks see enough of the same things")
    return MapResult({MAP_FILE: assemble(work, projection).to_bytes()}, ())


def _no_map(reason: str) -> MapResult:
    return MapResult({}, (f"No landmark map, so every fix will be coarse: {reason}.",))
