"""Map a survey's standing takes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rigd.models.memo import Memo, digest
from rigd.models.observation import Progress, Survey, Visit
from rigd.models.vision.features.descriptors import Projection
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.mapping.ambiguity import unchecked_variances
from rigd.models.vision.mapping.assembly import assemble
from rigd.models.vision.mapping.audit import Audit
from rigd.models.vision.mapping.carried import Carried, Shifts
from rigd.models.vision.mapping.keyframes import distant_pairs, nearest_pairs, read_keyframes
from rigd.models.vision.mapping.matcher import Matcher, learn_projection
from rigd.models.vision.mapping.mirror import is_mirrored
from rigd.models.vision.mapping.notes import survey_notes
from rigd.models.vision.mapping.parts import MapPart
from rigd.models.vision.mapping.settings import CARRIED, KEYFRAMES, YAWS
from rigd.models.vision.mapping.standing import StandingReconstruction
from rigd.models.vision.mapping.yaws import best_fitting, plausible_rigs, with_true_yaws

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


def as_mapped(survey: Survey, part: MapPart) -> Survey:
    """With true yaws, and without whatever travels with the rig."""
    visits = [_hiding(part.carried, visit) for visit in survey.visits]
    return with_true_yaws(replace(survey, visits=visits), part.landmark_map.rig)


def map_marks(survey: Survey, progress: Progress, memo: Memo) -> MapPart | str:
    """The map, or why there can be none."""
    if not survey.cameras or not any(visit.frame_sets for visit in survey.visits):
        return "the survey has no pictures"
    takes = read_keyframes(survey, progress, memo)
    if sum(map(len, takes.features)) < KEYFRAMES.min_features:
        return "the pictures show too little texture"
    keyframes, nominal, projection = takes.typed, takes.nominal, learn_projection(takes.features)
    features = [projection(found) for found in takes.features]
    pairs = distant_pairs(keyframes, CARRIED.pairs) * (len(keyframes) >= CARRIED.min_keyframes)
    shifts = [Shifts.between(features[a], features[b], nominal) for a, b in pairs]
    carried = Carried.find(shifts, nominal)
    matcher = Matcher(map(carried.without, features), nominal)
    del takes, features
    works = [
        StandingReconstruction(matcher, keyframes, rig_prior)
        for rig_prior in plausible_rigs(matcher, *nearest_pairs(keyframes, YAWS.pairs))
    ]
    for work in works:
        work.align(5, 2.5, (30, 20, 12, 8, 5, 3, 2, 2))
    work = best_fitting(works)
    if is_mirrored(work):
        return _MIRRORED
    landmark_map = _mapped(work, projection, _REFINEMENT, progress)
    if landmark_map is None:
        return _NO_OVERLAP
    audit = Audit(work, landmark_map, progress)
    if strays := audit.strays():
        work.move(strays)
        if (landmark_map := _mapped(work, projection, _REFINEMENT, progress)) is None:
            return _NO_OVERLAP
        audit = Audit(work, landmark_map, progress)
    landmark_map = with_audited_constants(landmark_map, audit)
    variance = landmark_map.keyframes.variance + unchecked_variances(work, landmark_map.landmarks)
    keyframes_found = replace(landmark_map.keyframes, variance=variance)
    landmark_map = replace(landmark_map, keyframes=keyframes_found)
    return MapPart(landmark_map, survey_notes(work, survey), carried)


def with_audited_constants(landmark_map: LandmarkMap, audit: Audit) -> LandmarkMap:
    constants = replace(
        landmark_map.constants,
        fine_weight=np.array(audit.fine_weight()),
        changed_share=np.array(audit.changed_share()),
    )
    return replace(landmark_map, constants=constants)


def _hiding(carried: Carried, visit: Visit) -> Visit:
    return replace(
        visit,
        views=lambda index: carried.hidden_in(visit.views(index)),
        digest=lambda: f"{visit.digest()} without {digest(*carried.masks)}",
    )


def _mapped(
    work: StandingReconstruction, projection: Projection, stages: Stages, progress: Progress
) -> LandmarkMap | None:
    for stage in progress(stages, "mapping landmarks"):
        stage(work)
    if not work.linked.any():
        return None
    landmark_map = assemble(work, projection)
    keyframes = replace(landmark_map.keyframes, mark=work.prior.typed.mark)
    return replace(landmark_map, keyframes=keyframes)
