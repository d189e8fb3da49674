"""Thin a walk's map, and lay it over an earlier one, of which nothing moves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from rigd.models.arrays import Floats, Ints, Mask
from rigd.models.pooling import spaced
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.landmark_map import Keyframes, LandmarkMap, Landmarks
from rigd.models.vision.mapping.walks.settings import PLACES


@dataclass(frozen=True)
class Atlas:
    """A map, and what Wi-Fi read at each of its keyframes."""

    landmark_map: LandmarkMap
    levels: Floats  # (keyframes, transmitters)


def thinned(atlas: Atlas, usable: Mask) -> Atlas:
    """A fix looks at a few keyframes near it, so these must not all show the same."""
    keyframes = atlas.landmark_map.keyframes
    facing = PLACES.kept_lever_m * np.array([np.cos(keyframes.heading), np.sin(keyframes.heading)])
    views = np.column_stack([keyframes.position[:, :2], *facing])
    kept = usable.copy()
    kept[usable] = spaced(views[usable], PLACES.kept_m)
    return _only(atlas, kept)


def merged(earlier: Atlas, later: Atlas, rig: Rig, rooms: Sequence[Floats]) -> Atlas:
    """The later keyframes replace those beside them."""
    old, new = earlier.landmark_map.keyframes, later.landmark_map.keyframes
    old_xy, new_xy = old.position[:, :2], new.position[:, :2]
    apart_m, nearest = KDTree(new_xy).query(old_xy)
    room = _rooms_of(old_xy, rooms)
    same_room = (room >= 0) & (room == _rooms_of(new_xy, rooms)[nearest])
    rest = _only(earlier, apart_m > np.where(same_room, PLACES.renewed_in_room_m, PLACES.renewed_m))
    # The later walk is no truer than the map that it was found in.
    beyond_m, holder = KDTree(old_xy).query(new_xy)
    inherited = old.variance[holder] * (1 + (beyond_m / PLACES.lever_m) ** 2)
    new = replace(new, variance=new.variance + inherited)
    kept, added = rest.landmark_map, later.landmark_map.landmarks
    added = replace(
        added,
        keyframe=added.keyframe + np.int32(len(kept.keyframes)),
        point=added.point + kept.landmarks.point.max(initial=0) + 1,
    )
    both = replace(
        kept,
        rig=rig,
        keyframes=Keyframes.join([kept.keyframes, new]),
        landmarks=Landmarks.join([kept.landmarks, added]),
    )
    return Atlas(both, np.vstack([rest.levels, later.levels]))


def _only(atlas: Atlas, kept: Mask) -> Atlas:
    whole = atlas.landmark_map
    landmarks = whole.landmarks[kept[whole.landmarks.keyframe]]
    landmarks = replace(
        landmarks, keyframe=(np.cumsum(kept, dtype=np.int32) - 1)[landmarks.keyframe]
    )
    part = replace(whole, keyframes=whole.keyframes[kept], landmarks=landmarks)
    return Atlas(part, atlas.levels[kept])


def _rooms_of(xy: Floats, rooms: Sequence[Floats]) -> Ints:
    """-1 outside all."""
    found = np.full(len(xy), -1)
    for number, outline in enumerate(rooms):
        found[shapely.contains_xy(shapely.Polygon(outline), *xy.T)] = number
    return found
