"""Make the landmark map from a survey."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rigd.models.observation import Progress, Survey
from rigd.models.vision.features.descriptors import Projection
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.landmark_map import MAP_FILE, LandmarkMap
from rigd.models.vision.mapping.assembly import assemble
from rigd.models.vision.mapping.audit import Audit
from rigd.models.vision.mapping.keyframes import read_keyframes
from rigd.models.vision.mapping.mirror import is_mirrored
from rigd.models.vision.mapping.notes import survey_notes
from rigd.models.vision.mapping.priors import Priors
from rigd.models.vision.mapping.reconstruction import Reconstruction
from rigd.models.vision.mapping.settings import KEYFRAMES

Stages = tuple[Callable[[Reconstruction], None], ...]

# Losses and bands tighten as the rig and the poses become known.
_CALIBRATION: Stages = (lambda work: work.align(5, 2.5, (30, 20, 12, 8, 5, 3, 2, 2)),)
_REFINEMENT: Stages = (
    # Moves are sought as level, so the tolerance must take in an uneven floor.
    lambda work: work.align(12, 4.5, (10, 6, 4, 2, 1.5, 1.5)),
    lambda work: work.densify(10, (6, 3, 2, 1)),
    lambda work: work.densify(5, (2, 1, 0.7)),
    lambda work: work.densify(2.5, (0.7, 0.5, 0.5)),
)
_NO_OVERLAP = "no two marks see enough of the same things"
_MIRRORED = "the pictures show the marks as a mirror image; y must lie counter-clockwise from x"


@dataclass(frozen=True)
class MapResult:
    files: dict[str, bytes]  # empty where no map can be made
    notes: tuple[str, ...]  # for the user


def build_map(survey: Survey, progress: Progress) -> MapResult:
    if not survey.cameras or not any(visit.frame_sets for visit in survey.visits):
        return _no_map("the survey has no pictures")
    keyframes, features, sizes = read_keyframes(survey, progress)
    total = sum(len(found) for found in features)
    if total < KEYFRAMES.min_features:
        return _no_map("the pictures show too little texture")
    step = -(-total // KEYFRAMES.projection_sample)
    projection = Projection.fit(np.vstack([f.descriptor[::step] for f in features], dtype=float))
    priors = Priors(keyframes, Rig.nominal(survey.cameras, sizes))
    work = Reconstruction([projection(found) for found in features], priors)
    del features
    if is_mirrored(work):
        return _no_map(_MIRRORED)
    landmark_map = _mapped(work, projection, _CALIBRATION + _REFINEMENT, progress)
    if landmark_map is None:
        return _no_map(_NO_OVERLAP)
    audit = Audit(work, landmark_map, progress)
    if strays := audit.strays():
        work.move(strays)
        if (landmark_map := _mapped(work, projection, _REFINEMENT, progress)) is None:
            return _no_map(_NO_OVERLAP)
        audit = Audit(work, landmark_map, progress)
    constants = replace(
        landmark_map.constants,
        fine_weight=np.array(audit.fine_weight()),
        changed_share=np.array(audit.changed_share()),
    )
    files = {MAP_FILE: replace(landmark_map, constants=constants).to_bytes()}
    return MapResult(files, survey_notes(work, survey))


def _mapped(
    work: Reconstruction, projection: Projection, stages: Stages, progress: Progress
) -> LandmarkMap | None:
    for stage in progress(stages, "mapping landmarks"):
        stage(work)
    return assemble(work, projection) if work.linked.any() else None


def _no_map(reason: str) -> MapResult:
    return MapResult({}, (f"No landmark map, so every fix will be coarse: {reason}.",))
