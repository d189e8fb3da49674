"""Write samples and fixes into one short walk after another."""

import math
from contextlib import closing
from datetime import UTC, datetime
from importlib.metadata import version

from rigd.capture.sample import Sample, SampleHeader
from rigd.capture.thinning import MOVING_GAP_S, STANDING_GAP_S, Thinner
from rigd.fix import Fix
from rigd.recorder.archive import BLOCK_BYTES, FIXES_FILE, Archive
from rigd.recorder.incidents import Incidents
from rigd.recorder.settings import SETTINGS
from rigd.site.take_info import TakeInfo
from rigd.site.walk_writer import WalkWriter

_SMALL_FILES = 8  # beside a walk's frames, with the folder itself
_SPARE_BYTES = 2**18  # for the next sample's packets, rows and fix


class _OpenWalk:
    def __init__(self, archive: Archive, first: Sample, settings: dict[str, object]) -> None:
        self.last = header = first.header
        self.last_frame = -1
        age_s = float(next(iter(first.ages_s), 0))  # of the log's first packet
        started = datetime.fromtimestamp(header.wall_s - age_s, UTC)
        self._info = TakeInfo(started=started.isoformat(timespec="milliseconds"), settings=settings)
        self.entry = archive.begin(header.wall_s)
        self.writer = WalkWriter(self.entry.path, self._info, header.time_s - age_s)
        self._largest_bytes = SETTINGS.largest_walk_share * archive.limit_bytes

    @property
    def duration_s(self) -> float:
        return max(self.last.time_s - self.writer.origin_s, 0)

    def goes_on_with(self, header: SampleHeader) -> bool:
        """Capture numbers its samples and frame sets anew with each start and each lap."""
        is_next = header.follows(self.last) and (
            header.frame is None or header.frame > self.last_frame
        )
        is_short = header.time_s - self.writer.origin_s < SETTINGS.longest_walk_s
        return is_next and is_short and self.entry.bytes < self._largest_bytes

    def account(self) -> None:
        self.entry.bytes = self.writer.bytes + BLOCK_BYTES * (self.writer.frames + _SMALL_FILES)
        self.entry.until_s = self.last.wall_s

    def close(self) -> None:
        summary = {"duration_s": round(self.duration_s, 3), "packets": self.writer.packets}
        with closing(self.writer):
            self.writer.put_info(self._info.model_copy(update=summary))


class Scribe:
    """After an `OSError`, close it; the next sample then begins a new walk."""

    def __init__(self, archive: Archive, **settings: object) -> None:
        self._archive, self._settings = archive, {"rigd": version("rigd"), **settings}
        self._walk: _OpenWalk | None = None
        self._thinner, self._incidents = Thinner(), Incidents()
        self._kept_at: Fix | None = None  # the fix of the latest set that was kept

    def add_sample(self, sample: Sample, fix: Fix | None) -> None:
        """`fix` is the sample's own or the next, and tells whether its frames are needed."""
        header = sample.header
        if self._walk and not self._walk.goes_on_with(header):
            self.close()
        walk = self._walk = self._walk or _OpenWalk(self._archive, sample, self._settings)
        walk.last = header
        jpegs = {camera: jpeg for camera, jpeg in sample.jpegs.items() if jpeg}
        self._archive.make_room(sum(map(len, jpegs.values())) + _SPARE_BYTES)
        try:
            walk.writer.add_packets(sample.packets, header.time_s - sample.ages_s.astype(float))
            gap_s = _longest_gap_s(self._kept_at, fix)
            if header.frame is not None and jpegs and self._thinner.keeps(header.time_s, gap_s):
                walk.writer.add_set(header.frame, jpegs, header.frame_times_s)
                walk.last_frame, self._kept_at = header.frame, fix
        finally:
            walk.account()

    def add_fix(self, fix: Fix) -> None:
        for incident in self._incidents.begun_with(fix):
            self._archive.hold(fix.time, incident)
        # While capture is down, its fixes all say the same, and must not crowd out the past.
        if self._walk and fix.time - self._walk.last.wall_s < SETTINGS.longest_walk_s:
            self._archive.make_room(_SPARE_BYTES)
            self._walk.writer.append(FIXES_FILE, f"{fix.model_dump_json()}\n".encode())
            self._walk.account()

    def close(self) -> None:
        walk, self._walk, self._thinner = self._walk, None, Thinner()
        if walk:
            walk.close()


def _longest_gap_s(before: Fix | None, now: Fix | None) -> float:
    """The set at which something changes is the one that somebody will want to see."""
    if not (before and now):
        return MOVING_GAP_S
    if (before.status, len(before.warnings)) != (now.status, len(now.warnings)):
        return 0
    return STANDING_GAP_S if _stands(before, now) else MOVING_GAP_S


def _stands(before: Fix, now: Fix) -> bool:
    poses = [(fix.x, fix.y, fix.heading_deg) for fix in (before, now)]
    numbers = [number for pose in poses for number in pose if number is not None]
    if len(numbers) < 6:
        return False
    x0, y0, heading0, x1, y1, heading1 = numbers
    turned_deg = abs(math.remainder(heading1 - heading0, 360))
    return math.hypot(x1 - x0, y1 - y0) < SETTINGS.moved_m and turned_deg < SETTINGS.turned_deg
