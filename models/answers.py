"""From what the landmarks and the networks made of a moment to one estimate, and its warnings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, norm
from rigd.models.estimate import Estimate
from rigd.models.vision.calibrating.diagnosis import camera_warnings
from rigd.models.vision.geometry.rig import Rig
from rigd.models.vision.geometry.state import State
from rigd.models.vision.localizing.query import Pictures
from rigd.models.vision.localizing.scoring import Verdict


@dataclass(frozen=True)
class AnswerSettings:
    """Margins are log-odds over what a fine fix needs."""

    vague_margin: float = 3.0  # a place this sure is given even where its pose is not precise
    least_vague_radius_m: float = 3.0  # so few matches make a pose's own covariance a guess
    guess_margin: float = -5.0  # down to it, an unsure pose is a better guess than the networks'
    guess_belief_weight: float = 1.5  # of their log belief in its place
    least_ranged_for_a_guess: int = 4  # matches
    beyond_survey_m: float = 3.0  # an unknown place is in the building, if not in the survey
    least_unknown_radius_m: float = 10.0
    radio_reach_m: float = 15.0  # Wi-Fi's answer is never further off
    belief_width_m: float = 0.5  # of the belief round a pose


ANSWERS = AnswerSettings()


@dataclass(frozen=True)
class Sighting:
    """All that was made of one moment."""

    coarse: Estimate  # none where the landmarks made it needless
    radio: Estimate
    pictures: Pictures | None = None  # those that the landmarks could use
    verdict: Verdict | None = None
    textured: bool = False  # a surveyed place should have been recognised in them
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answers:
    mark_names: Sequence[str]
    marks_xy: Floats
    camera_names: Sequence[str]
    rig: Rig | None  # as the survey or a calibration found it

    def estimate(self, sighting: Sighting, blame_survey: bool, learned: State | None) -> Estimate:
        """Only a filter has `learned` the rig, and only it can tell a speed or a changed place."""
        verdict, coarse = sighting.verdict, sighting.coarse
        coarse = replace(coarse, warnings=coarse.warnings + sighting.warnings)
        if verdict and (verdict.fine or verdict.disputed or verdict.margin >= ANSWERS.vague_margin):
            return self._posed(sighting, verdict, blame_survey and learned is not None, learned)
        if verdict and coarse.xy and _is_best_guess(verdict):
            x, y, _ = verdict.registration.pose.position.tolist()
            coarse = replace(coarse, xy=(x, y))
            if faults := self._camera_warnings(verdict, learned):
                return self._unrecognised(replace(coarse, warnings=coarse.warnings + faults), False)
        elif not sighting.textured:
            return coarse
        return self._unrecognised(coarse, blame_survey)

    def nearest_mark(self, xy: tuple[float, float]) -> str:
        return self.mark_names[int(norm(self.marks_xy - xy).argmin())]

    def _camera_warnings(self, verdict: Verdict, learned: State | None) -> tuple[str, ...]:
        assert self.rig is not None
        return camera_warnings(self.rig, learned, verdict, self.camera_names)

    def _posed(
        self, sighting: Sighting, verdict: Verdict, blame: bool, learned: State | None
    ) -> Estimate:
        assert sighting.pictures
        state, views = verdict.state, sighting.pictures.views
        pose = state.pose if state else verdict.registration.pose
        x, y, _ = pose.position.tolist()
        warnings = sighting.warnings + self._camera_warnings(verdict, learned)
        if blame and verdict.evidence.changed and not verdict.stale:
            warnings += (
                f"the place near mark {self.nearest_mark((x, y))} no longer matches its survey:"
                " record a walk there, and train",
            )
        closeness = -0.5 * (norm(self.marks_xy - (x, y)) / ANSWERS.belief_width_m) ** 2
        belief = np.exp(closeness - closeness.max())
        left_out = () if verdict.disputed else verdict.stale
        estimate = Estimate(
            status="coarse",
            xy=(x, y),
            radius95_m=max(verdict.radius95_m, ANSWERS.least_vague_radius_m),
            belief=(belief / belief.sum()).astype(np.float32),
            used_radio=sighting.radio.used_radio,
            used_cameras=tuple(k for k, view in enumerate(views) if view and k not in left_out),
            warnings=warnings,
        )
        if not verdict.fine:
            return estimate
        velocity = state.velocity if state and learned else None
        return replace(
            estimate,
            status="fine",
            heading_deg=float(np.degrees(pose.heading)) if verdict.heading_known else None,
            radius95_m=verdict.radius95_m,
            covariance=verdict.covariance.astype(float),
            velocity=None if velocity is None else (velocity.real, velocity.imag),
            turn_rate_deg_s=float(np.degrees(state.twist[2])) if state and learned else None,
        )

    def _unrecognised(self, coarse: Estimate, blame: bool) -> Estimate:
        """The networks only know surveyed places, so their own radius does not hold here."""
        if coarse.xy is None:
            return coarse
        reach_m = float(norm(self.marks_xy - coarse.xy).max()) + ANSWERS.beyond_survey_m
        reach_m = min(reach_m, ANSWERS.radio_reach_m) if coarse.used_radio else reach_m
        radius_m = max(coarse.radius95_m or 0, reach_m, ANSWERS.least_unknown_radius_m)
        warning = "the pictures match no surveyed place well"
        if blame:
            mark = self.nearest_mark(coarse.xy)
            warning += f"; if the rig is near mark {mark}, record a walk there, and train"
        return replace(coarse, radius95_m=radius_m, warnings=(*coarse.warnings, warning))


def _is_best_guess(verdict: Verdict) -> bool:
    margin = verdict.margin + ANSWERS.guess_belief_weight * verdict.believed
    enough = verdict.evidence.ranged >= ANSWERS.least_ranged_for_a_guess
    return enough and margin >= ANSWERS.guess_margin
