"""Try the map on the survey's own pictures, each with its own station hidden."""

import numpy as np

from rigd.models.arrays import Floats, Mask, norm, rank_by, wrap
from rigd.models.observation import Progress
from rigd.models.vision.features.corners import GLANCE
from rigd.models.vision.geometry.rig import heading_of
from rigd.models.vision.landmark_map import CHANGED_SHARE, FINE_WEIGHT, Atlas
from rigd.models.vision.localizing.guided import Sight
from rigd.models.vision.localizing.pose import Pose
from rigd.models.vision.localizing.relocalizer import Finder
from rigd.models.vision.localizing.scoring import Hints, Verdict, judge
from rigd.models.vision.mapping.reconstruction import Reconstruction

_STRAY_M, _STRAY_TURN = 0.12, np.radians(8.0)
_STRAY_MARGIN, _STRAY_EXPLAINED, _NEARBY_M = 3.5, 0.4, 0.4
_WEAK_SHARE = 0.6  # of the usual number of sightings
_MIX_UP_M = 4.0
_TWIN_SHARE = 0.25  # of a pose's matches
_MAX_TRIALS, _MIN_TRIALS = 40, 10
_MAX_HIDDEN_SHARE = 0.6
_MIN_SHARED_LANDMARKS = 30
_IMPOSTOR_M = 0.5
_LEAD_OVER_IMPOSTORS, _ROOM_UNDER_USUAL = 1.5, 4.5
_MOST_LENIENT = FINE_WEIGHT - 4.0


class Audit:
    def __init__(self, work: Reconstruction, atlas: Atlas, progress: Progress) -> None:
        self._work, self._finder = work, Finder(atlas)
        self._self_made = _in_two_stations_only(work)
        linked = np.flatnonzero(work.linked).tolist()
        self._in_place = {s: self._judge_in_place(s) for s in progress(linked, "checking marks")}

    def strays(self) -> dict[int, Pose]:
        """The stations that surely belong somewhere else, and not merely in a room like it."""
        work, poses = self._work, {}
        sightings = np.bincount(work.sightings.station, minlength=len(work.poses))
        weak = ~work.outvotable | (sightings < _WEAK_SHARE * np.median(sightings[work.linked]))
        for station in range(len(weak)):
            here = self._in_place.get(station)
            if here and here.fine and not self._differs(station, here) and not weak[station]:
                continue
            found = self._find(station, self._hiding(station), patient=not here)
            if found and self._convinces(station, found, here):
                poses[station] = found.placing.pose
            elif pose := self._without_accomplices(station, weak):
                poses[station] = pose
        return poses

    def _without_accomplices(self, station: int, weak: Mask) -> Pose | None:
        """Two takes filed under each other's marks back each other up, so hide them both."""
        handicap = np.where(weak, np.inf, self._hiding(station))
        found = self._find(station, handicap, patient=False)
        near = found and self._shift_m(station, found) < _MIX_UP_M
        return (
            found.placing.pose if found and near and self._convinces(station, found, None) else None
        )

    def changed_share(self) -> float:
        """How much of a view must be contradicted before its place counts as changed."""
        usual = np.median([found.evidence.contradicted for found in self._in_place.values()])
        return float(usual) + CHANGED_SHARE

    def fine_weight(self) -> float:
        """The evidence to ask of a fine fix: less where right poses and impostors have little."""
        usual = np.median([found.evidence.weight for found in self._in_place.values()])
        wanted = max(float(usual) - _ROOM_UNDER_USUAL, _MOST_LENIENT)
        if wanted >= FINE_WEIGHT or len(impostors := self._impostors()) < _MIN_TRIALS:
            return FINE_WEIGHT
        safe = float(np.quantile(impostors, 0.95)) + _LEAD_OVER_IMPOSTORS
        return min(max(wanted, safe), FINE_WEIGHT)

    def _impostors(self) -> list[float]:
        """The weights of what is found with every station hidden that sees the same things."""
        landmarks, count = self._finder.atlas.landmarks, len(self._work.poses)
        weights = []
        for station in range(0, count, -(-count // _MAX_TRIALS)):
            shared = np.isin(landmarks.point, landmarks.point[landmarks.station == station])
            hidden = (
                np.bincount(landmarks.station[shared], minlength=count) >= _MIN_SHARED_LANDMARKS
            )
            if hidden[station] and hidden.mean() <= _MAX_HIDDEN_SHARE:
                found = self._find(station, np.where(hidden, np.inf, 0.0), patient=False)
                fooled = found and found.precise and self._shift_m(station, found) > _IMPOSTOR_M
                margin = found.margin if found and fooled else 2 * _MOST_LENIENT
                weights.append(FINE_WEIGHT + margin)
        return weights

    def _convinces(self, station: int, found: Verdict, here: Verdict | None) -> bool:
        if not found.fine or found.swap or not self._differs(station, found):
            return False
        if self._shift_m(station, found) < _NEARBY_M:
            return True
        if here and not self._differs(station, here) and here.margin > found.margin:
            return False
        # A station that stands there with the same pictures is a twin in an identical room.
        atlas = self._finder.atlas
        backers = atlas.places.position[atlas.landmarks.station[found.placing.inliers.landmark]]
        twin = np.mean(norm(backers - found.placing.pose.position) < _STRAY_M) > _TWIN_SHARE
        sure = found.margin >= _STRAY_MARGIN and found.evidence.signs.explained >= _STRAY_EXPLAINED
        return sure and not twin

    def _shift_m(self, station: int, found: Verdict) -> float:
        return float(norm(found.placing.pose.position - self._work.poses.position[station]))

    def _differs(self, station: int, found: Verdict) -> bool:
        turn = wrap(found.placing.pose.heading - heading_of(self._work.poses.rotation[station]))
        shifted = self._shift_m(station, found) > max(_STRAY_M, found.radius95_m)
        return bool(shifted or abs(turn) > _STRAY_TURN)

    def _hiding(self, station: int) -> Floats:
        return np.where(np.arange(len(self._work.poses)) == station, np.inf, 0.0)

    def _find(self, station: int, handicap: Floats, patient: bool) -> Verdict | None:
        sight = self._sight(station)
        return self._finder.find(sight, Hints(handicap), (lambda: sight) if patient else None)

    def _judge_in_place(self, station: int) -> Verdict:
        poses, handicap = self._work.poses, self._hiding(station)
        pose = Pose(poses.rotation[station], poses.position[station])
        placing = self._finder.searcher.approach(self._sight(station), pose, handicap)
        return judge(self._finder.atlas, placing, Hints(handicap))

    def _sight(self, station: int) -> Sight:
        """About the features that a fix would have, less those that would confirm themselves."""
        features, starts = self._work.features_of(station), self._work.starts
        allowed = np.array([0] * GLANCE.first_level + list(GLANCE.corners))[features.level]
        rank = rank_by(features.view.astype(np.intp) * 16 + features.level, features.strength)
        kept = (rank < allowed) & ~self._self_made[starts[station] : starts[station + 1]]
        return self._finder.searcher.sight_of(features[kept], np.unique(features.view))


def _in_two_stations_only(work: Reconstruction) -> Mask:
    """The features whose landmarks would not exist without them."""
    tracks, count = work.tracks, len(work.poses)
    seen = np.unique(tracks.point.astype(np.int64) * count + work.station_of[tracks.feature])
    mask = np.zeros(len(work.features), bool)
    mask[tracks.feature] = np.bincount(seen // count)[tracks.point] <= 2
    return mask
