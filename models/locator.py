"""The method `auto` from cold: the networks' coarse fix, made fine where landmarks allow it."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rigd.models.answers import Answers, Sighting
from rigd.models.arrays import Floats, Mask
from rigd.models.coarse.locator import CoarseLocator
from rigd.models.compiled import compile_all
from rigd.models.estimate import Estimate
from rigd.models.observation import Observation
from rigd.models.vision.calibrating.cross_check import CrossCheck
from rigd.models.vision.calibrating.faults import believed_rig
from rigd.models.vision.features.corners import HALF_SIZE
from rigd.models.vision.geometry.rig import NO_SIZE, Rig
from rigd.models.vision.geometry.state import State
from rigd.models.vision.landmark_map import MAP_FILE, LandmarkMap
from rigd.models.vision.localizing.cells import CELLS
from rigd.models.vision.localizing.evidence import is_textured
from rigd.models.vision.localizing.query import Pictures
from rigd.models.vision.localizing.relocalizer import Relocalizer, settles
from rigd.models.vision.localizing.scoring import Hints, believing, choose
from rigd.models.vision.localizing.settings import JUDGING

_LEAST_BELIEF = 1e-3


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
        mark_rooms: Sequence[str | None] = (),
        rig: Rig | None = None,
    ) -> None:
        """`rig` takes the place of the survey's."""
        self.coarse, self.mark_rooms = coarse, mark_rooms or [None] * len(mark_names)
        self.relocalizer = None
        if MAP_FILE in files:
            self.relocalizer = Relocalizer(LandmarkMap.from_bytes(files[MAP_FILE]))
            rig = self.relocalizer.map.rig if rig is None else rig
            compile_all()  # or the first fix to need a kernel would wait for it
        self.rig = rig
        self.answers = Answers(mark_names, np.asarray(marks_xy, float), camera_names, rig)

    def with_rig(self, rig: Rig) -> Self:
        """For another rig, on the same map and networks."""
        other = copy(self)
        other.rig, other.answers = rig, replace(self.answers, rig=rig)
        return other

    def locate(self, observation: Observation) -> Estimate:
        """A fix from this observation alone."""
        return self.answers.estimate(self.sight(observation), blame_survey=True, learned=None)

    def sight(self, observation: Observation, patient: bool = True) -> Sighting:
        """What that fix rests on."""
        pictures, misfits = self.pictures(observation, np.zeros(CELLS, bool))
        return self.search(observation, pictures, self.unseen_rig(moving=False), patient, misfits)

    def unseen_rig(self, moving: bool) -> State | None:
        return None if self.rig is None else believed_rig(self.rig, moving)

    def search(
        self,
        observation: Observation,
        pictures: Pictures | None,
        rig: State | None,
        patient: bool,
        warnings: tuple[str, ...],
    ) -> Sighting:
        """From cold. The pictures' networks are only asked where the landmarks leave doubt."""
        relocalizer, radio = self.relocalizer, self.coarse.locate_radio(observation)
        if not relocalizer or not pictures or not rig:
            return Sighting(self.coarse.locate(observation), radio, warnings=warnings)
        query = pictures.query((HALF_SIZE,), rig)
        check = self.check(rig, radio, radio)
        found = relocalizer.glance(query, check.hints, check.from_cold)
        if settles(verdict := choose(found)) and verdict.fine:
            return Sighting(Estimate(), radio, pictures, verdict, is_textured(query), warnings)
        coarse = self.coarse.locate(observation)
        check = replace(check, hints=Hints(_penalty(relocalizer.map, coarse), radio))
        found = [believing(relocalizer.map, each, check.hints) for each in found]
        verdict = choose(found)
        if patient:
            verdict = relocalizer.persist(query, check.hints, found, check.from_cold)
        return Sighting(coarse, radio, pictures, verdict, is_textured(query), warnings)

    def check(
        self, rig: State, coarse: Estimate, radio: Estimate, tracking: bool = False
    ) -> CrossCheck:
        """For one frame set, with a search steered by `coarse`."""
        assert self.relocalizer is not None
        hints = Hints(_penalty(self.relocalizer.map, coarse), radio)
        return CrossCheck(self.relocalizer.searcher, hints, rig, tracking)

    def pictures(
        self, observation: Observation, attached: Mask
    ) -> tuple[Pictures | None, tuple[str, ...]]:
        """The views of the rig's size, and warnings of the rest: at another, a camera may crop."""
        if not self.relocalizer or self.rig is None:
            return None, ()
        views, warnings = [], []
        cameras = zip(self.answers.camera_names, observation.views, self.rig.size, strict=True)
        for name, view, size in cameras:
            fits = view is None or view.size == tuple(size)
            views.append(view if fits else None)
            if view and tuple(size) == NO_SIZE:
                warnings.append(f"{name} took no usable pictures in the survey")
            elif view and not fits:
                now, then = ("x".join(map(str, sides)) for sides in (view.size, size))
                whose = "survey's" if self.rig is self.relocalizer.map.rig else "rig file's"
                warnings.append(
                    f"{name} gives {now} pictures, but the {whose} are {then}: run `rigd calibrate`"
                )
        offsets_s = np.array(observation.frame_offsets_s or np.zeros(len(views)), float)
        found = Pictures(views, offsets_s, self.relocalizer.map.projection, attached)
        return found if any(views) else None, tuple(warnings)

    def warm_up(self) -> None:
        """Build the tables and touch the memory that a first search would otherwise wait for."""
        if self.rig is not None:
            views = [_Speckles(tuple(size)) for size in self.rig.size.tolist()]
            self.sight(Observation(None, views), patient=False)


def _penalty(landmark_map: LandmarkMap, coarse: Estimate) -> Floats:
    """The belief steers the search, but excludes nothing."""
    marks = landmark_map.keyframes.mark
    if coarse.belief is None:
        return np.zeros(len(marks))
    share = coarse.belief[marks] / coarse.belief.max()
    penalty: Floats = -JUDGING.steering * np.log(share + _LEAST_BELIEF)
    return penalty
