"""Decide which loops count. Look-alike corridors give convincing loops that never happened."""

import numpy as np

from rigd.models.arrays import Ints, Mask, wrap
from rigd.models.vision.mapping.walks.loops import Loops
from rigd.models.vision.mapping.walks.pose_graph import Edges, PoseGraph
from rigd.models.vision.mapping.walks.settings import GRAPH, LOOPS


def close(graph: PoseGraph, loops: Loops) -> tuple[PoseGraph, Mask]:
    """The graph with those of the loops within a group that it can believe, and which they are.

    The best supported go first. Each narrows what the odometry leaves open for the next.
    """
    accepted, waiting = np.zeros(len(loops), bool), []
    agree = _agreement(graph, loops)
    possible = (graph.group[loops.a] == graph.group[loops.b]) & (agree.sum(1) >= LOOPS.min_agreeing)
    for row in np.lexsort((-loops.rare, -(agree @ loops.rare))).tolist():
        if possible[row]:
            chi2, gain = graph.surprise(_edges(loops, [row]))
            if chi2 < GRAPH.gate:
                accepted[row] = True
                waiting.append(row)
                if gain > GRAPH.informative:
                    graph, waiting = graph.adding(_edges(loops, waiting)), []
    return graph.adding(_edges(loops, waiting)), accepted


def join(graph: PoseGraph, loops: Loops) -> PoseGraph | None:
    """With two groups tied together, where many loops agree on how and few say otherwise."""
    a, b = graph.group[loops.a], graph.group[loops.b]
    agree = _agreement(graph, loops)
    support = np.where(a != b, agree @ loops.rare, 0)
    for row in np.lexsort((-loops.rare, -support)).tolist():
        if support[row] < LOOPS.min_joining_rare:
            break
        rival = support[(a == a[row]) & (b == b[row]) & ~agree[row] & ~agree[agree[row]].any(0)]
        clear = support[row] >= LOOPS.min_lead * rival.max(initial=0)
        if clear and agree[row].sum() >= LOOPS.min_joining:
            return _tied(graph, _edges(loops, [row]))
    return None


def _tied(graph: PoseGraph, edge: Edges) -> PoseGraph:
    a, b = int(edge.a[0]), int(edge.b[0])
    if graph.grounded[b]:
        spin = graph.spin[b] - edge.spin[0]
        return graph.moved(a, graph.place[b] - edge.place[0] * np.exp(spin), spin, b).adding(edge)
    place, spin = graph.implied(edge)
    return graph.moved(b, place[0], spin[0], a).adding(edge)


def _agreement(graph: PoseGraph, loops: Loops) -> Mask:
    """(loops, loops): whether the one's correction, carried to the other, is about the other's."""
    place, spin = graph.implied(loops)
    change = spin - graph.spin[loops.b]
    apart = (graph.place[loops.b] - graph.place[loops.b, None]) * np.exp(change[:, None])
    agree = np.abs(place[:, None] + apart - place) < LOOPS.agree_m + LOOPS.drift_share * np.abs(
        apart
    )
    agree &= np.abs(wrap(change.imag - change.imag[:, None])) < LOOPS.agree_rad
    for group in graph.group[loops.a], graph.group[loops.b]:
        agree &= group == group[:, None]
    return np.asarray(agree & agree.T)


def _edges(loops: Loops, rows: Ints | list[int]) -> Edges:
    some = loops[np.array(rows, np.intp)]
    return Edges(some.a, some.b, some.place, some.spin, some.sigma)
