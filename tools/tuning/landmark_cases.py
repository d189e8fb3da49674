"""Frame sets with known poses, on which the evidence is fitted.

They come from rendered floors and rooms, and from any other site's reference takes in maps made
without them. No test take of such a site is read.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rigd.models.arrays import Floats, norm, wrap
from rigd.models.observation import Survey, Views
from rigd.models.vision.landmark_map import MAP_FILE, LandmarkMap
from rigd.models.vision.mapping.mapper import build_map
from rigd.pipeline.survey import load_reference
from rigd.site.site import Site, SiteTake
from rigd.site.take import Take
from rigd.site.truth import read_truth
from rigd.site.walk import Walk
from tools.bench.trials import frames_of, pictures_of
from tools.sim.rooms import FakeRig, Room, quietly, survey_of

Random = np.random.Generator
Pose2 = tuple[float, float, float]  # x, y, heading in degrees

_TAKES_PER_GROUP, _FRAMES_PER_WALK, _POSES_PER_ROOM = 14, 30, 8
_FOLDS, _LEFT_OUT_PER_SITE = 4, 50
_ROOM_CLUSTERS = (120, 400, 900, 1500)
LOOK_ALIKE = "elsewhere"  # another floor with the same plan, where every pose is wrong
_UNKNOWN_SURVEYS = (LOOK_ALIKE, "unsurveyed")
_SAME_ROOM_M, _MIN_SHARED_LANDMARKS = 2.5, 30


@dataclass(frozen=True)
class Case:
    group: str
    views: Views
    truth: Pose2
    surveyed: bool = True  # if not, only wrong poses count: doors and carpet may rightly fit
    penalty: Floats | None = None  # hides keyframes
    twist: Floats | None = None  # of a rig that is tracked
    offsets_s: Sequence[float] | None = None


@dataclass(frozen=True)
class Plan:
    """One map, and the cases to locate in it."""

    site: str
    name: str
    survey: Callable[[], Survey]
    cases: Callable[[LandmarkMap], Iterator[Case]]

    def landmark_map(self, cache: Path) -> LandmarkMap:
        if not (file := cache / f"{self.site}-{self.name}.npz").exists():
            file.write_bytes(build_map(self.survey(), quietly).files[MAP_FILE])
        return LandmarkMap.from_bytes(file.read_bytes())


def floor_plans(folder: Path) -> list[Plan]:
    """A rendered floor's test takes, in a full and in a thin survey, and its walks."""
    site = Site.open(folder)
    marks = site.takes("reference")
    return [
        Plan(folder.name, name, partial(_survey, site, kept), partial(_floor_cases, site, name))
        for name, kept in (("full", marks), ("thin", marks[:: 3 if len(marks) > 40 else 2]))
    ]


