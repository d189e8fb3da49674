"""From recordings to a rig: guess until the place is recognised, then adjust to all views."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from rigd.models.arrays import Ints
from rigd.models.locator import Locator
from rigd.models.observation import Progress
from rigd.models.rig_fitting import acceptance
from rigd.models.rig_fitting.acceptance import NotCalibrated
from rigd.models.rig_fitting.adjustment import Adjusted, adjust
from rigd.models.rig_fitting.aiming import aimed
from rigd.models.rig_fitting.facing import facing_ahead
from rigd.models.rig_fitting.guesses import guesses, resized, with_fitting_fov
from rigd.models.rig_fitting.layout import centred, expected_like, voted
from rigd.models.rig_fitting.matching import Matcher
from rigd.models.rig_fitting.settings import AIMING, FIT, GUESSES
from rigd.models.rig_fitting.stretches import FrameSet, Stretch
from rigd.models.rig_fitting.views import Followed, PlacedView, follow, from_cold
from rigd.models.vision.geometry.rig import NO_SIZE, Rig
from rigd.models.vision.localizing.settings import SEARCH

_FIRST_PASSES = SEARCH.far, SEARCH.far, SEARCH.near, SEARCH.near, SEARCH.exact
_ROUGH_PASSES = SEARCH.near, SEARCH.near, SEARCH.exact
_EXACT_PASSES = SEARCH.near, SEARCH.exact, SEARCH.exact
_Probe = tuple[FrameSet, bool]  # and whether the rig was moving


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
    calibrator = _Calibrator(locator, nominal, stretches, progress)
    followed = calibrator.first_views()
    for _ in range(FIT.rounds):
        acceptance.require_views(followed)
        adjusted = calibrator.adjust(followed.views)
        rig = calibrator.settled(adjusted.rig)
        before, followed = followed, calibrator.follow(rig)
        if before.fine >= FIT.enough_share * followed.fine:
            break
    acceptance.require_views(followed)
    acceptance.require_one_rig(rig, followed.views, names)
    acceptance.require_cameras(adjusted, names)
    twists = np.array([view.twist for view in followed.views])
    rig = facing_ahead(rig, nominal, twists, names)
    timed = bool(np.abs(twists).max() > FIT.least_twist)
    return Calibration(rig, followed, acceptance.matching_views(adjusted), adjusted.error_m, timed)


class _Calibrator:
    def __init__(
        self, locator: Locator, nominal: Rig, stretches: Sequence[Stretch], progress: Progress
    ) -> None:
        assert locator.relocalizer is not None
        self._locator, self._searcher = locator, locator.relocalizer.searcher
        self._stretches, self._progress = stretches, progress
        sizes = _sizes(stretches, nominal, locator.answers.camera_names)
        self._nominal, self._guesses = resized(nominal, sizes), list(guesses(nominal, sizes))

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
        """First the cameras that see much, which fix the poses; by those, the others."""
        (start, views), matcher = voted(views), Matcher(self._searcher)
        rough = adjust(matcher, expected_like(start, self._nominal), start, views, _ROUGH_PASSES)
        weak = acceptance.weak_cameras(rough, AIMING.below_share_of_best)
        found = aimed(matcher, expected_like(rough.rig, self._nominal), rough.views, weak)
        return adjust(
            matcher, found, replace(found, fov_deg=start.fov_deg), rough.views, _EXACT_PASSES
        )

    def settled(self, rig: Rig) -> Rig:
        return with_fitting_fov(centred(rig, self._nominal), self._nominal)

    def _promising(self) -> Iterator[Rig]:
        """Those that make views fine, as they are found; then those that come nearest to that."""
        sets = [
            (each, stretch.moving) for stretch in self._stretches for each in stretch.frame_sets
        ]
        probes, reserve = sets[:: -(-len(sets) // GUESSES.probes)], []
        needed = GUESSES.promising_share * len(probes)
        for rig in self._fitted_guesses(probes):
            views = self._search(probes, rig, patient=False)
            hopeful = [view.margin for view in views if view.margin >= GUESSES.hopeful_margin]
            if sum(view.fine for view in views) >= needed:
                yield rig
            elif len(hopeful) >= needed:
                reserve.append((np.logaddexp(hopeful, 0).sum(), rig))
        yield from (rig for _, rig in sorted(reserve, key=lambda each: -each[0]))

    def _fitted_guesses(self, probes: Sequence[_Probe]) -> Iterator[Rig]:
        """Each to the views that it suits best, if no guess has done better or it does well."""
        stride, record = -(-len(probes) // GUESSES.probes_per_guess), -np.inf
        for number, guess in enumerate(self._progress(self._guesses, "looking for the place")):
            # The nominal rig is by far the likeliest, so it gets every chance.
            some = probes[number % stride :: stride] if number else probes
            found = self._search(some, guess, patient=False)
            if not number and sum(view.fine for view in found) < GUESSES.probes_per_guess:
                found = self._search(some, guess, patient=True)
            best = max(found, key=lambda view: view.margin, default=None)
            if best and (best.fine or best.margin > record):
                record = max(record, best.margin) if number else record
                start, views = voted([view for view in found if view.fine] or [best])
                expected, matcher = expected_like(start, self._nominal), Matcher(self._searcher)
                yield self.settled(adjust(matcher, expected, start, views, _FIRST_PASSES).rig)

    def _search(self, probes: Sequence[_Probe], rig: Rig, patient: bool) -> list[PlacedView]:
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
