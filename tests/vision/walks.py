"""Small rendered walks."""

import numpy as np

from rigd.models.observation import Stop, Survey, Walk
from tests.helpers import jpeg_of

STEP_S = 0.3
OFFSETS_S = np.array([0.006, -0.002, -0.008, 0.004])


def ellipse(centre, radii, from_deg, to_deg, sets):
    """Rows of x, y, heading, velocity and turn rate, from standstill to standstill."""

    def pose(step):
        share = np.clip(step / (sets - 1), 0, 1)
        eased = share - 0.6 * np.sin(2 * np.pi * share) / (2 * np.pi)
        angle = np.radians(from_deg + (to_deg - from_deg) * eased)
        way = np.sign(to_deg - from_deg) * (
            -radii[0] * np.sin(angle) + 1j * radii[1] * np.cos(angle)
        )
        xy = centre + np.multiply(radii, np.column_stack([np.cos(angle), np.sin(angle)]))
        return np.column_stack([xy, np.degrees(np.unwrap(np.angle(way)))])

    steps = np.arange(sets)
    return np.hstack([pose(steps), (pose(steps + 0.01) - pose(steps - 0.01)) / (0.02 * STEP_S)])


def rendered(rig, room, truth, dark=()):
    black = [None] * len(rig.cameras)
    return [
        black
        if n in dark
        else rig.views(room, x, y, heading, (vx, vy), rate, n * STEP_S, OFFSETS_S)
        for n, (x, y, heading, vx, vy, rate) in enumerate(truth)
    ]


def walk_of(name, views, stops=()):
    """`stops` holds each one's frame set, name and typed position."""
    times_s = np.arange(len(views)) * STEP_S
    stops = [Stop(times_s[n], point, tuple(xy)) for n, point, xy in stops]
    return Walk(
        name, times_s, times_s[:, None] + OFFSETS_S, views.__getitem__, lambda *_: None, stops
    )


def walked_survey(cameras, *walks):
    return Survey([], np.zeros((0, 2)), 0, cameras, [], walks=walks)


def errors_m(path, truth):
    rows = np.vstack(path.pieces)
    return np.hypot(*(rows[:, 1:3] - truth[np.rint(rows[:, 0] / STEP_S).astype(int), :2]).T)


def write_walk(folder, walk):
    folder.mkdir(parents=True)
    times = ["file,time_s"]
    for (number, camera), time_s in np.ndenumerate(walk.frame_times_s):
        name = f"cam{camera}_{number:03d}.jpg"
        view = walk.views(number)[camera]
        (folder / name).write_bytes(view.jpeg if view else jpeg_of(np.zeros((240, 320))))
        times.append(f"{name},{time_s:.6f}")
    (folder / "times.csv").write_text("\n".join(times))
    stops = ["time_s,point", *(f"{stop.time_s},{stop.name}" for stop in walk.stops)]
    (folder / "stops.csv").write_text("\n".join(stops))
