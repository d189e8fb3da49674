"""Score a test walk: by its `truth.csv`, or by its stops where it has none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from rigd.evaluation.outcomes import Outcome, Truth, errors_of
from rigd.fix import Fix
from rigd.pipeline.model import Model
from rigd.pipeline.playback import steps
from rigd.site.points import Point
from rigd.site.truth import read_truth
from rigd.site.walk import WALKS_FOLDER, Walk

STRETCH_S = 3.0  # a few steps: more than one stray fix, and still one place
_SAME_MOMENT_S = 2.0  # a standing rig may keep few frames
_ROUNDING_S = 0.01  # of the times in a model

Track = Sequence[tuple[float, Fix]]  # by the walk's own seconds


@dataclass(frozen=True)
class TrackedWalk:
    """A walk, with the track of the first method that followed it."""

    path: Path
    scored_by: Literal["truth.csv", "stops.csv"]
    method: str
    track: Track

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def survey(self) -> str:
        return survey_of(self.name)


@dataclass(frozen=True)
class Stretch:
    """The truths that a few seconds of a walk hold."""

    from_s: float
    to_s: float
    mean_m: float | None
    without_position: int
    frame: int | None  # its worst


@dataclass(frozen=True)
class WalkTruth:
    scored_by: Literal["truth.csv", "stops.csv"]
    truths: Sequence[Truth]
    by_frame: bool  # whether their ids are the numbers of the walk's frame sets

    def fixes_in(self, track: Track) -> list[Fix]:
        """One for each truth."""
        missing = Fix(time=0, warnings=("no fix at that time",))
        if self.by_frame:
            by_frame = {str(fix.frame): fix for _, fix in track}
            return [by_frame.get(truth.id, missing) for truth in self.truths]
        times_s = np.array([time_s for time_s, _ in track])
        gaps_s = (np.abs(times_s - truth.time_s) for truth in self.truths)
        return [
            track[int(gap.argmin())][1] if (gap <= _SAME_MOMENT_S).any() else missing
            for gap in gaps_s
        ]


def survey_of(walk: str) -> str:
    """No survey's name has a slash."""
    return f"{WALKS_FOLDER}/{walk}"


def truth_of(walk: Walk, points: Mapping[str, Point]) -> WalkTruth:
    """A row of `truth.csv` whose frame set the walk lacks asks nothing of rigd."""
    if poses := read_truth(walk).values():
        frames = walk.set_times_s
        truths = [
            Truth(str(pose.frame), pose.x, pose.y, pose.heading_deg, frames.get(pose.frame, pose.t))
            for pose in poses
            if pose.frame in frames or not frames
        ]
        return WalkTruth("truth.csv", truths, bool(frames))
    stops = [(stop.time_s, points[stop.point]) for stop in walk.stops(points)]
    truths = [Truth(point.id, point.x, point.y, None, time_s) for time_s, point in stops]
    return WalkTruth("stops.csv", truths, False)


def mapped_poses(model: Model, walk: Walk) -> list[Truth]:
    """Where training has placed a survey walk's frame sets; none, of any other walk."""
    fingerprint = walk.fingerprint()
    pieces = [
        p for w in model.manifest.walks if w.fingerprint == fingerprint for p in w.pieces if p
    ]
    poses = []
    for times_s, xs, ys, headings_deg in map(np.transpose, pieces):
        columns = xs, ys, np.unwrap(headings_deg, period=360)
        for frame, time_s in walk.set_times_s.items():
            if times_s[0] - _ROUNDING_S <= time_s <= times_s[-1] + _ROUNDING_S:
                x, y, turn_deg = (float(np.interp(time_s, times_s, each)) for each in columns)
                poses.append(Truth(str(frame), x, y, (turn_deg + 180) % 360 - 180, time_s))
    return poses


def track_of(model: Model, walk: Walk, method: str) -> Track:
    """The fixes that `serve` would give."""
    return [(step.moment.time_s, step.fix) for step in steps(model, walk, method)]


def worst_stretch(outcomes: Sequence[Outcome]) -> Stretch:
    """That with the most fixes without a position, and then with the largest errors in sum."""
    outcomes = sorted(outcomes, key=lambda outcome: outcome.truth.time_s or 0)
    times_s = np.array([outcome.truth.time_s for outcome in outcomes], float)
    errors_m = np.array([outcome.error_m for outcome in outcomes], float)
    badness = np.nan_to_num(errors_m, nan=np.nansum(errors_m) + 1)
    sums = np.append(0, badness.cumsum())
    ends = np.searchsorted(times_s, times_s + STRETCH_S, side="right")
    start = int((sums[ends] - sums[:-1]).argmax())
    within = outcomes[start : ends[start]]
    errors = errors_of(within)
    return Stretch(
        round(times_s[start], 3),
        round(times_s[ends[start] - 1], 3),
        round(float(np.mean(errors)), 4) if errors else None,
        len(within) - len(errors),
        within[int(badness[start : ends[start]].argmax())].fix.frame,
    )
