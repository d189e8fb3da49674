"""Turn a finished reconstruction into the map that fixes are made in."""

import numpy as np

from rigd.models.landmarks.adjustment import NormalEquations, point_information
from rigd.models.landmarks.arrays import norm
from rigd.models.landmarks.atlas import Atlas, Constants, Landmarks, Places
from rigd.models.landmarks.descriptors import Projection, pack
from rigd.models.landmarks.index import learn_words, nearest_word
from rigd.models.landmarks.reconstruction import Reconstruction
from rigd.models.landmarks.rig import heading_of


def assemble(work: Reconstruction, projection: Projection) -> Atlas:
    equations = NormalEquations(work.scene, work.sightings, work.priors, 1.0)
    variance, centre_variance = equations.variances()
    heading = heading_of(work.poses.rotation)
    places = Places(work.priors.stations.mark, work.poses.position, heading, variance)

    order = np.argsort(work.tracks.feature, kind="stable")
    feature, point = work.tracks.feature[order], work.tracks.point[order]
    rays, points = work.world_rays()[feature], work.tracks.points[point]
    towards = points.direction + points.nearness[:, None] * (points.origin - rays.origin)
    stretch = np.maximum(norm(towards), 1e-3)
    covariance = np.linalg.inv(point_information(work.scene, work.sightings, 2.0)[0])
    spread = np.sqrt(covariance[point, 2, 2]) / stretch**2
    descriptors = work.features.descriptor[feature]
    words = learn_words(descriptors)
    landmarks = Landmarks(
        work.station_of[feature].astype(np.int32),
        point.astype(np.int32),
        rays.origin,
        (towards / stretch[:, None]).astype(np.float32),
        (points.nearness / stretch).astype(np.float32),
        spread.astype(np.float32),
        rays.noise.astype(np.float32),
        rays.extent.astype(np.float32),
        pack(descriptors),
        nearest_word(descriptors, words).astype(np.int16),
    )
    constants = Constants(words, np.array(centre_variance))
    return Atlas(work.rig, projection, places, landmarks, constants)
