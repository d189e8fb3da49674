"""Put a walk in the site's axes by its stops, and find any stop that contradicts the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import shapely

from rigd.models.arrays import Floats, Ints, Mask, Table
from rigd.models.observation import Stop
from rigd.models.vision.mapping.walks.path import Path
from rigd.models.vision.mapping.walks.pose_graph import GROUND, Edges, PoseGraph
from rigd.models.vision.mapping.walks.settings import GRAPH, PATH

MIRRORED = "its stops are a mirror image of its path; y must lie counter-clockwise from x"


@dataclass(frozen=True)
class Stops(Table):
    number: Ints  # among the walk's stops
    keyframe: Ints
    place: Floats  # as typed, x + iy

    def edges(self, sigma_m: float = GRAPH.stop_m) -> Edges:
        sigma = np.tile([sigma_m, sigma_m, np.inf, np.inf], (len(self), 1))
        return Edges(np.full(len(self), GROUND), self.keyframe, self.place, 0 * self.place, sigma)

    @property
    def points(self) -> int:
        return len(np.unique(self.place))

    @property
    def give_scale(self) -> bool:
        return bool(np.abs(self.place - self.place[:1]).max(initial=0) >= GRAPH.min_stop_spread_m)


@dataclass(frozen=True)
class Grounding:
    graph: PoseGraph
    used: Stops
    scatter_m: float = 0.0  # of the stops, if beyond the usual


def stop_rows(path: Path, stops: Sequence[Stop]) -> dict[int, int]:
    """By stop, the nearest row of the path at which the rig stood. None for a stop in a break."""
    speed, rows = np.hypot(*path.twists()[:, :2].T), {}
    for number, stop in enumerate(stops):
        late = np.abs(path.time_s - stop.time_s) / PATH.stop_window_s
        after = int(np.searchsorted(path.time_s, stop.time_s))
        # While the rig stands, frames need not be kept.
        around = path[max(after - 1, 0) : after + 1]
        unmoved = abs(around.place[0] - around.place[-1]) < GRAPH.stop_m
        on_path = len(around) == 2 and around.piece[0] == around.piece[1] and unmoved
        if late.min() <= 1 or on_path:
            standing = (late <= 1) & (speed < PATH.standing_m_s)
            rows[number] = int(np.where(standing | ~standing.any(), late, np.inf).argmin())
    return rows


def checked(graph: PoseGraph, stops: Stops) -> Grounding:
    """Of stops on a path that is in the site's axes already, those that it bears out."""
    believed = [graph.surprise(stops[k : k + 1].edges())[0] < GRAPH.gate for k in range(len(stops))]
    used = stops[np.array(believed, bool)]
    return Grounding(graph.adding(used.edges()), used)


def ground(graph: PoseGraph, stops: Stops, rooms: Sequence[Floats]) -> Grounding | str:
    """The stops' group in the site's axes, or why it can't be put there."""
    kept, whole = stops, _Trial(graph, stops)
    if whole.consistent:
        return Grounding(whole.graph, stops)
    if _Trial(graph, replace(stops, place=stops.place.conj())).consistent:
        return MIRRORED
    while trials := [_Trial(graph, rest) for rest in _without_one(kept) if rest.points >= 3]:
        best = min(trials, key=lambda trial: trial.cost - 2 * GRAPH.stop_gate * len(trial.stops))
        if best.consistent:
            return Grounding(best.graph, best.stops)
        kept = best.stops
    if whole.scatter_m <= GRAPH.max_stop_scatter_m:
        return Grounding(whole.graph, stops, whole.scatter_m)
    # Any two points fit, so of three only the floor plan can tell which are right.
    twos = (stops[np.isin(stops.place, two)] for two in combinations(np.unique(stops.place), 2))
    trials = [_Trial(graph, two) for two in twos if two.give_scale and stops.points == 3]
    inside = [trial for trial in trials if trial.consistent and trial.lies_in(rooms)]
    if len(inside) == 1:
        return Grounding(inside[0].graph, inside[0].stops)
    return "its stops do not fit its path, and too few are left to tell which is wrong"


def _without_one(stops: Stops) -> list[Stops]:
    """A stop may be misnamed, or a point mistyped for all its stops."""
    dropped: list[Mask] = list(np.eye(len(stops), dtype=bool))
    dropped += [stops.place == place for place in np.unique(stops.place)]
    return [rest for rows in np.unique(dropped, axis=0) if (rest := stops[~rows]).give_scale]


class _Trial:
    """The graph, bent to pass through some stops."""

    def __init__(self, graph: PoseGraph, stops: Stops) -> None:
        node = int(stops.keyframe[0])
        seen = np.column_stack(
            [graph.place[stops.keyframe] - graph.place[node], np.ones(len(stops))]
        )
        factor, place = np.linalg.lstsq(seen, stops.place)[0]
        moved = graph.moved(node, place, graph.spin[node] + np.log(factor + 1e-9), GROUND)
        misfit_m = float(np.linalg.norm(seen @ [factor, place] - stops.place))
        freedoms = max(2 * len(stops) - 4, 1)
        self.stops, self.scatter_m = stops, misfit_m / freedoms**0.5
        if self.scatter_m < GRAPH.max_bend * stops.place.std():
            self.graph = moved.adding(stops.edges())
            self.cost = self.graph.cost - graph.cost
        else:
            self.graph, self.cost = moved, (misfit_m / GRAPH.stop_m) ** 2
        self.consistent = self.cost <= GRAPH.stop_gate * (freedoms + 1)

    def lies_in(self, rooms: Sequence[Floats]) -> bool:
        floor = shapely.union_all([shapely.Polygon(room).buffer(0.1) for room in rooms])
        place = self.graph.place[:GROUND][self.graph.grounded[:GROUND]]
        return bool(shapely.contains_xy(floor, place.real, place.imag).mean() >= GRAPH.min_inside)
