"""What the models are given: one moment's readings, and a survey of such readings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Radio:
    """One or more packets of one channel width, oldest first."""

    transmitter: NDArray[np.intp]  # (n,) index among the survey's transmitters
    decode: Callable[[], NDArray[np.complex64]]  # a rig that the cameras follow seldom needs it
    antennas: NDArray[np.bool_]  # (n, 3): which antennas `csi` holds
    streams: NDArray[np.uint8]  # (n,): how many streams `csi` holds
    rss_dbm: NDArray[np.float32]  # (n, 3) by antenna; NaN where absent
    time_s: NDArray[np.float64]  # (n,) on any clock

    @cached_property
    def csi(self) -> NDArray[np.complex64]:
        """(n, 30 tones, 3 antennas, streams), scaled; 0 where absent."""
        return self.decode()

    def only(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Radio":
        columns = self.antennas[rows], self.streams[rows], self.rss_dbm[rows], self.time_s[rows]
        return Radio(self.transmitter[rows], lambda: self.csi[rows], *columns)


class View(Protocol):
    """One camera's usable picture. It is decoded on demand, once for each scale."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as recorded."""

    def colour(self, width: int) -> NDArray[np.uint8]:
        """RGB, at the smallest of the scales 1/8, 1/4, 1/2 and 1 that is `width` or wider."""

    def grey(self, width: int) -> NDArray[np.uint8]:
        """Brightness alone, scaled as `colour` is."""


# One entry for each of the survey's cameras, in their order; None where there is no picture.
Views = Sequence[View | None]


@dataclass(frozen=True)
class Observation:
    """What the rig sensed at one moment."""

    radio: Radio | None
    views: Views
    # By view: seconds from that moment, the mean of the frames' times, to the frame's own time.
    frame_offsets_s: Sequence[float] | None = None


@dataclass(frozen=True)
class Camera:
    """A camera as the user roughly knows it."""

    name: str
    yaw_deg: float  # counter-clockwise from the rig's heading
    fov_deg: float  # horizontal


@dataclass(frozen=True)
class Visit:
    """One reference take. Its readings load on demand, as a large survey exceeds memory."""

    mark: int  # index among the survey's marks
    heading_deg: float
    day: str  # the name of the round of takes that it belongs to
    radio: Callable[[], Radio | None]
    frame_sets: int
    views: Callable[[int], Views]  # of the frame set with this index
    digest: Callable[[], str] = str  # of its readings, for a `Memo`


@dataclass(frozen=True)
class Stop:
    """During a walk the rig stood on a measured point, at any heading."""

    time_s: float
    name: str
    xy: tuple[float, float]


@dataclass(frozen=True)
class Walk:
    """One reference walk. Mapping finds its path, and turns that into marks and visits."""

    name: str
    times_s: NDArray[np.float64]  # of each frame set, rising
    frame_times_s: NDArray[np.float64]  # (frame sets, cameras); NaN where a frame is missing
    views: Callable[[int], Views]  # of the frame set with this index
    radio: Callable[[float, float], Radio | None]  # the packets between two times
    stops: Sequence[Stop]
    digest: Callable[[], str] = str  # of its readings and their times, for a `Memo`


@dataclass(frozen=True)
class Trail:
    """An unbroken stretch of a mapped walk."""

    times_s: NDArray[np.float64]  # rising in short steps
    xy: NDArray[np.float64]  # at each of them
    radio: Callable[[float, float], Radio | None]  # the packets between two times


@dataclass(frozen=True)
class Survey:
    """Everything that training may see. Every mark has at least one visit."""

    mark_names: Sequence[str]
    marks_xy: NDArray[np.float64]  # (marks, 2), metres
    transmitters: int  # 0 without CSI
    cameras: Sequence[Camera]  # empty without pictures
    visits: Sequence[Visit]
    rooms: Sequence[NDArray[np.float64]] = ()  # outlines, (corners, 2), where the user gave them
    walks: Sequence[Walk] = ()  # oldest first; only mapping reads them
    trails: Sequence[Trail] = ()  # what mapping made of them
    walked_first: bool = False  # the first walk is older than every visit
    transmitter_names: Sequence[str] = ()  # for a recipe to choose among them


class Progress(Protocol):
    """Wraps a long loop, so that the caller can show how far it is."""

    def __call__(self, items: Sequence[Item], label: str) -> Iterable[Item]: ...
