"""From a walk's odometry, loops and stops to its keyframes' places in the site's axes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rigd.models.arrays import Floats, Mask
from rigd.models.vision.landmark_map import Keyframes
from rigd.models.vision.mapping.walks.anchors import Anchors
from rigd.models.vision.mapping.walks.closing import close, join
from rigd.models.vision.mapping.walks.loops import Loops
from rigd.models.vision.mapping.walks.path import Path
from rigd.models.vision.mapping.walks.pose_graph import GROUND, Edges, PoseGraph
from rigd.models.vision.mapping.walks.reconstruction import WalkReconstruction
from rigd.models.vision.mapping.walks.settings import GRAPH, LOOPS, PATH
from rigd.models.vision.mapping.walks.stops import Grounding, Stops, checked, ground

CONTRADICTED = (
    "its path does not fit the places that its pictures match. Walk it again more slowly, with"
    " nothing in front of the cameras"
)


def odometry_graph(work: WalkReconstruction) -> PoseGraph:
    """A step is the surer, the more landmarks span it. It takes three keyframes to carry scale."""
    path = work.keyframes
    a = np.flatnonzero(np.diff(path.piece) == 0)
    scarcity = np.array([GRAPH.usual_shared / (work.shared(reach)[a] + 1) for reach in (1, 2)])
    # Where few are shared, some of them are false, so the error grows faster than by their root.
    two, three = np.minimum(np.maximum(scarcity**0.5, scarcity**2), GRAPH.max_doubt)
    position = GRAPH.position_m * two
    sigma = np.column_stack([position, position, GRAPH.scale * three, GRAPH.heading_rad * two])
    step = np.diff(path.place)[a] * np.exp(-1j * path.heading[a])
    spin = np.append(1j * path.heading, 0)
    edges = Edges(a, a + 1, step, np.diff(spin)[a], sigma)
    return PoseGraph(np.append(path.place, 0), spin, np.append(path.piece, -1), edges)


def could_return(path: Path, b: int) -> Mask:
    """The earlier keyframes that keyframe `b` may stand near, for all that odometry knows."""
    travelled = np.concatenate([[0], np.cumsum(np.abs(np.diff(path.place)))])
    between = travelled[b] - travelled
    near = np.abs(path.place - path.place[b]) < LOOPS.near_m + LOOPS.drift_share * between
    same_piece = path.piece == path.piece[b]
    return np.where(same_piece, near & (between > LOOPS.min_travel_m), np.arange(len(path)) < b)


def on_ground(loops: Loops, earlier: Keyframes) -> Loops:
    """Loops to the keyframes of an earlier map, which stays where it is."""
    spin = 1j * earlier.heading[loops.a]
    place = earlier.position[loops.a, :2] @ [1, 1j] + loops.place * np.exp(spin)
    return replace(loops, a=np.full(len(loops), GROUND), place=place, spin=loops.spin + spin)


@dataclass
class Placing:
    """Whatever can be checked goes in first, so that it can check the rest."""

    graph: PoseGraph
    loops: Loops  # not yet in the graph
    stops: Stops  # likewise
    rooms: Sequence[Floats]
    anchors: Anchors = field(default_factory=Anchors.none)
    used: list[int] = field(default_factory=list)  # the stops that hold the walk
    unchecked: list[list[int]] = field(default_factory=list)  # those that alone hold a piece
    scatter_m: float = 0.0  # of those, if beyond the usual
    objection: str | None = None  # why some stops could not place their piece

    def run(self) -> None:
        unplaced, offered = self.graph, self._on_earlier_map()
        self._close()
        self._ground(least_points=3)
        while joined := join(self.graph, self.loops):
            self.graph = joined
            self._close()
            self._ground(least_points=3)
        self._ground(least_points=2)
        joined_only = self.graph.grounded[:GROUND].any() and not self.used
        if joined_only and self._on_earlier_map() > LOOPS.max_refused_share * offered:
            self.graph, self.objection = unplaced, CONTRADICTED

    def _on_earlier_map(self) -> int:
        """The rare matches with an earlier map that the graph has not taken in."""
        return int(self.loops.rare[self.loops.a == GROUND].sum())

    def _close(self) -> None:
        self.graph, accepted = close(self.graph, self.loops)
        self.loops = self.loops[~accepted]

    def _ground(self, least_points: int) -> None:
        grounded = self.graph.group[GROUND]
        for group in np.unique(self.graph.group[self.stops.keyframe]):
            own = self.graph.group[self.stops.keyframe] == group
            stops = self.stops[own]
            if group == grounded:
                outcome: Grounding | str = checked(self.graph, stops)
            elif stops.points >= least_points and stops.give_scale:
                outcome = ground(self.graph, stops, self.rooms)
            else:
                continue
            if isinstance(outcome, str):
                self.objection = outcome
                continue
            self.graph, self.stops, used = outcome.graph, self.stops[~own], outcome.used
            self.used += used.number.tolist()
            if used.points == 2 and group != grounded:
                self.unchecked.append(used.number.tolist())
            self.scatter_m = max(self.scatter_m, outcome.scatter_m)
            # Stops on one point share the tape's error, so together they count as one.
            visits = (used.place == used.place[:, None]).sum(1)
            sigma_m = max(PATH.stop_m, outcome.scatter_m) * np.sqrt(visits)
            held = Anchors.at_any_heading(used.keyframe, used.place, sigma_m)
            self.anchors = Anchors.join([self.anchors, held])
            self._close()
