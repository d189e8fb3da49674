"""From recordings to a rig: guess until the place is recognised, then adjust to all views."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from rigd.models.arrays import Ints
from rigd.models.locator import Locator
from rigd.models.observation import Progress
from rigd.models.rig_fitting import acceptance
from rigd.models.rig_fitting.acceptance import NotCalibrated
from rigd.models.rig_fitting.adjustment import Adjusted, adjust
from rigd.models.rig_fitting.guesses import guesses, resized, with_fitting_fov
from rigd.models.rig_fitting.layout import centred, expected_like, voted
from rigd.models.rig_fitting.settings import FIT, GUESSES
from rigd.models.rig_fitting.stretches import FrameSet, Stretch
from rigd.models.rig_fitting.views import Followed, PlacedView, follow, from_cold
from rigd.models.vision.geometry.rig import NO_SIZE, Rig
from rigd.models.vision.localizing.settings import SEARCH

_PASSES = SEARCH.far, SEARCH.far, SEARCH.near, SEARCH.near, SEARCH.exact, SEARCH.exact


@dataclass(frozen=True)
class Calibration:
    rig: Rig
    followed: Followed  # the recordings, with this rig
    matching: Ints  # by camera, the views in which it saw what is mapped
    error_m: float  # what the doubt that is left adds to a fix
    timed: bool  # the rig moved, which alone shows shutter and delays


def calibrate(
    locator: Locator, nominal: Rig, stretches: Sequence[Stretch], progress: Progress
) -> Calibration:
    """`nominal` is the rig as it is thought to be. It gives the result its centre and heading."""
    names = locator.answers.camera_names
    nominal = resized(nominal, _sizes(stretches, nominal, names))
    calibrator = _Calibrator(locator, nominal, stretches, progress)
    followed = calibrator.first_views()
    for _ in range(FIT.rounds):
        acceptance.require_views(followed)
        adjusted = calibrator.adjust(followed.views)
        rig = calibrator.settled(adjusted.rig)
        followed = calibrator.follow(rig)
    acceptance.require_views(followed)
    acceptance.require_one_rig(rig, followed.views, names)
    acceptance.require_cameras(adjusted, names)
    timed = any(np.abs(view.twist).max() > FIT.least_twist for view in followed.views)
    return Calibration(rig, followed, acceptance.matching_views(adjusted), adjusted.error_m, timed)


class _Calibrator:
    def __init__(
        self, locator: Locator, nominal: Rig, stretches: Sequence[Stretch], progress: Progress
    ) -> None:
        assert locator.relocalizer is not None
        self._locator, self._searcher = locator, locator.relocalizer.searcher
        self._nominal, self._stretches, self._progress = nominal, stretches, progress

    def first_views(self) -> Followed:
        """With the first promising rig that gives enough, or else the one that gives most."""
        best = Followed([], 0, 0)
        for rig in islice(self._promising(), GUESSES.max_followed):
            best = max(best, self.follow(rig), key=lambda followed: len(followed.views))
            if acceptance.has_views(best):
                break
        return best

    def follow(self, rig: Rig) -> Followed:
        stretches = self._progress(self._stretches, "following the rig")
        return follow(self._locator.with_rig(rig), stretches)

    def adjust(self, views: Sequence[PlacedView]) -> Adjusted:
        start, views = voted(views)
        return adjust(self._searcher, expected_like(start, self._nominal), start, views, _PASSES)

    def settled(self, rig: Rig) -> Rig:
        return with_fitting_fov(centred(rig, self._nominal), self._nominal)

    def _promising(self) -> Iterator[Rig]:
        """Guesses, each fitted to the view that it suits best, which then suit other views too."""
        sets = [
            (each, stretch.moving) for stretch in self._stretches for each in stretch.frame_sets
        ]
        probes = sets[:: -(-len(sets) // GUESSES.probes)]
        stride = -(-len(probes) // GUESSES.probes_per_guess)
        tried = self._progress(list(guesses(self._nominal)), "looking for the place")
        for number, guess in enumerate(tried):
            # The nominal rig is by far the likeliest, so it gets every chance.
            some = probes[number % stride :: stride] if number else probes
            found = self._search(some, guess, patient=not number)
            view = max(found, key=lambda view: view.margin, default=None)
            if view and view.margin >= GUESSES.hopeful_margin:
                rig = self.settled(self.adjust([v for v in found if v.fine] or [view]).rig)
                margins = [view.margin for view in self._search(probes, rig, patient=False)]
                suited = sum(margin >= GUESSES.promising_margin for margin in margins)
                if suited >= GUESSES.promising_share * len(probes):
                    yield rig

    def _search(
        self, probes: Sequence[tuple[FrameSet, bool]], rig: Rig, patient: bool
    ) -> list[PlacedView]:
        locator = self._locator.with_rig(rig)
        return [view for probe in probes if (view := from_cold(locator, *probe, patient))]


def _sizes(stretches: Sequence[Stretch], nominal: Rig, names: Sequence[str]) -> Ints:
    """Of each camera's pictures. One that the survey did without may be missing again."""
    if not stretches:
        raise NotCalibrated(f"there is no usable picture of {', '.join(names)}")
    sizes = []
    for camera, name in enumerate(names):
        seen = sorted({size for each in stretches for k, size in each.sizes if k == camera})
        if len(seen) > 1:
            both = " and ".join(f"{width}x{height}" for width, height in seen)
            raise NotCalibrated(f"{name} gave {both} pictures: are these recordings of two rigs?")
        if not seen and tuple(nominal.size[camera]) != NO_SIZE:
            raise NotCalibrated(f"{name} gave no usable picture: is it unplugged or covered?")
        sizes.append(seen[0] if seen else NO_SIZE)
    return np.array(sizes)
