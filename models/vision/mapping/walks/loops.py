"""Recognise a walk's keyframes in a map: its own, to close loops, or an earlier one."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rigd.models.arrays import Floats, Ints, Mask, best_by, norm
from rigd.models.observation import Progress, Radio
from rigd.models.vision.features.descriptors import unpack
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.geometry.rig import Rays, level_rotation
from rigd.models.vision.geometry.two_view import find_candidates
from rigd.models.vision.landmark_map import LandmarkMap, Landmarks
from rigd.models.vision.localizing.hypotheses import propose
from rigd.models.vision.localizing.index import Index
from rigd.models.vision.localizing.refinement import refine
from rigd.models.vision.mapping.walks.pose_graph import Edges
from rigd.models.vision.mapping.walks.settings import LOOPS


@dataclass(frozen=True)
class Loops(Edges):
    rare: Ints  # how many of the matches are of corners that are not common


def radio_levels(radio: Radio | None, transmitters: int) -> Floats:
    """Each transmitter's mean strength in dB; NaN where it was not heard."""
    levels = np.full(transmitters, np.nan)
    if radio is not None:
        power = np.nansum(10 ** (radio.rss_dbm / 10.0), axis=1)
        for transmitter in np.unique(radio.transmitter[power > 0]):
            levels[transmitter] = 10 * np.log10(power[radio.transmitter == transmitter].mean())
    return levels


def radio_agrees(levels: Floats, others: Floats) -> Mask:
    """Which of the others may be the same place. Where Wi-Fi is silent, any may."""
    squared = (others - levels) ** 2
    agrees: Mask = np.nansum(squared, 1) <= LOOPS.max_radio_db**2 * np.isfinite(squared).sum(1)
    return agrees


def find_loops(
    walk: LandmarkMap, target: LandmarkMap, allowed: Callable[[int], Mask], progress: Progress
) -> Loops:
    """For each keyframe `b` of the walk, its pose from the likest allowed keyframe `a`, if any."""
    index, rows = Index(target.landmarks, target.constants.words), []
    for b in progress(range(len(walk.keyframes)), "closing loops"):
        own = ranged_landmarks(walk.landmarks, b)
        own = own[np.argsort(own.commonness, kind="stable")[: LOOPS.max_queried]]
        if len(own) < LOOPS.min_rare or not (possible := allowed(b)).any():
            continue
        found = index.search(unpack(own.descriptor), np.where(possible, 0, np.inf))
        lead = np.maximum(found.similarity - own.commonness[found.feature], 0)
        votes = np.bincount(target.landmarks.keyframe[found.landmark], lead, len(possible))
        a = int(votes.argmax())
        if votes[a] and (loop := _loop(_seen_from(walk, b), _seen_from(target, a))):
            rows.append((a, b, *loop))
    a_, b_, place, spin, rare = np.reshape(np.array(rows, complex), (-1, 5)).T
    sigma = np.tile([LOOPS.position_m] * 2 + [LOOPS.scale, LOOPS.heading_rad], (len(rows), 1))
    return Loops(
        a_.real.astype(int), b_.real.astype(int), place, spin, sigma, rare.real.astype(int)
    )


def ranged_landmarks(landmarks: Landmarks, keyframe: int) -> Landmarks:
    first, end = np.searchsorted(landmarks.keyframe, np.array([keyframe, keyframe + 1], np.int32))
    own = landmarks[first:end]
    return own[np.isfinite(own.sigma)]


def are_rare(commonness: Floats, similarity: Floats) -> Mask:
    """The matches that chance alone would not have made."""
    return commonness < np.minimum(similarity, RARITY.common)


def _seen_from(landmark_map: LandmarkMap, keyframe: int) -> Landmarks:
    """A keyframe's landmarks of known depth, in its own level frame."""
    own, keyframes = ranged_landmarks(landmark_map.landmarks, keyframe), landmark_map.keyframes
    back = level_rotation(keyframes.heading[keyframe])
    origin = (own.origin - keyframes.position[keyframe]) @ back
    return replace(own, origin=origin, direction=own.direction @ back)


def _loop(own: Landmarks, others: Landmarks) -> tuple[complex, complex, int] | None:
    """The place and spin from which `own` are the `others`, and the number of rare matches."""
    found = find_candidates(
        unpack(own.descriptor), own.rays, unpack(others.descriptor), others.rays
    )
    found = found[best_by(found.first, found.similarity)]
    own, others = own[found.first], others[found.second]
    rare = are_rare(np.maximum(own.commonness, others.commonness), found.similarity)
    if rare.sum() < LOOPS.min_rare:
        return None
    rays = Rays(own.origin, own.direction, own.noise * LOOPS.noise_factor, own.extent)
    poses = propose(rays, others, np.where(rare, 1, 0.2))[:2]
    fits = [
        refine(refine(pose, rays, others, (8, 4)).pose, rays, others, (2, 1, 1)) for pose in poses
    ]
    fit = max(fits, key=lambda fit: (fit.inliers & rare).sum(), default=None)
    if fit is None or (count := int((fit.inliers & rare).sum())) < LOOPS.min_rare:
        return None
    sharp = (
        fit.inliers
        & (own.sigma < own.inverse_depth / 5)
        & (others.sigma < others.inverse_depth / 5)
    )
    if sharp.sum() < LOOPS.min_rare / 2 or norm(fit.pose.position) > LOOPS.near_m:
        return None
    own, others = own[sharp], others[sharp]
    points = others.origin + others.direction / others.inverse_depth[:, None]
    depths = norm(points - rays[sharp].placed(fit.pose.rotation, fit.pose.position).origin)
    scale = np.median(depths * own.inverse_depth)
    return complex(*fit.pose.position[:2]), np.log(scale) + 1j * fit.pose.heading, count
