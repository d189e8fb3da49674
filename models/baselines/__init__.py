"""The methods that rigd is compared with, fitted from the reference takes when asked for."""

from collections.abc import Callable

from rigd.models.baselines.mds_knn import fit_mds_knn
from rigd.models.baselines.wknn import fit_wknn
from rigd.models.errors import ModelError
from rigd.models.estimate import Estimate
from rigd.models.networks.runtime import Networks
from rigd.models.observation import Observation, Progress, Survey


def fit_baseline(
    name: str, survey: Survey, networks: Networks, progress: Progress
) -> Callable[[Observation], Estimate] | None:
    """The named baseline, or None where the site lacks a sensor that it needs."""
    if name == "wknn":
        return fit_wknn(survey, progress)
    if name == "mds-knn":
        return fit_mds_knn(survey, networks, progress)
    if name != "vgg16":
        raise ModelError(f"no baseline is called {name!r}: use wknn, mds-knn or vgg16")
    if not survey.cameras:
        return None
    # Only this one needs TensorFlow.
    from rigd.models.baselines.vgg16 import fit_vgg16

    return fit_vgg16(survey, progress)
