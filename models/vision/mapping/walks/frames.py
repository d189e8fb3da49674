"""A walk's frame sets as features, without whatever travels with the rig."""

from dataclasses import dataclass, field

import numpy as np

from rigd.models.arrays import Floats, Ints
from rigd.models.observation import Views, Walk
from rigd.models.vision.features.corners import SURVEY, Detail, Features, extract
from rigd.models.vision.features.descriptors import Projection
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.mapping.carried import Carried
from rigd.models.vision.mapping.keyframes import strongest
from rigd.models.vision.mapping.walks.settings import FRAMES

# Without the finest level, which costs as much as all the others. A walk comes near to things.
_MAPPED = Detail(1, SURVEY.corners[1:])
_QUICK = Detail(1, (110, 110, 70, 35))


def quick(features: Features) -> Features:
    """Enough of them to follow the rig."""
    return features[strongest(features, _QUICK)]


def usable_sets(times_s: Floats) -> Ints:
    """Those that are worth reading."""
    sets, last_s = [], -np.inf
    for index, time_s in enumerate(times_s.tolist()):
        if time_s - last_s >= FRAMES.min_interval_s:
            sets.append(index)
            last_s = time_s
    return np.array(sets, np.intp)


@dataclass(frozen=True)
class Frames:
    walk: Walk
    nominal: Rig
    projection: Projection | None = None
    carried: Carried | None = None
    # Corners that were found ahead of the odometry, by set. Copies share them.
    _previewed: dict[int, Features] = field(default_factory=dict)

    def offsets_s(self, sets: Ints | int) -> Floats:
        """By camera, from a set's time to its frame's."""
        return np.nan_to_num(self.walk.frame_times_s[sets] - self.walk.times_s[sets, None])

    def views(self, index: int) -> Views:
        """With whatever travels with the rig painted over."""
        views = self.walk.views(index)
        if not self.carried or not self.projection:
            return views
        roamed = [view if k in self.carried.looks else None for k, view in enumerate(views)]
        features = self.projection(extract(roamed, self.nominal.fov_deg, _QUICK))
        return self.carried.hidden_in(views, features)

    def features(self, index: int) -> Features:
        previewed = self._previewed.pop(index, None)
        return self._prepared(previewed or self._corners(index))

    def preview(self, index: int) -> Features:
        """The quick features of a set that will be asked for again."""
        if index not in self._previewed:
            self._previewed[index] = self._corners(index)
        return quick(self._prepared(self._previewed[index]))

    def _corners(self, index: int) -> Features:
        views = [
            view if view and view.size == tuple(size) else None
            for view, size in zip(self.walk.views(index), self.nominal.size, strict=True)
        ]
        return extract(views, self.nominal.fov_deg, _MAPPED)

    def _prepared(self, found: Features) -> Features:
        found = self.projection(found) if self.projection else found
        return self.carried.without(found) if self.carried else found
