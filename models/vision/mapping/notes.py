"""What the user should know about the survey, now that its pictures have been mapped."""

import numpy as np

from rigd.models.observation import Survey
from rigd.models.vision.geometry.rig import heading_of
from rigd.models.vision.mapping.reconstruction import Reconstruction
from rigd.models.vision.mapping.settings import AUDIT

_MAX_NAMES = 20


def survey_notes(work: Reconstruction, survey: Survey) -> tuple[str, ...]:
    notes = _scattered(work) + _mistyped(work, survey) + _unlinked(work, survey)
    notes += _idle_cameras(work, survey)
    return tuple(dict.fromkeys(notes))


def _scattered(work: Reconstruction) -> list[str]:
    if work.priors.mark_m < AUDIT.max_scatter_m:
        return []
    return [
        f"Most marks are typed about {work.priors.mark_m:.1f} m from where their pictures were"
        " taken. Check their names, and that y lies counter-clockwise from x."
    ]


def _mistyped(work: Reconstruction, survey: Survey) -> list[str]:
    keyframes, notes = work.priors.typed, []
    for keyframe in np.flatnonzero(work.linked):
        name = survey.mark_names[keyframes.mark[keyframe]]
        if keyframe in work.priors.misplaced:
            (x, y), (typed_x, typed_y) = work.poses.position[keyframe, :2], keyframes.xy[keyframe]
            notes.append(
                f"Mark {name} is typed at ({typed_x:.2f}, {typed_y:.2f}), but its pictures were"
                f" taken at ({x:.2f}, {y:.2f}). Correct its position, or record it again."
            )
        if keyframe in work.priors.misturned:
            typed, seen = np.degrees(
                [keyframes.heading[keyframe], heading_of(work.poses.rotation[keyframe])]
            )
            notes.append(
                f"Mark {name} is typed with a heading of {typed:.0f} degrees, but its pictures"
                f" were taken at {seen:.0f}. Correct its heading, or record it again."
            )
    return notes


def _unlinked(work: Reconstruction, survey: Survey) -> list[str]:
    mapped = set(work.priors.typed.mark[work.linked].tolist())
    names = [name for mark, name in enumerate(survey.mark_names) if mark not in mapped]
    if not names:
        return []
    listed = ", ".join(names[:_MAX_NAMES])
    if len(names) > _MAX_NAMES:
        listed += f" and {len(names) - _MAX_NAMES} more"
    return [
        f"No pictures of mark{'s' * (len(names) > 1)} {listed} fit those of a neighbour, so fixes"
        " there may be coarse. Check what was typed, or add marks nearby."
    ]


def _idle_cameras(work: Reconstruction, survey: Survey) -> list[str]:
    observations = np.bincount(work.observations.camera, minlength=len(survey.cameras))
    return [
        f"Camera {camera.name} adds almost nothing to the map. Check its yaw and field of view."
        for camera, count in zip(survey.cameras, observations, strict=True)
        if count < AUDIT.min_camera_share * observations.max()
    ]
