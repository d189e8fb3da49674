"""Map one walk, in the axes of its stops or of an earlier map."""

from dataclasses import dataclass

import numpy as np

from rigd.models.arrays import Mask
from rigd.models.observation import Progress, Survey, Walk
from rigd.models.vision.mapping.assembly import assemble
from rigd.models.vision.mapping.walks.anchors import Anchors, MapAnchors
from rigd.models.vision.mapping.walks.atlas import Atlas
from rigd.models.vision.mapping.walks.first_look import first_look
from rigd.models.vision.mapping.walks.frames import Frames
from rigd.models.vision.mapping.walks.loops import Loops, find_loops, radio_agrees, radio_levels
from rigd.models.vision.mapping.walks.path import Path
from rigd.models.vision.mapping.walks.placing import (
    Placing,
    could_return,
    odometry_graph,
    on_ground,
)
from rigd.models.vision.mapping.walks.pose_graph import GROUND
from rigd.models.vision.mapping.walks.reconstruction import Stages, WalkReconstruction
from rigd.models.vision.mapping.walks.settings import LOOPS
from rigd.models.vision.mapping.walks.start import start
from rigd.models.vision.mapping.walks.stops import Stops

_NO_PATH = "its pictures show too little to follow the rig"

_BEFORE_LOOPS: Stages = ((10, (6, 3, 2, 2)), (4, (2, 1)))
_AFTER_LOOPS: Stages = ((8, (5, 3, 3, 2)), (4, (3, 2, 2)), (2.5, (1.5, 1, 1)))
_LAST = 2.5, (1, 0.7, 0.7)


@dataclass(frozen=True)
class MappedWalk:
    frames: Frames
    work: WalkReconstruction
    atlas: Atlas  # of all its keyframes, placed or not
    placing: Placing
    stop_rows: dict[int, int]  # by stop, its row of the path

    @property
    def checked(self) -> Mask:
        """The placed keyframes, less a piece's ends, where only a stop shows a wrong step."""
        within = np.diff(self.work.keyframes.piece) == 0
        held: Mask = np.append(within, False) & np.append(False, within)
        held[self.placing.anchors.keyframe] = True
        return held & self.work.placed


def map_walk(
    walk: Walk, survey: Survey, earlier: Atlas | None, progress: Progress
) -> MappedWalk | str:
    """The mapped walk, or why no part of it has a place in the site."""
    known = earlier.landmark_map if earlier else None
    (look,) = (first_look(one, survey, known) for one in progress([walk], f"reading {walk.name}"))
    if not look:
        return _NO_PATH
    if not (started := start(look, progress)):
        return _NO_PATH
    work, stood, path, rows = started.work, started.stop_rows, started.work.path, started.work.rows
    for stage in progress(_BEFORE_LOOPS, "mapping landmarks"):
        work.densify(*stage, last=stage is _BEFORE_LOOPS[-1])
    if not work.linked.any():
        return _NO_PATH

    window = LOOPS.radio_window_s
    heard = (walk.radio(at - window, at + window) for at in path.time_s[rows].tolist())
    levels = np.array([radio_levels(radio, survey.transmitters) for radio in heard])
    words = known.constants.words if known else None
    rough = assemble(work, look.projection, words, rough=True)
    typed = np.array([complex(*walk.stops[number].xy) for number in stood], complex)
    stops = Stops(np.array(list(stood), int), np.searchsorted(rows, list(stood.values())), typed)
    loops = _loops(work.keyframes, Atlas(rough, levels), earlier, progress)
    del rough
    placing = Placing(odometry_graph(work), loops, stops, survey.rooms)
    placing.run()
    graph = placing.graph
    if not (placed := graph.grounded[:GROUND]).any():
        return placing.objection or _unanchored(earlier)
    work.place(graph.place[:GROUND], graph.spin[:GROUND].imag, placed)
    found = MapAnchors(known, work, np.flatnonzero(placed)) if known else Anchors.none
    work.anchor(placing.anchors, found())
    work.settle(progress(_AFTER_LOOPS, "adjusting the whole walk"))
    # The earlier map is measured again, now that this walk's rig is calibrated.
    work.anchor(placing.anchors.as_they_fit(work.keyframes.xy), found())
    work.densify(*_LAST)
    if not (work.linked & placed).any():
        return _NO_PATH
    return MappedWalk(
        look.frames, work, Atlas(assemble(work, look.projection, words), levels), placing, stood
    )


def _unanchored(earlier: Atlas | None) -> str:
    stops = "it needs stops on three points that are not in a row"
    return f"it matches no mapped place, so {stops}, or to begin in the map" if earlier else stops


def _loops(path: Path, own: Atlas, earlier: Atlas | None, progress: Progress) -> Loops:
    def in_own(b: int) -> Mask:
        return could_return(path, b) & radio_agrees(own.levels[b], own.levels)

    loops = find_loops(own.landmark_map, own.landmark_map, in_own, progress)
    if earlier is None:
        return loops
    found = find_loops(
        own.landmark_map,
        earlier.landmark_map,
        lambda b: radio_agrees(own.levels[b], earlier.levels),
        progress,
    )
    return Loops.join([loops, on_ground(found, earlier.landmark_map.keyframes)])
