"""A pose graph of similarities on the floor, as a camera's odometry drifts in scale too.

A node is two complex numbers: its place, and the logarithm of the factor that turns and scales
its own frame into the graph's. The last node is the ground: the site's axes, which never move.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from rigd.models.arrays import Floats, Ints, Mask, Table, wrap
from rigd.models.vision.mapping.walks.settings import GRAPH

GROUND = -1
_PINNED = 1e4  # the weight that holds one node of each group that nothing ties to the ground


@dataclass(frozen=True)
class Edges(Table):
    """Measured poses of node `b` in the frame of node `a`."""

    a: Ints
    b: Ints
    place: Floats
    spin: Floats  # log scale + i heading
    sigma: Floats  # (n, 4): x, y, log scale, heading; infinite where nothing was measured


@dataclass(frozen=True)
class PoseGraph:
    place: Floats
    spin: Floats
    group: Ints  # alike for nodes that edges tie together
    edges: Edges

    @property
    def grounded(self) -> Mask:
        grounded: Mask = self.group == self.group[GROUND]
        return grounded

    def implied(self, edges: Edges) -> tuple[Floats, Floats]:
        """The place and spin that each edge gives its node `b`."""
        spin = self.spin[edges.a]
        return self.place[edges.a] + edges.place * np.exp(spin), spin + edges.spin

    def moved(self, node: int, place: complex, spin: complex, into: int) -> "PoseGraph":
        """With the node's whole group carried along, into the group of the node `into`."""
        own, change = self.group == self.group[node], spin - self.spin[node]
        carried = place + (self.place - self.place[node]) * np.exp(change)
        group = np.where(own, self.group[into], self.group)
        return PoseGraph(
            np.where(own, carried, self.place), self.spin + own * change, group, self.edges
        )

    def adding(self, edges: Edges) -> "PoseGraph":
        """With these edges too, and solved."""
        graph = replace(self, edges=Edges.join([self.edges, edges]))
        for _ in range(GRAPH.steps):
            errors, jacobian = graph._linearised(graph.edges)
            step = np.append(graph._factors.solve(jacobian.T @ errors), np.zeros(4)).view(complex)
            graph = replace(graph, place=graph.place - step[::2], spin=graph.spin - step[1::2])
        return graph

    @cached_property
    def cost(self) -> float:
        """Chi squared."""
        return float((self._linearised(self.edges)[0] ** 2).sum())

    def surprise(self, edge: Edges) -> tuple[float, float]:
        """Of one edge within a group: its chi squared, and by what factor it shrinks a variance."""
        errors, jacobian = self._linearised(edge)
        covariance = jacobian @ self._factors.solve(jacobian.T.toarray()) + np.eye(4)
        return float(errors @ np.linalg.solve(covariance, errors)), covariance.diagonal().max()

    @cached_property
    def _factors(self) -> Any:
        jacobian, pins = self._linearised(self.edges)[1], np.zeros(len(self.place))
        pins[np.unique(self.group, return_index=True)[1]] = _PINNED
        pinned = sparse.diags_array(np.repeat(pins * ~self.grounded, 4)[:-4])
        return splu((jacobian.T @ jacobian + pinned).tocsc(), "MMD_AT_PLUS_A")

    def _linearised(self, edges: Edges) -> tuple[Floats, Any]:
        """Four errors an edge in standard deviations, and their Jacobian without the ground."""
        a, b, count = edges.a % len(self.place), edges.b, len(edges)
        back = np.exp(-self.spin[a])
        seen, spun = (
            (self.place[b] - self.place[a]) * back,
            self.spin[b] - self.spin[a] - edges.spin,
        )
        errors = np.column_stack([seen - edges.place, spun.real + 1j * wrap(spun.imag)]).view(float)
        ones = np.ones(count)
        slopes = np.array([back, -back, -seen, ones, -ones])
        rows = 4 * np.arange(count) + np.array([0, 0, 0, 2, 2])[:, None]
        columns = np.array([4 * b, 4 * a, 4 * a + 2, 4 * b + 2, 4 * a + 2])
        rows, columns = rows[..., None] + [0, 0, 1, 1], columns[..., None] + [0, 1, 0, 1]
        blocks = np.stack([slopes.real, -slopes.imag, slopes.imag, slopes.real], axis=-1)
        entries = (blocks / edges.sigma.ravel()[rows]).ravel(), (rows.ravel(), columns.ravel())
        jacobian = sparse.csr_array(entries, shape=(4 * count, 4 * len(self.place)))
        return (errors / edges.sigma).ravel(), jacobian[:, :-4]
