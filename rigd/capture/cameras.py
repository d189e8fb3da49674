"""Watch the cameras: which deliver, how fast, and which repeat an old picture."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from rigd.capture.grouping import FrameGrouper, FrameSet
from rigd.capture.source import Source
from rigd.drivers.jpeg import BadFrame, Picture
from rigd.drivers.rig import Frame, Readings

_FROZEN_AFTER_S = 0.5
_LOST_AFTER_S, _LOST_AFTER_PERIODS = 0.4, 2.5
_RATE_FRAMES = 30


@dataclass
class _Watch:
    heard_s: float
    jpeg: bytes = b""
    changed_s: float = 0.0
    repeats: int = 0
    featureless: bool = False
    times_s: deque[float] = field(default_factory=lambda: deque(maxlen=_RATE_FRAMES))

    def see(self, frame: Frame, now_s: float) -> None:
        self.heard_s = now_s
        self.times_s.append(frame.time_s)
        if frame.jpeg != self.jpeg:
            self.jpeg, self.changed_s, self.repeats = frame.jpeg, now_s, 0
            return
        if not self.repeats:
            self.featureless = _is_featureless(frame.jpeg)
        self.repeats += 1

    @property
    def is_repeating(self) -> bool:
        """Sensor noise makes every real frame differ, except of a wall so even that it clips."""
        return self.repeats > 0 and not self.featureless

    @property
    def is_frozen(self) -> bool:
        return self.is_repeating and self.heard_s - self.changed_s >= _FROZEN_AFTER_S


def _is_featureless(jpeg: bytes) -> bool:
    """Black and broken frames count too: whoever decodes them has the better word for them."""
    try:
        return Picture(jpeg).is_featureless
    except BadFrame:
        return True


class CameraBank:
    """Turns readings into sets of fresh frames, and knows what ails each camera."""

    def __init__(self, source: Source) -> None:
        self.lost_after_s = max(_LOST_AFTER_S, _LOST_AFTER_PERIODS * source.frame_period_s)
        self._names = source.rig.cameras
        self._grouper = FrameGrouper(self._names, source.frame_period_s)
        self._watches: dict[str, _Watch] = {}
        self._faults: Mapping[str, str] = {}
        self._now_s = 0.0

    def add(self, readings: Readings) -> list[FrameSet]:
        """The sets that the readings complete. One is empty if all its cameras are frozen."""
        self._now_s, self._faults = readings.time_s, readings.faults
        self._watches = self._watches or {name: _Watch(self._now_s) for name in self._names}
        for frame in readings.frames:
            self._watches[frame.camera].see(frame, self._now_s)
        return [self._without_stale(s) for s in self._grouper.add(readings.frames, self._now_s)]

    def troubles(self) -> dict[str, str]:
        """A few words for each camera that is out of order."""
        troubles = {}
        for name, watch in self._watches.items():
            if self._now_s - watch.heard_s > self.lost_after_s:
                troubles[name] = "lost"
            elif watch.is_frozen:
                troubles[name] = "frozen"
        return troubles | dict(self._faults)

    def rates_hz(self) -> dict[str, float]:
        """Each camera's recent frames a second."""
        rates = {}
        for name, watch in self._watches.items():
            span_s = watch.times_s[-1] - watch.times_s[0] if watch.times_s else 0
            delivers = span_s > 0 and self._now_s - watch.heard_s <= self.lost_after_s
            rates[name] = round((len(watch.times_s) - 1) / span_s, 1) if delivers else 0.0
        return rates

    def _without_stale(self, frame_set: FrameSet) -> FrameSet:
        """An old picture beside new ones would bend the pose, so it is left out at once."""
        frames = [frame for frame in frame_set.frames if not self._watches[frame.camera].is_frozen]
        fresh = [frame for frame in frames if not self._watches[frame.camera].is_repeating]
        moving_on = any(not self._watches[frame.camera].repeats for frame in frames)
        return FrameSet(frame_set.number, fresh if moving_on else frames)
