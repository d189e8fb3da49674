"""MDS-KNN: the two networks' features concatenated, scaled down, and matched."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from rigd.models.baselines.neighbours import Array, Neighbours
from rigd.models.estimate import Estimate
from rigd.models.networks.runtime import Networks
from rigd.models.observation import Observation, Progress, Survey

_DIMENSIONS = (4, 8, 16, 32, 64)


def fit_mds_knn(
    survey: Survey, networks: Networks, progress: Progress
) -> Callable[[Observation], Estimate] | None:
    """The number of dimensions is the one that places the reference takes best."""
    if "mi-frm" not in networks.methods:
        return None
    features, marks = [], []
    for visit in progress(survey.visits, "Fitting MDS-KNN"):
        views = visit.views(visit.frame_sets - 1) if visit.frame_sets else []
        if (both := _features(networks, Observation(visit.radio(), views))) is not None:
            features.append(both)
            marks.append(visit.mark)
    if len(features) < 2:
        return None
    centre = np.mean(features, axis=0)
    centred = np.array(features) - centre
    # Classical scaling of Euclidean distances is a projection, so it holds for new takes too.
    axes = np.linalg.svd(centred, full_matrices=False).Vh.T
    stored = centred @ axes
    fits = {
        size: Neighbours(cdist(stored[:, :size], stored[:, :size]), survey.marks_xy[marks])
        for size in _DIMENSIONS
    }
    size = min(fits, key=lambda size: fits[size].left_out_error_m)

    def locate(observation: Observation) -> Estimate:
        if (both := _features(networks, observation)) is None:
            return Estimate()
        point = (both - centre) @ axes[:, :size]
        xy = fits[size].position(cdist(point[None], stored[:, :size])[0])
        cameras = tuple(at for at, view in enumerate(observation.views) if view is not None)
        return Estimate(status="coarse", xy=xy, used_radio=True, used_cameras=cameras)

    return locate


def _features(networks: Networks, observation: Observation) -> Array | None:
    """Both vectors, each of unit spread, so that neither sensor drowns the other."""
    answers = [networks.answer(method, observation) for method in ("lc-dnn", "sc-afn")]
    features = [answer.feature.astype(np.float64) for answer in answers if answer]
    if len(features) < 2:
        return None
    centred = [feature - feature.mean() for feature in features]
    return np.concatenate([one / (np.linalg.norm(one) + 1e-9) for one in centred])