def left_out_plans(folder: Path) -> list[Plan]:
    """A site's reference takes, in maps without a quarter of them and in one with a third."""
    site = Site.open(folder)
    marks = site.takes("reference")
    folds = min(_FOLDS, -(-_LEFT_OUT_PER_SITE * _FOLDS // len(marks)))
    splits = {f"fold{k}": [t for t in marks if t not in marks[k::_FOLDS]] for k in range(folds)}
    return [
        Plan(folder.name, name, partial(_survey, site, kept), partial(_left_out_cases, site, kept))
        for name, kept in (splits | {"thin": marks[1::3]}).items()
    ]


def room_plans() -> list[Plan]:
    """Richly patterned rooms, with look-alikes that share a whole wall."""
    return [
        Plan("rooms", str(count), partial(_room_survey, count), partial(_room_cases, count))
        for count in _ROOM_CLUSTERS
    ]


def _survey(site: Site, marks: Sequence[SiteTake]) -> Survey:
    return load_reference(site, marks).survey


def _floor_cases(site: Site, name: str, landmark_map: LandmarkMap) -> Iterator[Case]:
    tests = site.takes("test")
    for survey in sorted({take.survey for take in tests} - {"walk", "between"}):
        takes = _some([take for take in tests if take.survey == survey], _TAKES_PER_GROUP)
        if survey in _UNKNOWN_SURVEYS:
            yield from (replace(_case(survey, site, take), surveyed=False) for take in takes)
        else:
            yield from _varied(name, site, takes, landmark_map)
    for walk in site.walks("test") if name == "full" else ():
        yield from _tracked(site, walk)


def _left_out_cases(
    site: Site, kept: Sequence[SiteTake], landmark_map: LandmarkMap
) -> Iterator[Case]:
    left_out = [take for take in site.takes("reference") if take not in kept]
    name = "thin" if len(left_out) > len(kept) else "full"
    yield from _varied(name, site, _some(left_out, 2 * _TAKES_PER_GROUP), landmark_map)


def _varied(
    group: str, site: Site, takes: Sequence[SiteTake], landmark_map: LandmarkMap
) -> Iterator[Case]:
    """As taken; some also with two cameras, their room hidden, or one camera elsewhere."""
    for number, take in enumerate(takes):
        yield (case := _case(group, site, take))
        if number % 3 == 0:
            kept = number % 4, (number + 1 + number % 2) % 4
            views = [view if k in kept else None for k, view in enumerate(case.views)]
            yield replace(case, group="two cameras", views=views)
        if number % 4 == 1:
            views, camera = list(case.views), number // 4 % len(case.views)
            views[camera] = _case(group, site, takes[number - len(takes) // 2]).views[camera]
            yield replace(case, group="one stale", views=views)
        elif np.isfinite(penalty := _hiding_room(landmark_map, case.truth)).any():
            yield replace(case, group="room hidden", surveyed=False, penalty=penalty)


def _hiding_room(landmark_map: LandmarkMap, truth: Pose2) -> Floats:
    landmarks = landmark_map.landmarks
    distance = norm(landmark_map.keyframes.position[:, :2] - truth[:2])
    shared = np.isin(landmarks.point, landmarks.point[landmarks.keyframe == distance.argmin()])
    counts = np.bincount(landmarks.keyframe[shared], minlength=len(distance))
    return np.where((counts >= _MIN_SHARED_LANDMARKS) | (distance < _SAME_ROOM_M), np.inf, 0.0)


def _tracked(site: Site, walk: Walk) -> Iterator[Case]:
    truth, names = read_truth(walk), [camera.name for camera in site.config.cameras]
    for frame in _some(sorted(truth)[1:-1], _FRAMES_PER_WALK):
        before, now, after = (truth[frame + step] for step in (-1, 0, 1))
        move = complex(after.x - before.x, after.y - before.y)
        move *= np.exp(-1j * np.radians(now.heading_deg))
        turn = wrap(np.radians(after.heading_deg - before.heading_deg))
        pictures, times_s = walk.pictures(frame), walk.frame_times_s[frame]
        yield Case(
            "tracked",
            [pictures[name] for name in names],
            (now.x, now.y, now.heading_deg),
            twist=np.array([move.real, move.imag, turn]) / (after.t - before.t),
            offsets_s=[times_s[name] - walk.set_times_s[frame] for name in names],
        )


def _case(group: str, site: Site, entry: SiteTake) -> Case:
    take, point = Take(entry.path), entry.point
    pictures = pictures_of(frames_of(take, min(take.frame_sets)))
    views = [pictures.get(camera.name) for camera in site.config.cameras]
    return Case(group, views, (point.x, point.y, point.heading_deg))


def _some(items: Sequence[Any], count: int) -> Sequence[Any]:
    return items[:: -(-len(items) // count)]


def _furnished(clusters: int) -> tuple[Room, FakeRig, Floats, Random]:
    random = np.random.default_rng(clusters)
    size = random.uniform((6, 4.5), (9, 6))
    room = Room(_boxes(size, random), clusters, clusters)
    return room, FakeRig(fov_deg=random.uniform(60, 90), radius_m=0.1, random=random), size, random


def _room_survey(clusters: int) -> Survey:
    room, rig, size, random = _furnished(clusters)
    marks = [
        (x, y, random.uniform(-180, 180))
        for x in np.linspace(1.5, size[0] - 1.5, 4)
        for y in (1.5, size[1] - 1.5)
    ]
    return survey_of(rig.cameras, marks, [rig.views(room, *mark) for mark in marks])


def _room_cases(clusters: int, _: LandmarkMap) -> Iterator[Case]:
    room, rig, size, random = _furnished(clusters)
    refurnished = Room(_boxes(size, random), clusters, clusters)
    redecorated = Room(room.boxes, clusters + 1, clusters)
    for x, y, heading in random.uniform((1, 1, -180), (*(size - 1), 180), (_POSES_PER_ROOM, 3)):
        pose = x, y, heading
        views = rig.views(refurnished, *pose)
        yield Case("full", views, pose)
        yield Case("one stale", [*views[:3], rig.views(redecorated, *pose)[3]], pose)
        nowhere = np.inf, np.inf, 0.0
        yield Case("shared wall", rig.views(_look_alike(room, random), *pose), nowhere, False)


def _look_alike(room: Room, random: Random) -> Room:
    """The same shape and materials, laid out anew but for one wall."""
    other, wall = copy.copy(room), random.integers(4)
    other.shifts = random.uniform(0, len(room.texture), room.shifts.shape).astype(np.float32)
    other.shifts[0, wall] = room.shifts[0, wall]
    return other


def _boxes(size: Floats, random: Random) -> list[Any]:
    """A room, with furniture along two of its walls."""
    boxes = [((0, 0, 0), (*size, 2.7))]
    for y in (0, 0, size[1] - 0.6):
        x = random.uniform(0, size[0] - 1.2)
        boxes.append(((x, y, 0), (x + 1.2, y + 0.6, random.uniform(0.7, 2))))
    return boxes
