"""Make the landmark map from a survey: its standing takes, and then each walk in turn.

What is mapped stays where it is, so the same recordings give the same map whatever is added later.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress

import numpy as np
from scipy.spatial import KDTree

from rigd.models.arrays import Floats
from rigd.models.memo import Memo, afresh
from rigd.models.observation import Progress, Survey, Walk
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.landmark_map import MAP_FILE, LandmarkMap
from rigd.models.vision.mapping.audit import Audit
from rigd.models.vision.mapping.keyframes import spread
from rigd.models.vision.mapping.marks import as_mapped, map_marks, with_audited_constants
from rigd.models.vision.mapping.notes import camera_notes
from rigd.models.vision.mapping.parts import MapPart, recalled
from rigd.models.vision.mapping.walks.atlas import Atlas, merged, thinned
from rigd.models.vision.mapping.walks.frames import Frames
from rigd.models.vision.mapping.walks.loops import radio_levels
from rigd.models.vision.mapping.walks.mapper import MappedWalk, map_walk
from rigd.models.vision.mapping.walks.notes import changed_rig_note, walk_notes, walked_path
from rigd.models.vision.mapping.walks.places import WalkedPath, with_places
from rigd.models.vision.mapping.walks.rig_change import calibration_doubt, changed_cameras
from rigd.models.vision.mapping.walks.settings import PATH
from rigd.models.vision.mapping.yaws import with_true_yaws

NO_MAP = "No landmark map"
_TAKES_AFTER_WALK = (
    "The standing takes are newer than the walk that set the map's axes, so only the networks learn"
    " from them. To renew the landmarks at a place, walk there."
)


@dataclass(frozen=True)
class MapResult:
    files: dict[str, bytes]  # empty where no map can be made
    notes: tuple[str, ...]  # for the user
    # For the networks: with marks and visits along the walks, and true yaws.
    survey: Survey = field(compare=False)
    paths: Mapping[str, WalkedPath] = field(compare=False)  # by walk, in the order of mapping


def build_map(survey: Survey, progress: Progress, memo: Memo = afresh) -> MapResult:
    if survey.walked_first:
        mapper = _Mapper(survey, progress, memo)
        mapper.add_walks()
        if mapper.atlas:
            mapper.notes += [_TAKES_AFTER_WALK] * any(visit.frame_sets for visit in survey.visits)
            return mapper.result()
    mapper = _Mapper(survey, progress, memo)
    mapper.add_takes()
    mapper.add_walks()
    return mapper.result()


class _Mapper:
    def __init__(self, survey: Survey, progress: Progress, memo: Memo) -> None:
        self.atlas: Atlas | None = None
        self.notes: list[str] = []
        self._survey, self._progress, self._memo = survey, progress, memo
        self._paths: dict[str, WalkedPath] = {}
        self._painted: dict[str, Walk] = {}
        self._why_none = "no walk could be placed"
        self._inputs = repr(survey.cameras)  # all that has gone into the atlas

    def add_takes(self) -> None:
        survey = self._survey
        if survey.walks and not survey.visits:
            return
        takes = [(one.mark, one.heading_deg, one.day, one.digest()) for one in survey.visits]
        inputs = repr((self._inputs, survey.mark_names, survey.marks_xy.tolist(), takes))
        mapped = recalled(self._memo, inputs, lambda: map_marks(survey, self._progress, self._memo))
        if isinstance(mapped, str):
            self._why_none = mapped
            return
        self.notes += mapped.notes
        self._survey, self._inputs = as_mapped(survey, mapped), inputs
        self.atlas = Atlas(mapped.landmark_map, self._levels_at(mapped))

    def add_walks(self) -> None:
        """One that finds no place is tried again once others have been mapped."""
        waiting, failed = deque(self._survey.walks), dict[str, str]()
        while waiting:
            if why := self._add(walk := waiting.popleft()):
                failed[walk.name] = why
            else:
                waiting.extend(other for other in self._survey.walks if other.name in failed)
                failed.clear()
        self.notes += [f"Walk {name} is left out: {why}." for name, why in failed.items()]

    def result(self) -> MapResult:
        survey = (
            with_places(self._survey, self._paths, self._painted) if self._paths else self._survey
        )
        if self.atlas is None:
            none = f"{NO_MAP}, so every fix will be coarse: {self._why_none}."
            return MapResult({}, (*self.notes, none), survey, {})
        landmark_map = self.atlas.landmark_map
        if self._paths:
            marks = KDTree(survey.marks_xy).query(landmark_map.keyframes.position[:, :2])[1]
            landmark_map = replace(
                landmark_map, keyframes=replace(landmark_map.keyframes, mark=marks)
            )
        files = {MAP_FILE: landmark_map.to_bytes()}
        return MapResult(files, tuple(dict.fromkeys(self.notes)), survey, self._paths)

    def _add(self, walk: Walk) -> str | None:
        """Returns why the walk could not be added."""
        survey, earlier = self._survey, self.atlas
        rooms = [room.tolist() for room in survey.rooms]
        own = repr((walk.name, walk.stops, walk.digest(), rooms, survey.transmitters))
        added = recalled(self._memo, self._inputs + own, lambda: self._mapped(walk))
        if isinstance(added, str):
            return added
        self._inputs += own
        self.notes += added.notes
        own_map, atlas = added.landmark_map, Atlas(added.landmark_map, added.levels)
        if earlier is None:
            self._survey = with_true_yaws(survey, own_map.rig)
        else:
            rig = self._rig_after(walk, earlier.landmark_map.rig, added)
            atlas = merged(earlier, atlas, rig, survey.rooms)
        self.atlas = atlas
        self._paths[walk.name] = added.path
        views = Frames(walk, own_map.rig, own_map.projection, added.carried).views
        self._painted[walk.name] = replace(walk, views=views, digest=partial(str, self._inputs))
        return None

    def _rig_after(self, walk: Walk, known: Rig, added: MapPart) -> Rig:
        """The rig as it now is. An unchanged one keeps its calibration, so that no fix moves."""
        walked = added.landmark_map.rig
        if (changed := changed_cameras(known, walked, added.doubt_rad)).any():
            self.notes.append(changed_rig_note(walk, compress(self._survey.cameras, changed)))
            return walked
        if self._paths:
            return known
        # Standing takes can't show the shutter.
        return replace(known, readout_s=walked.readout_s, delay_s=walked.delay_s)

    def _mapped(self, walk: Walk) -> MapPart | str:
        mapped = map_walk(walk, self._survey, self.atlas, self._progress)
        if isinstance(mapped, str):
            return mapped
        work, atlas, carried = mapped.work, mapped.atlas, mapped.frames.carried
        assert carried
        notes = walk_notes(mapped) + camera_notes(work, self._survey, carried.looks)
        if self.atlas is None:
            atlas = replace(atlas, landmark_map=self._audited(mapped))
        atlas = thinned(atlas, mapped.checked & work.linked)
        doubt_rad = calibration_doubt(work) if self.atlas else np.zeros(0)
        path = walked_path(mapped)
        return MapPart(atlas.landmark_map, notes, carried, path, atlas.levels, doubt_rad)

    def _audited(self, mapped: MappedWalk) -> LandmarkMap:
        """On a sample of the keyframes that turn least, as the audit takes them for standing."""
        work, landmark_map = mapped.work, mapped.atlas.landmark_map
        usable = np.flatnonzero(mapped.checked & work.linked)
        turning = np.abs(work.path.twists()[work.rows[usable], 2])
        steady = usable[turning <= np.median(turning)]
        sample = steady[spread(len(steady), PATH.audited)]
        return with_audited_constants(
            landmark_map, Audit(work, landmark_map, self._progress, sample)
        )

    def _levels_at(self, mapped: MapPart) -> Floats:
        """Only a walk asks for them, so without one the logs stay unread."""
        survey, marks = self._survey, mapped.landmark_map.keyframes.mark
        levels = np.full((len(survey.mark_names), survey.transmitters), np.nan)
        for visit in survey.visits if survey.walks else ():
            levels[visit.mark] = radio_levels(visit.radio(), survey.transmitters)
        return levels[marks]
