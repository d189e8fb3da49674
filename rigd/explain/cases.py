"""Find the fix to explain, the very one that `locate` gives."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from rigd.errors import InputError
from rigd.explain.settings import EXPLAINING
from rigd.fix import Fix
from rigd.models.answers import Sighting
from rigd.models.estimate import Estimate
from rigd.models.observation import Observation
from rigd.models.tracking.track import Track
from rigd.pipeline.model import Model
from rigd.pipeline.playback import located_steps
from rigd.pipeline.trolley import Base, Trolley
from rigd.recorder.fixes import has_own_fixes, own_fixes
from rigd.site.take import Take
from rigd.site.walk import is_walk

_ASKED = "This frame set was asked for."
_WORST_FIRST = ("none", "coarse", "fine")


@dataclass(frozen=True)
class Case:
    """One fix, with all that it rests on."""

    fix: Fix
    estimate: Estimate
    observation: Observation
    sighting: Sighting
    chosen: str = _ASKED
    time_s: float | None = None  # in a walk's own seconds
    track: Track | None = None
    served: Fix | None = None  # what `serve` said then


def find_case(model: Model, take: Take, frame: int | None) -> Case:
    """That frame set's, or else the most telling."""
    if frame is not None and frame not in take.frame_sets:
        raise InputError(f"{take.path}: no frame set {frame}; {_nearest(take, frame)}")
    if not is_walk(take):
        return _standing(model, take, frame)
    cases = _tracked(model, take)
    found = _most_telling(cases) if frame is None else _of_frame(cases, frame)
    if found is None:
        which = "any frame set" if frame is None else f"frame set {frame}"
        raise InputError("; ".join([f"{take.path}: no fix for {which}", *take.warnings()[:3]]))
    return found


def as_served(trolley: Trolley, take: Take) -> Trolley:
    """With the base that a recording's own fixes are about, so that the two can be compared."""
    with suppress(ValidationError):
        base = Base.model_validate(take.info.settings.get("base"))
        return trolley.model_copy(update={"base": base})
    return trolley


def apart_m(one: Fix, other: Fix) -> float | None:
    if one.x is None or one.y is None or other.x is None or other.y is None:
        return None
    return math.hypot(one.x - other.x, one.y - other.y)


def contradict(one: Fix, other: Fix) -> bool:
    """Whether no place lies within both radii."""
    return (apart_m(one, other) or 0) > (one.radius95_m or 0) + (other.radius95_m or 0)


def _nearest(take: Take, frame: int) -> str:
    if not (numbers := list(take.frame_sets)):
        return "it has no pictures"
    nearest = min(numbers, key=lambda number: abs(number - frame))
    return (
        f"it has {len(numbers)}, from {numbers[0]} to {numbers[-1]}, and the nearest is {nearest}"
    )


def _standing(model: Model, take: Take, frame: int | None) -> Case:
    reading = model.read_take(take, frame)
    observation = reading.observation
    estimate = model.estimate(observation, "auto")
    fix = model.fix(estimate, reading.wall_s, reading.frame, reading.warnings)
    case = Case(fix, estimate, observation, model.locator.sight(observation))
    return replace(case, chosen="This is the take's one fix.") if frame is None else case


def _tracked(model: Model, take: Take) -> Iterator[Case]:
    served = list(own_fixes(take)) if has_own_fixes(take) else []
    by_frame = {fix.frame: fix for fix in served}
    for step in located_steps(model, take):
        fix, moment = step.fix, step.moment
        then = _at(served, fix.time) if fix.frame is None else by_frame.get(fix.frame)
        case = Case(fix, step.estimate, moment.observation, step.sighting)
        yield replace(case, time_s=round(moment.time_s, 3), track=step.track, served=then)


def _at(fixes: Sequence[Fix], time_s: float) -> Fix | None:
    near = (fix for fix in fixes if abs(fix.time - time_s) <= EXPLAINING.same_moment_s)
    return min(near, key=lambda fix: abs(fix.time - time_s), default=None)


def _of_frame(cases: Iterator[Case], frame: int) -> Case | None:
    return next((case for case in cases if case.fix.frame == frame), None)


def _most_telling(cases: Iterator[Case]) -> Case | None:
    """Only the best so far is kept, as each holds its pictures."""
    best, most, before = None, (-math.inf, -math.inf), None
    for case in cases:
        kind, degree, which = _interest(case, before or case)
        if (kind, degree) > most:
            best, most = (
                replace(case, chosen=f"Of the whole walk, this is {which}."),
                (kind, degree),
            )
        before = case
    return best


def _interest(case: Case, before: Case) -> tuple[int, float, str]:
    """A fix that may have misled tells most, then the moment at which trouble began."""
    fix, served, verdict = case.fix, case.served, case.sighting.verdict
    if served and served.status == "fine" and contradict(served, fix):
        return 7, apart_m(served, fix) or 0, "where the served fix lies furthest from the replay's"
    if served and before.served and (fall := _fall(before.served, served)):
        return 6, 0, f"where the served fixes first went {fall}"
    if fall := _fall(before.fix, fix):
        return 5, 0, f"where the fixes first go {fall}"
    if served and before.served and _new_warnings(before.served, served):
        return 4, 0, "the first fine fix that was served with a new warning"
    # On any large floor, transmitters fade in and out.
    if any(not warning.endswith(" silent") for warning in _new_warnings(before.fix, fix)):
        return 3, 0, "the first fine fix with a new warning"
    if fix.status == "none":
        return 0, 0, "the first fix, as none has a position"
    if fix.status == "coarse" or verdict is None:
        return 2, fix.radius95_m or 0, "the coarse fix with the widest radius"
    return 1, -verdict.margin, "the fine fix with the least evidence"


def _fall(before: Fix, now: Fix) -> str | None:
    worse = _WORST_FIRST.index(now.status) < _WORST_FIRST.index(before.status)
    return f"from {before.status} to {now.status}" if worse else None


def _new_warnings(before: Fix, now: Fix) -> set[str]:
    """Of a fine fix."""
    return set(now.warnings) - set(before.warnings) if now.status == "fine" else set()
