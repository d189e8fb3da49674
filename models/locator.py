"""The method `auto`: the networks' coarse fix, made fine by landmarks where they allow it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rigd.models.arrays import Floats, norm
from rigd.models.coarse.locator import CoarseLocator
from rigd.models.estimate import Estimate
from rigd.models.observation import Observation, Views
from rigd.models.vision.features.corners import HALF_SIZE, TRACKING
from rigd.models.vision.geometry.rig import NO_SIZE
from rigd.models.vision.landmark_map import MAP_FILE, LandmarkMap
from rigd.models.vision.localizing.evidence import is_textured
from rigd.models.vision.localizing.flow import Carried, carry
from rigd.models.vision.localizing.pose import Pose
from rigd.models.vision.localizing.relocalizer import Relocalizer
from rigd.models.vision.localizing.scoring import STEERING, Hints, Verdict, judge
from rigd.models.vision.localizing.wiring import rewired

_LEAST_BELIEF = 1e-3
# An unknown place is within the building, but perhaps not within the survey.
_BEYOND_SURVEY_M, _LEAST_UNKNOWN_RADIUS_M, _RADIO_REACH_M = 3.0, 10.0, 15.0
# A pose that is surely near the truth, but rests on too few landmarks of known distance.
_VAGUE_MARGIN, _LEAST_VAGUE_RADIUS_M = 3.0, 3.0
_BELIEF_WIDTH_M = 0.5
# Even an unsure pose is the better guess, unless it has less than this.
_GUESS_MARGIN, _GUESS_BELIEF_WEIGHT, _LEAST_RANGED_FOR_A_GUESS = -5.0, 1.5, 4


@dataclass(frozen=True)
class Attempt:
    """An answer, and the pose that the landmarks offered for it."""

    estimate: Estimate
    verdict: Verdict | None = None
    unrecognised: bool = False  # the pictures show plenty, yet no surveyed place


@dataclass(frozen=True)
class _Speckles:
    """A stand-in for a view, with corners all over. It comes at half size, whatever is asked."""

    size: tuple[int, int]

    def colour(self, width: int) -> NDArray[np.uint8]:
        return np.dstack([self.grey(width)] * 3)

    def grey(self, width: int) -> NDArray[np.uint8]:
        shape = -(-self.size[1] // 2), -(-self.size[0] // 2)
        return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


class Locator:
    """Use it from one thread at a time. It keeps nothing from one call to the next."""

    def __init__(
        self,
        files: Mapping[str, bytes],
        coarse: CoarseLocator,
        mark_names: Sequence[str],
        marks_xy: Floats,
        camera_names: Sequence[str],
    ) -> None:
        self._coarse = coarse
        self._mark_names, self._camera_names = mark_names, camera_names
        self._marks_xy = np.asarray(marks_xy, float)
        self.relocalizer = (
            Relocalizer(LandmarkMap.from_bytes(files[MAP_FILE])) if MAP_FILE in files else None
        )

    def locate(self, observation: Observation) -> Estimate:
        """A fix from this observation alone."""
        return self.search(observation, patient=True).estimate

    def search(self, observation: Observation, patient: bool) -> Attempt:
        """From cold. Where the quick search is unsure, a patient one takes much longer."""
        coarse, radio = self._coarse.locate_both(observation)
        if self.relocalizer is None:
            return Attempt(coarse)
        views, misfits = self._fitting(self.relocalizer, observation.views)
        coarse = replace(coarse, warnings=coarse.warnings + misfits)
        if not any(views):
            return Attempt(coarse)
        searcher, hints = (
            self.relocalizer.searcher,
            Hints(self._penalty(self.relocalizer, coarse), radio),
        )
        query = searcher.query(views, HALF_SIZE)
        finer = partial(searcher.with_finer_corners, views, query) if patient else None
        verdict = self.relocalizer.find(query, hints, finer)
        if verdict and (verdict.fine or verdict.margin >= _VAGUE_MARGIN):
            return Attempt(self._estimate(verdict, views, radio, misfits), verdict)
        if verdict and coarse.xy and _is_best_guess(verdict):
            x, y, _ = verdict.registration.pose.position.tolist()
            return Attempt(
                self._unrecognised(replace(coarse, xy=(x, y))), verdict, is_textured(query)
            )
        if is_textured(query):
            return Attempt(self._unrecognised(coarse), verdict, unrecognised=True)
        return Attempt(coarse, verdict)

    def follow(self, observation: Observation, guess: Pose, last: Verdict) -> Attempt | None:
        """The pose near a guess, with the cables as they last were. The caller judges it."""
        if self.relocalizer is None:
            return None
        views, misfits = self._fitting(self.relocalizer, observation.views)
        if not any(views):
            return None
        searcher, landmark_map = self.relocalizer.searcher, self.relocalizer.map
        query = rewired(searcher.query(views, TRACKING), landmark_map.rig, last.swap)
        hints = Hints(np.zeros(len(landmark_map.keyframes)), self._coarse.locate_radio(observation))
        verdict = judge(
            landmark_map, searcher.approach(query, guess, hints.penalty), hints, last.swap
        )
        verdict = replace(verdict, heading_known=last.heading_known)
        return Attempt(self._estimate(verdict, views, hints.radio, misfits), verdict)

    def carry(
        self, observation: Observation, guess: Pose, last: Verdict, carried: Carried | Views
    ) -> tuple[Attempt, Carried] | None:
        """As `follow`, by optical flow from the views of `last`, or from an earlier `carry`."""
        if self.relocalizer is None or last.swap:
            return None
        landmark_map = self.relocalizer.map
        views, misfits = self._fitting(self.relocalizer, observation.views)
        if not isinstance(carried, Carried):
            carried = Carried.of(
                landmark_map, self._fitting(self.relocalizer, carried)[0], last.registration
            )
        if (found := carry(landmark_map, carried, views, guess)) is None:
            return None
        radio = self._coarse.locate_radio(observation)
        hints = Hints(np.zeros(len(landmark_map.keyframes)), radio)
        verdict = judge(landmark_map, replace(last.registration, fit=found[1]), hints)
        verdict = replace(verdict, heading_known=last.heading_known)
        return Attempt(self._estimate(verdict, views, radio, misfits), verdict), found[0]

    def warm_up(self) -> None:
        """Build the tables and touch the memory that a first search would otherwise wait for."""
        if self.relocalizer:
            views = [_Speckles(tuple(size)) for size in self.relocalizer.map.rig.size.tolist()]
            self.search(Observation(None, views), patient=False)

    def nearest_mark(self, xy: tuple[float, float]) -> str:
        return self._mark_names[int(norm(self._marks_xy - xy).argmin())]

    def _fitting(self, relocalizer: Relocalizer, views: Views) -> tuple[Views, tuple[str, ...]]:
        """The views of the survey's size. At another, a camera may crop: its lens is unknown."""
        kept, warnings = [], []
        for name, view, size in zip(
            self._camera_names, views, relocalizer.map.rig.size, strict=False
        ):
            fits = view is None or view.size == tuple(size)
            kept.append(view if fits else None)
            if view and tuple(size) == NO_SIZE:
                warnings.append(f"{name} took no usable pictures in the survey")
            elif view and not fits:
                now, then = ("x".join(map(str, sides)) for sides in (view.size, size))
                warnings.append(f"{name} gives {now} pictures, but the survey's are {then}")
        return kept, tuple(warnings)

    @staticmethod
    def _penalty(relocalizer: Relocalizer, coarse: Estimate) -> Floats:
        marks = relocalizer.map.keyframes.mark
        if coarse.belief is None:
            return np.zeros(len(marks))
        share = coarse.belief[marks] / coarse.belief.max()
        penalty: Floats = -STEERING * np.log(share + _LEAST_BELIEF)
        return penalty

    def _estimate(
        self, verdict: Verdict, views: Views, radio: Estimate, warnings: tuple[str, ...]
    ) -> Estimate:
        pose = verdict.registration.pose
        x, y, _ = pose.position.tolist()
        if verdict.swap:
            a, b = (self._camera_names[camera] for camera in verdict.swap)
            doubt = "" if verdict.heading_known else ", or else two other cameras are"
            warnings += (f"{a} and {b} are swapped since the survey{doubt}",)
        closeness = -0.5 * (norm(self._marks_xy - (x, y)) / _BELIEF_WIDTH_M) ** 2
        belief = np.exp(closeness - closeness.max())
        vague_m = float(np.clip(verdict.radius95_m, _LEAST_VAGUE_RADIUS_M, _RADIO_REACH_M))
        oriented = verdict.precise and verdict.heading_known
        return Estimate(
            status="fine" if verdict.precise else "coarse",
            xy=(x, y),
            heading_deg=float(np.degrees(pose.heading)) if oriented else None,
            radius95_m=verdict.radius95_m if verdict.precise else vague_m,
            belief=(belief / belief.sum()).astype(np.float32),
            used_radio=radio.used_radio,
            used_cameras=tuple(index for index, view in enumerate(views) if view),
            warnings=warnings,
        )

    def _unrecognised(self, coarse: Estimate) -> Estimate:
        """The networks only know surveyed places, so their own radius does not hold here."""
        if coarse.xy is None:
            return coarse
        reach_m = float(norm(self._marks_xy - coarse.xy).max()) + _BEYOND_SURVEY_M
        reach_m = min(reach_m, _RADIO_REACH_M) if coarse.used_radio else reach_m
        radius_m = max(coarse.radius95_m or 0, reach_m, _LEAST_UNKNOWN_RADIUS_M)
        warning = (
            "the pictures match no surveyed place well;"
            f" if the rig is near mark {self.nearest_mark(coarse.xy)}, record that mark again"
        )
        return replace(coarse, radius95_m=radius_m, warnings=(*coarse.warnings, warning))


def _is_best_guess(verdict: Verdict) -> bool:
    margin = verdict.margin + _GUESS_BELIEF_WEIGHT * verdict.believed
    return margin >= _GUESS_MARGIN and verdict.evidence.ranged >= _LEAST_RANGED_FOR_A_GUESS
