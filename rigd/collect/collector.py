"""Record a take at a point, judge it, and save it whole or not at all."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from rigd.capture.source import Source
from rigd.collect.recording import Goal, Recording, record
from rigd.collect.redo import copy_users_files, shortfalls
from rigd.collect.settings import rig_settings
from rigd.collect.verdict import picture_problems, radio_problems, spread_over
from rigd.drivers.csi.packets import Packets
from rigd.drivers.jpeg import Picture
from rigd.drivers.rig import RADIO
from rigd.errors import InputError
from rigd.site.points import Point, Role
from rigd.site.radio import Width, main_width, usual_width
from rigd.site.site import SURVEYS_FOLDER, Site, take_role
from rigd.site.table import table_text
from rigd.site.take import LOG_FILE, Take, frame_file
from rigd.site.take_info import FrameSetInfo, TakeInfo, with_info
from rigd.site.timing import TIMES_COLUMNS, TIMES_FILE, set_time_s, time_text
from rigd.system.atomic import fill
from rigd.system.shelf import is_filled

_COMPLETE_SHARE = 0.9  # of the frame sets that a camera must be in
_LOGS_FOR_WIDTH = 7


@dataclass(frozen=True)
class Collector:
    site: Site
    survey: str | None  # None: "reference" or "test", by the take's role
    as_test: bool
    goal: Goal
    source: Callable[[], Source]  # ready for a take
    show: Callable[[Recording], None]

    def role_of(self, point: Point) -> Role:
        return "test" if self.as_test else point.role

    def path_of(self, point: Point) -> Path:
        survey = self.role_of(point) if self.survey is None else self.survey
        return self.site.take_path(survey, point.id)

    def collect(self, point: Point, redo: bool) -> tuple[TakeInfo, Path | None]:
        """Also says where the take that it replaced is kept."""
        path, role = self.path_of(point), self.role_of(point)
        shelf = self.site.shelf(path)
        with shelf.staging() as draft:
            if is_filled(path):
                if not redo:
                    raise InputError(f"{path} is already recorded; --redo replaces it")
                # Recording it again must not slip a test take into training.
                role = take_role(role, path)
            source = self.source()
            goal = self._goal_for(source)
            recording = record(source, goal, self.show)
            packets = Packets.join(recording.batches)
            problems = tuple(self._problems(source, goal, recording, packets))
            if not len(packets) and not recording.sets:
                raise InputError(f"{path}: nothing usable was recorded: {'; '.join(problems)}")
            about = {"role": role, "survey": path.parent.name, "problems": problems}
            info = self._info(source, recording).model_copy(update=about).at(point)
            files = with_info(_files(recording, packets), info) | _times(recording)
            fill(draft, files, path, private=True)
            self.site.close_recordings()
            if not is_filled(path):
                return info, shelf.replace(draft)
            kept = shelf.keep(draft)  # whatever happens next, the recording is safe
            config, width = self.site.config, self._site_width()
            if lacks := shortfalls(config, Take(kept), Take(path), self.goal, width):
                name = shlex.quote(f"{path.parent.name}/{kept.name}")
                raise InputError(
                    f"{path} stays, as the new take is clearly worse: {'; '.join(lacks)}. The new"
                    f" one is set aside; `rigd takes restore {name}` uses it all the same"
                )
            copy_users_files(path, kept)
            shelf.swap(kept)
        return info, kept

    def _goal_for(self, source: Source) -> Goal:
        """A sensor that the rig lacks is not waited for."""
        return replace(
            self.goal,
            packets=self.goal.packets if source.rig.has_radio else 0,
            frame_sets=self.goal.frame_sets if source.rig.cameras else 0,
        )

    def _problems(
        self, source: Source, goal: Goal, recording: Recording, packets: Packets
    ) -> Iterator[str]:
        config, sets = self.site.config, recording.sets
        if self.goal.packets and (source.rig.has_radio or (source.take and config.transmitters)):
            yield from radio_problems(config.transmitters, packets)
        if trouble := recording.troubles.get(RADIO):
            yield f"{RADIO}: {trouble}"
        if len(packets) and (usual := self._site_width()) not in (None, main_width(packets)):
            yield f"recorded at {main_width(packets)} MHz, but the site's takes at {usual} MHz"
        if recording.overruns:
            yield f"{recording.overruns} buffer overruns lost data: is the laptop overloaded?"
        cameras = dict.fromkeys([*(camera.name for camera in config.cameras), *source.rig.cameras])
        for camera in cameras if self.goal.frame_sets else ():
            if (stored := recording.frames[camera]) < max(_COMPLETE_SHARE * len(sets), 1):
                trouble = recording.troubles.get(camera, "missing")
                yield f"{camera} {trouble}, in {stored} of {len(sets)} sets: check cable and cap"
        judged = [sets[n].jpegs for n in spread_over(len(sets))]
        yield from picture_problems([{c: Picture(jpeg) for c, jpeg in s.items()} for s in judged])
        if 0 < len(packets) < goal.packets:
            yield f"short: {len(packets)} of {goal.packets} packets"
        if 0 < len(sets) < goal.frame_sets:
            yield f"short: {len(sets)} of {goal.frame_sets} frame sets"

    def _site_width(self) -> Width | None:
        logs = (self.site.path / SURVEYS_FOLDER).glob(f"*/[!.]*/{LOG_FILE}")
        starts = (next(Take(log).stream_packets(), None) for log in islice(logs, _LOGS_FOR_WIDTH))
        return usual_width(main_width(packets) for packets in starts if packets)

    def _info(self, source: Source, recording: Recording) -> TakeInfo:
        goal = {"packets": self.goal.packets, "frames": self.goal.frame_sets}
        return TakeInfo(
            started=recording.started.isoformat(timespec="milliseconds"),
            duration_s=round(recording.duration_s, 3),
            packets=recording.senders.total(),
            senders=dict(sorted(recording.senders.items())),
            skipped={"overruns": recording.overruns} if recording.overruns else {},
            frame_sets=tuple(
                FrameSetInfo(
                    time_s=round(max(set_time_s(s.times_s) - recording.origin_s, 0), 4),
                    skew_ms=round(1000 * s.skew_s, 2),
                )
                for s in recording.sets
            ),
            settings=rig_settings(self.site.config, source) | goal,
        )


def _files(recording: Recording, packets: Packets) -> dict[str, bytes]:
    files = {LOG_FILE: packets.to_log()} if len(packets) else {}
    for number, stored in enumerate(recording.sets):
        files |= {frame_file(camera, number): jpeg for camera, jpeg in stored.jpegs.items()}
    return files


def _times(recording: Recording) -> dict[str, bytes]:
    """It has no checksum, as a spreadsheet that merely saves it changes its bytes."""
    rows = [
        (frame_file(camera, number), time_text(time_s - recording.origin_s))
        for number, stored in enumerate(recording.sets)
        for camera, time_s in sorted(stored.times_s.items())
    ]
    return {TIMES_FILE: table_text([TIMES_COLUMNS, *rows]).encode()}
