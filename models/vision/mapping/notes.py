"""What the user should know about the survey, now that its pictures have been mapped."""

from collections.abc import Container

import numpy as np

from rigd.models.observation import Survey
from rigd.models.vision.geometry.rig import heading_of
from rigd.models.vision.mapping.reconstruction import Reconstruction
from rigd.models.vision.mapping.settings import AUDIT
from rigd.models.vision.mapping.standing import StandingReconstruction
from rigd.models.vision.mapping.yaws import is_misturned

_MAX_NAMES = 20


def survey_notes(work: StandingReconstruction, survey: Survey) -> tuple[str, ...]:
    notes = _scattered(work) + _mistyped(work, survey) + _unlinked(work, survey)
    notes += camera_notes(work, survey)
    return tuple(dict.fromkeys(notes))


def _scattered(work: StandingReconstruction) -> list[str]:
    if work.prior.mark_m < AUDIT.max_scatter_m:
        return []
    return [
        f"Most marks are typed about {work.prior.mark_m:.1f} m from where their pictures were"
        " taken. Check their names, and that y lies counter-clockwise from x."
    ]


def _mistyped(work: StandingReconstruction, survey: Survey) -> list[str]:
    keyframes, notes = work.prior.typed, []
    for keyframe in np.flatnonzero(work.linked):
        name = survey.mark_names[keyframes.mark[keyframe]]
        if keyframe in work.prior.misplaced:
            (x, y), (typed_x, typed_y) = work.poses.position[keyframe, :2], keyframes.xy[keyframe]
            notes.append(
                f"Mark {name} is typed at ({typed_x:.2f}, {typed_y:.2f}), but its pictures were"
                f" taken at ({x:.2f}, {y:.2f}). Correct its position, or record it again."
            )
        if keyframe in work.prior.misturned:
            typed, seen = np.degrees(
                [keyframes.heading[keyframe], heading_of(work.poses.rotation[keyframe])]
            )
            notes.append(
                f"Mark {name} is typed with a heading of {typed:.0f} degrees, but its pictures"
                f" were taken at {seen:.0f}. Correct its heading, or record it again."
            )
    return notes


def _unlinked(work: StandingReconstruction, survey: Survey) -> list[str]:
    mapped = set(work.prior.typed.mark[work.linked].tolist())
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


def camera_notes(work: Reconstruction, survey: Survey, pushed: Container[int] = ()) -> list[str]:
    """A camera that is `pushed` looks at whoever pushes, so little is expected of it."""
    observations = np.bincount(work.observations.camera, minlength=len(survey.cameras))
    notes = []
    idle = observations < AUDIT.min_camera_share * observations.max()
    for k, (camera, yaw) in enumerate(zip(survey.cameras, work.rig.yaw, strict=True)):
        if idle[k] and k not in pushed:
            notes.append(
                f"Camera {camera.name} adds almost nothing to the map. Check its yaw and field of"
                " view, and that nothing covers it."
            )
        elif is_misturned(camera, yaw):
            notes.append(
                f"Camera {camera.name} is typed with a yaw of {camera.yaw_deg:g} degrees, but its"
                f" pictures show {round(np.degrees(yaw)) % 360}, counter-clockwise from the rig's"
                " front. The model uses that; correct its yaw_deg."
            )
    return notes
