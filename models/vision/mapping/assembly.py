"""Turn a finished reconstruction into the map that fixes are made in."""

import numpy as np
from scipy.spatial import KDTree

from rigd.models.arrays import Floats, norm
from rigd.models.vision.features.descriptors import Projection, unpack
from rigd.models.vision.features.settings import CORNERS
from rigd.models.vision.geometry.rig import heading_of
from rigd.models.vision.landmark_map import (
    CHANGED_SHARE,
    FINE_WEIGHT,
    Constants,
    Keyframes,
    LandmarkMap,
    Landmarks,
)
from rigd.models.vision.localizing.index import learn_words, nearest_word
from rigd.models.vision.mapping.keyframes import spread
from rigd.models.vision.mapping.normal_equations import point_information
from rigd.models.vision.mapping.reconstruction import Reconstruction
from rigd.models.vision.mapping.settings import ADJUSTMENT, TRACKS


def assemble(
    work: Reconstruction, projection: Projection, words: Floats | None = None, rough: bool = False
) -> LandmarkMap:
    """Its keyframes have no marks yet and, if `rough`, no variances. Absent words are learned."""
    count = len(work.poses)
    variance, centre_variance = (np.zeros(count), 0.0) if rough else _variances(work)
    heading = heading_of(work.poses.rotation)
    places = Keyframes(np.zeros(count, np.intp), work.poses.position, heading, variance)
    if words is None:
        words = learn_words(unpack(work.matcher.packed[work.tracks.feature]))
    landmarks = _landmarks(work, words)
    constants = Constants(
        words,
        np.array(centre_variance),
        np.array(_height_scatter_m(work)),
        np.array(FINE_WEIGHT),
        np.array(CHANGED_SHARE),
    )
    return LandmarkMap(work.rig, projection, places, landmarks, constants)


def _variances(work: Reconstruction) -> tuple[Floats, float]:
    count = len(work.poses)
    solved = spread(count, ADJUSTMENT.max_variances)
    variance, centre_variance = work.equations().variances(solved)
    return np.interp(np.arange(count), solved, variance), centre_variance


def _height_scatter_m(work: Reconstruction) -> float:
    position = work.poses.position[work.linked]
    nearest = KDTree(position[:, :2]).query(position[:, :2], [min(2, len(position))])[1][:, 0]
    steps = np.abs(position[:, 2] - position[nearest, 2])
    return max(float(np.quantile(steps, 0.8)), TRACKS.min_height_scatter_m)


def _landmarks(work: Reconstruction, words: Floats) -> Landmarks:
    """Every observation of a landmark, and the clear corners that only their own keyframe saw."""
    rays, packed, tracks = work.world_rays(), work.matcher.packed, work.tracks
    count, observed = len(packed), tracks.feature
    point, word = len(tracks.points) + np.arange(count), np.full(count, -1)
    direction, inverse_depth, sigma = rays.direction.copy(), np.zeros(count), np.full(count, np.inf)

    points = tracks.points[tracks.point]
    towards = points.direction + points.inverse_depth[:, None] * (
        points.origin - rays.origin[observed]
    )
    stretch = np.maximum(norm(towards), 1e-3)
    covariance = np.linalg.inv(point_information(work.scene, work.observations, 2.0)[0])
    point[observed], direction[observed] = tracks.point, towards / stretch[:, None]
    inverse_depth[observed] = points.inverse_depth / stretch
    sigma[observed] = np.sqrt(covariance[tracks.point, 2, 2]) / stretch**2
    clear = work.corners.strength > CORNERS.clear_strength
    poor = (
        np.bincount(work.keyframe_of[observed], minlength=len(work.poses)) < TRACKS.few_observations
    )
    listed = np.isfinite(sigma) | (clear & poor[work.keyframe_of])
    word[listed] = nearest_word(unpack(packed[listed]), words)

    landmarks = Landmarks(
        keyframe=work.keyframe_of.astype(np.int32),
        point=point.astype(np.int32),
        observations=np.bincount(point)[point].astype(np.int16),
        origin=rays.origin,
        direction=direction.astype(np.float32),
        inverse_depth=inverse_depth.astype(np.float32),
        sigma=sigma.astype(np.float32),
        noise=rays.noise.astype(np.float32),
        extent=rays.extent.astype(np.float32),
        descriptor=packed,
        commonness=work.matcher.commonness,
        word=word.astype(np.int16),
    )
    return landmarks[listed | clear]
