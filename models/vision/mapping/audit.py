"""Try the map on the survey's own pictures, each with its own keyframe hidden."""

import numpy as np

from rigd.models.arrays import Floats, Ints, Mask, norm, wrap
from rigd.models.observation import Progress
from rigd.models.vision.features.corners import HALF_SIZE
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import heading_of
from rigd.models.vision.landmark_map import CHANGED_SHARE, FINE_WEIGHT, LandmarkMap
from rigd.models.vision.localizing.query import Query
from rigd.models.vision.localizing.relocalizer import Relocalizer
from rigd.models.vision.localizing.scoring import Hints, Verdict, judge
from rigd.models.vision.mapping.keyframes import strongest
from rigd.models.vision.mapping.reconstruction import Reconstruction
from rigd.models.vision.mapping.settings import AUDIT


class Audit:
    def __init__(
        self,
        work: Reconstruction,
        landmark_map: LandmarkMap,
        progress: Progress,
        sample: Ints | None = None,
    ) -> None:
        self._work, self._relocalizer = work, Relocalizer(landmark_map)
        self._self_made = _in_two_keyframes_only(work)
        linked = (np.flatnonzero(work.linked) if sample is None else sample).tolist()
        self._in_place = {s: self._judge_in_place(s) for s in progress(linked, "checking marks")}

    def strays(self) -> dict[int, Pose]:
        """The keyframes that surely belong somewhere else, and not merely in a room like it."""
        work, poses = self._work, {}
        observations = np.bincount(work.observations.keyframe, minlength=len(work.poses))
        weak = ~work.outvotable | (
            observations < AUDIT.weak_share * np.median(observations[work.linked])
        )
        for keyframe in range(len(weak)):
            here = self._in_place.get(keyframe)
            if here and here.fine and not self._differs(keyframe, here) and not weak[keyframe]:
                continue
            found = self._find(keyframe, self._hiding(keyframe), patient=not here)
            if found and self._convinces(keyframe, found, here):
                poses[keyframe] = found.registration.pose
            elif pose := self._without_accomplices(keyframe, weak):
                poses[keyframe] = pose
        return poses

    def _without_accomplices(self, keyframe: int, weak: Mask) -> Pose | None:
        """Two takes filed under each other's marks back each other up, so hide them both."""
        penalty = np.where(weak, np.inf, self._hiding(keyframe))
        found = self._find(keyframe, penalty, patient=False)
        near = found and self._shift_m(keyframe, found) < AUDIT.mix_up_m
        return (
            found.registration.pose
            if found and near and self._convinces(keyframe, found, None)
            else None
        )

    def changed_share(self) -> float:
        """How much of a view must be contradicted before its place counts as changed."""
        usual = np.median([found.evidence.contradicted for found in self._in_place.values()])
        return float(usual) + CHANGED_SHARE

    def fine_weight(self) -> float:
        """The evidence to ask of a fine fix: less where right poses and impostors have little."""
        usual = np.median([found.evidence.weight for found in self._in_place.values()])
        wanted = max(float(usual) - AUDIT.room_under_usual, FINE_WEIGHT - AUDIT.max_leniency)
        if wanted >= FINE_WEIGHT:
            return FINE_WEIGHT
        if len(impostors := self._impostors()) < AUDIT.min_trials:
            return max(wanted, FINE_WEIGHT - AUDIT.untried_leniency)
        safe = float(np.quantile(impostors, AUDIT.impostor_quantile)) + AUDIT.lead_over_impostors
        return min(max(wanted, safe), FINE_WEIGHT)

    def _impostors(self) -> list[float]:
        """The weights of what is found with every keyframe hidden that sees the same things."""
        landmarks, count = self._relocalizer.map.landmarks, len(self._work.poses)
        weights = []
        for keyframe in range(0, count, -(-count // AUDIT.max_trials)):
            shared = np.isin(landmarks.point, landmarks.point[landmarks.keyframe == keyframe])
            hidden = (
                np.bincount(landmarks.keyframe[shared], minlength=count)
                >= AUDIT.min_shared_landmarks
            )
            if hidden[keyframe] and hidden.mean() <= AUDIT.max_hidden_share:
                found = self._find(keyframe, np.where(hidden, np.inf, 0.0), patient=False)
                fooled = (
                    found and found.precise and self._shift_m(keyframe, found) > AUDIT.impostor_m
                )
                margin = found.margin if found and fooled else -2 * AUDIT.max_leniency
                weights.append(FINE_WEIGHT + margin)
        return weights

    def _convinces(self, keyframe: int, found: Verdict, here: Verdict | None) -> bool:
        if not found.fine or not self._differs(keyframe, found):
            return False
        if self._shift_m(keyframe, found) < AUDIT.nearby_m:
            return True
        if here and not self._differs(keyframe, here) and here.margin > found.margin:
            return False
        # A keyframe that stands there with the same pictures is a twin in an identical room.
        landmark_map = self._relocalizer.map
        backers = landmark_map.keyframes.position[
            landmark_map.landmarks.keyframe[found.registration.inliers.landmark]
        ]
        twin = (
            np.mean(norm(backers - found.registration.pose.position) < AUDIT.stray_m)
            > AUDIT.twin_share
        )
        sure = (
            found.margin >= AUDIT.stray_margin
            and found.evidence.cues.explained >= AUDIT.stray_explained
        )
        return sure and not twin

    def _shift_m(self, keyframe: int, found: Verdict) -> float:
        return float(norm(found.registration.pose.position - self._work.poses.position[keyframe]))

    def _differs(self, keyframe: int, found: Verdict) -> bool:
        turn = wrap(
            found.registration.pose.heading - heading_of(self._work.poses.rotation[keyframe])
        )
        shifted = self._shift_m(keyframe, found) > max(AUDIT.stray_m, found.radius95_m)
        return bool(shifted or abs(turn) > AUDIT.stray_rad)

    def _hiding(self, keyframe: int) -> Floats:
        return np.where(np.arange(len(self._work.poses)) == keyframe, np.inf, 0.0)

    def _find(self, keyframe: int, penalty: Floats, patient: bool) -> Verdict | None:
        query = self._query(keyframe)
        return self._relocalizer.find(query, Hints(penalty), patient)

    def _judge_in_place(self, keyframe: int) -> Verdict:
        poses, penalty = self._work.poses, self._hiding(keyframe)
        pose = Pose(poses.rotation[keyframe], poses.position[keyframe])
        registration = self._relocalizer.searcher.approach(self._query(keyframe), pose, penalty)
        return judge(self._relocalizer.map, registration, Hints(penalty))

    def _query(self, keyframe: int) -> Query:
        """About the features that a fix would have, less those that would confirm themselves."""
        features, starts = self._work.features_of(keyframe), self._work.starts
        self_made = self._self_made[starts[keyframe] : starts[keyframe + 1]]
        kept = strongest(features, HALF_SIZE) & ~self_made
        return Query(features[kept], np.unique(features.view), self._relocalizer.map.rig)


def _in_two_keyframes_only(work: Reconstruction) -> Mask:
    """The features whose landmarks would not exist without them."""
    tracks, count = work.tracks, len(work.poses)
    seen = np.unique(tracks.point.astype(np.int64) * count + work.keyframe_of[tracks.feature])
    mask = np.zeros(len(work.corners), bool)
    mask[tracks.feature] = np.bincount(seen // count)[tracks.point] <= 2
    return mask
