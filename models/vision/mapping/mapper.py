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
from rigd.models.vision.mapping.carried import Carried, Shifts
from rigd.models.vision.mapping.keyframes import distant_pairs, nearest_pairs, read_keyframes
from rigd.models.vision.mapping.matcher import Matcher, learn_projection
from rigd.models.vision.mapping.mirror import is_mirrored
from rigd.models.vision.mapping.notes import survey_notes
from rigd.models.vision.mapping.settings import CARRIED, KEYFRAMES, YAWS
from rigd.models.vision.mapping.standing import StandingReconstruction
from rigd.models.vision.mapping.yaws import best_fitting, plausible_rigs

Stages = tuple[Callable[[StandingReconstruction], None], ...]

# Losses and bands tighten as the rig and the poses become known.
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
    if sum(map(len, features)) < KEYFRAMES.min_features:
        return _no_map("the pictures show too little texture")
    projection = learn_projection(features)
    nominal = Rig.nominal(survey.cameras, sizes)
    features = [projection(found) for found in features]
    pairs = distant_pairs(keyframes, CARRIED.pairs) * (len(keyframes) >= CARRIED.min_keyframes)
    shifts = [Shifts.between(features[a], features[b], nominal) for a, b in pairs]
    carried = Carried.find(shifts, nominal)
    matcher = Matcher([carried.without(found) for found in features], nominal)
    del features
    works = [
        StandingReconstruction(matcher, keyframes, rig_prior)
        for rig_prior in plausible_rigs(matcher, *nearest_pairs(keyframes, YAWS.pairs))
    ]
    for work in works:
        work.align(5, 2.5, (30, 20, 12, 8, 5, 3, 2, 2))
    work = best_fitting(works)
    if is_mirrored(work):
        return _no_map(_MIRRORED)
    landmark_map = _mapped(work, projection, _REFINEMENT, progress)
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
    work: StandingReconstruction, projection: Projection, stages: Stages, progress: Progress
) -> LandmarkMap | None:
    for stage in progress(stages, "mapping landmarks"):
        stage(work)
    return assemble(work, projection, work.prior.typed.mark) if work.linked.any() else None


def _no_map(reason: str) -> MapResult:
    return MapResult({}, (f"No landmark map, so every fix will be coarse: {reason}.",))
