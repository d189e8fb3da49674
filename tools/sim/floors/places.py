"""Where a rig is set down: rows of x, y and heading, within areas given by two corners."""

from typing import Any

import numpy as np

from tools.sim.floors.materials import Random


def anywhere(areas: list[Any], count: int, random: Random) -> Any:
    sizes = np.array([np.prod(np.ptp(area, axis=0) + 0.5) for area in areas])
    chosen = np.array(areas)[random.choice(len(areas), count, p=sizes / sizes.sum())]
    places = random.uniform(chosen[:, 0], chosen[:, 1])
    return np.column_stack([places, random.uniform(-180, 180, count)])


def grid(areas: list[Any], step_m: float) -> Any:
    """All facing one way."""
    marks = []
    for area in areas:
        steps = np.round(np.ptp(area, axis=0) / step_m - 0.2)
        first = area.mean(0) - step_m / 2 * steps
        marks += [
            (*(first + step_m * np.array(at)), 0) for at in np.ndindex(*steps.astype(int) + 1)
        ]
    return np.array(marks)


def scattered(areas: list[Any], random: Random) -> Any:
    """About 1.5 m apart, each facing its own way."""
    marks = anywhere(areas, 1, random)
    for mark in anywhere(areas, 400, random):
        if np.linalg.norm(marks[:, :2] - mark[:2], axis=1).min() > 1.3:
            marks = np.vstack([marks, mark])
    return marks[np.lexsort((marks[:, 0], marks[:, 1] // 2))]
