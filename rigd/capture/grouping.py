"""Group free-running cameras' frames into the tightest sets."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean, median

from rigd.drivers.rig import Frame

# A tighter grouping must gain this share of a period, or jitter would keep moving the cut.
_WORTH_REGROUPING = 0.03
_PERIODS_UNTIL_ABSENT = 2.5
_FRAMES_KEPT = 3  # cameras differ in how late they deliver
_STEPS_KEPT = 9


@dataclass(frozen=True)
class FrameSet:
    number: int
    frames: Sequence[Frame]  # at most one of each camera, oldest first

    @property
    def last(self) -> Frame:
        return self.frames[-1]

    @property
    def times_s(self) -> dict[str, float]:
        """By camera."""
        return {frame.camera: frame.time_s for frame in self.frames}

    @property
    def time_s(self) -> float:
        return fmean(frame.time_s for frame in self.frames)

    @property
    def skew_s(self) -> float:
        return self.last.time_s - self.frames[0].time_s


class _Camera:
    def __init__(self, period_s: float) -> None:
        self.waiting: deque[Frame] = deque(maxlen=_FRAMES_KEPT)
        self.period_s = period_s
        self.arrived_s: float | None = None
        self._captured_s: float | None = None
        self._steps_s = deque([period_s] * 2, maxlen=_STEPS_KEPT)

    def add(self, frame: Frame, now_s: float) -> None:
        if self._captured_s is not None and frame.time_s > self._captured_s:
            self._steps_s.append(frame.time_s - self._captured_s)
            self.period_s = median(self._steps_s)
        self._captured_s, self.arrived_s = frame.time_s, now_s
        self.waiting.append(frame)

    def is_present(self, now_s: float, started_s: float) -> bool:
        heard_s = started_s if self.arrived_s is None else self.arrived_s
        return now_s - heard_s <= _PERIODS_UNTIL_ABSENT * self.period_s

    def discard_through(self, frame: Frame) -> None:
        while self.waiting and self.waiting[0].time_s <= frame.time_s:
            self.waiting.popleft()


class FrameGrouper:
    """Cuts the cameras' cycle at its widest gap. A camera that stops is not waited for."""

    def __init__(self, cameras: Sequence[str], period_s: float) -> None:
        self._cameras = {name: _Camera(period_s) for name in cameras}
        self._started_s: float | None = None
        self._sets = 0
        self._just_regrouped = False

    def add(self, frames: Sequence[Frame], now_s: float) -> list[FrameSet]:
        """The sets that these frames, or the passing of time, complete."""
        if self._started_s is None:
            self._started_s = now_s
        if frames and frames[0].number is not None:
            recorded = groupby(frames, lambda frame: frame.number or 0)
            return [FrameSet(number, list(members)) for number, members in recorded]
        # All of them count as present before any set is formed, as they came in one poll.
        for frame in frames:
            self._cameras[frame.camera].arrived_s = now_s
        present = [c for c in self._cameras.values() if c.is_present(now_s, self._started_s)]
        for camera in self._cameras.values():
            if camera not in present:
                camera.waiting.clear()
        sets = []
        for frame in frames:
            self._cameras[frame.camera].add(frame, now_s)
            sets.append(self._next_set(present))
        return [found for found in (sets or [self._next_set(present)]) if found]

    def _next_set(self, present: Sequence[_Camera]) -> FrameSet | None:
        if not present or not all(camera.waiting for camera in present):
            return None
        anchor_s = min(camera.waiting[-1].time_s for camera in present)
        chosen = sorted(
            (min(c.waiting, key=lambda frame: abs(frame.time_s - anchor_s)) for c in present),
            key=lambda frame: frame.time_s,
        )
        period_s = max(camera.period_s for camera in present)
        gaps_s = [later.time_s - earlier.time_s for earlier, later in pairwise(chosen)]
        gap_to_next_set_s = period_s - sum(gaps_s)
        regroup = max(gaps_s, default=0) > gap_to_next_set_s + _WORTH_REGROUPING * period_s
        # Never twice running, so that erratic cameras still yield sets.
        self._just_regrouped = regroup and not self._just_regrouped
        used = chosen[: gaps_s.index(max(gaps_s)) + 1] if self._just_regrouped else chosen
        for frame in used:
            self._cameras[frame.camera].discard_through(frame)
        if self._just_regrouped:
            return None
        self._sets += 1
        return FrameSet(self._sets - 1, chosen)
