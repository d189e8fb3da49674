"""What became of each camera's picture, and where its landmarks lie in it."""

import numpy as np
import shapely

from rigd.explain.cases import Case
from rigd.explain.facts import CameraFacts, CameraState, Pixel
from rigd.explain.settings import EXPLAINING
from rigd.models.arrays import Floats, Ints, Mask
from rigd.models.observation import View
from rigd.models.vision.calibrating.voting import dissenters, supporters
from rigd.models.vision.features.corners import Features
from rigd.models.vision.features.cylinder import working_size
from rigd.models.vision.geometry.rig import Rig, level_rotation
from rigd.models.vision.landmark_map import LandmarkMap
from rigd.models.vision.localizing.cells import CELLS, cells_of
from rigd.models.vision.localizing.evidence import chances
from rigd.models.vision.localizing.scoring import Verdict
from rigd.models.vision.localizing.search import Registration
from rigd.pipeline.model import Model

Spots = tuple[Ints, Floats]  # cameras, and working pixels


def camera_facts(model: Model, case: Case) -> list[CameraFacts]:
    """In the model's order."""
    pictures, verdict = case.sighting.pictures, case.sighting.verdict
    relocalizer, carried = model.locator.relocalizer, case.track and case.track.carried
    spots: dict[str, Spots] = {}
    if carried:
        spots = {"matched": _spots(carried.features)}
    elif verdict and relocalizer:
        spots = _matching(relocalizer.map, verdict.registration)
    cameras = []
    for index, name in enumerate(model.manifest.cameras):
        view = case.observation.views[index]
        state, says = _fate(case, index, name)
        facts: dict[str, object] = {"name": name, "state": state, "says": says}
        facts["size"] = view and view.size
        if view and verdict and pictures and pictures.views[index]:
            facts |= {
                kind: _recorded(view, at[seen == index]) for kind, (seen, at) in spots.items()
            }
            facts["attached"] = _outlines(view, _rig(verdict), index, pictures.attached)
            if not carried:
                facts["support"] = round(float(verdict.evidence.support[index]), 3)
        cameras.append(CameraFacts.model_validate(facts))
    return cameras


def _fate(case: Case, index: int, name: str) -> tuple[CameraState, str]:
    pictures, verdict = case.sighting.pictures, case.sighting.verdict
    own = "; ".join(w for w in case.fix.warnings if w.startswith((f"{name} ", f"{name}_")))
    if case.observation.views[index] is None:
        return "unusable", f"Left out: {own or 'no usable picture'}."
    if not pictures or not pictures.views[index]:
        return "no-landmarks", f"Not searched for landmarks: {own or 'the model has none'}."
    if verdict is None:
        return "used", "No place was found at which to expect landmarks."
    if index in verdict.stale and verdict.disputed:
        return "disputed", "It shows another place, and as many cameras are for that as against."
    if index in verdict.stale:
        return "stale", "Left out: it shows another place than the other cameras."
    if case.track and case.track.carried:
        return "used", "Its landmarks were carried over from the pictures before."
    support = verdict.evidence.support[index]
    if index in dissenters(verdict) and len(supporters(verdict)):
        return "at-odds", f"It sees plenty, but only {support:.0%} of that matches."
    if verdict.evidence.textured[index] < EXPLAINING.bare_cells:
        return "used", "It shows next to nothing that could be recognised."
    return "used", f"Of its textured parts, {support:.0%} match."


def _rig(verdict: Verdict) -> Rig:
    return verdict.registration.query.rig


def _spots(features: Features) -> Spots:
    return features.view, features.pixel


def _matching(landmark_map: LandmarkMap, registration: Registration) -> dict[str, Spots]:
    features, inliers = registration.query.features, registration.fit.inliers
    return {
        "matched": _spots(features[registration.matches.feature[inliers]]),
        "outliers": _spots(features[registration.matches.feature[~inliers]]),
        "missing": _missing(landmark_map, registration),
    }


def _missing(landmark_map: LandmarkMap, registration: Registration) -> Spots:
    """Few corners are kept of a picture, so a landmark beside a matched one is not missed."""
    query, expected = registration.query, registration.expected
    chance, cells = chances(landmark_map, registration), cells_of(expected.direction)
    due = np.bincount(cells, chance, CELLS) >= EXPLAINING.due_in_cell
    due[query.cells[registration.inliers.feature]] = False
    unmatched = ~np.isin(expected.landmark, registration.inliers.landmark)
    expected = expected[due[cells] & unmatched & (chance >= EXPLAINING.least_chance)]
    camera, rig = expected.camera, query.rig
    pixel, seen = rig.project(camera, expected.direction)
    if motion := query.motion:  # the rig had turned on by the time that the row was exposed
        times_s = rig.exposure_times_s(camera, pixel, motion.frame_offsets_s[camera])
        turned = level_rotation(-motion.twist[2] * times_s) @ expected.direction[..., None]
        pixel, seen = rig.project(camera, turned[..., 0])
    return camera[seen], pixel[seen]


def _outlines(view: View, rig: Rig, camera: int, cells: Mask) -> list[list[Pixel]]:
    """Round the parts of a picture that look into these cells."""
    count = EXPLAINING.tiles
    tiles, tile_px = np.indices((count, count)).reshape(2, -1).T, np.divide(view.size, count)
    pixel = ((tiles + 0.5) / count - 0.5) * working_size(view.size)
    centred, _, focal = rig.centred(np.full(len(tiles), camera), pixel)
    sights = np.column_stack([centred, focal]) @ rig.rotation[camera].T
    held = tiles[cells[cells_of(sights / np.linalg.norm(sights, axis=1, keepdims=True))]]
    shape = shapely.union_all(shapely.box(*held.T, *(held + 1).T)).simplify(0)
    rings = shapely.get_rings(shapely.get_parts(shape))
    return [_rounded(shapely.get_coordinates(ring) * tile_px) for ring in rings]


def _recorded(view: View, working: Floats) -> list[Pixel]:
    return _rounded((working / working_size(view.size) + 0.5) * view.size)


def _rounded(pixels: Floats) -> list[Pixel]:
    return [(round(x, 1), round(y, 1)) for x, y in pixels.tolist()]
