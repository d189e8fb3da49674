"""Every way to get a position, in one table. `--help` imports it, so it loads no model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeAlias

from rigd.errors import InputError

if TYPE_CHECKING:
    from rigd.models.coarse.locator import CoarseLocator
    from rigd.models.estimate import Estimate
    from rigd.models.locator import Locator
    from rigd.models.networks.runtime import Networks
    from rigd.models.observation import Observation, Progress, Survey

Estimator: TypeAlias = "Callable[[Observation], Estimate]"

_RADIO, _PICTURES = frozenset({"radio"}), frozenset({"pictures"})
_BOTH = _RADIO | _PICTURES


class Parts(Protocol):
    """What a loaded model answers with."""

    locator: "Locator"
    coarse: "CoarseLocator"


@dataclass(frozen=True)
class Served:
    """A method that answers from a model's files, in `locate`, `serve` and `evaluate`."""

    name: str
    summary: str
    answer: "Callable[[Parts, Observation], Estimate]"
    needs: frozenset[str] = frozenset()  # the sensors that the survey must have had

    def makes_do_with(self, sensors: frozenset[str]) -> bool:
        """A fusion still answers with one of its sensors."""
        return not self.needs or bool(self.needs & sensors)


@dataclass(frozen=True)
class Baseline:
    """A method that `evaluate` fits from the reference takes, unless a sensor is lacking."""

    name: str
    summary: str
    fit: "Callable[[Survey, Networks, Progress], Estimator | None]"
    slow: bool = False  # only run when asked for


def _network(name: str, needs: frozenset[str], summary: str) -> Served:
    return Served(
        name, summary, lambda parts, seen: parts.coarse.networks.locate(name, seen), needs
    )


def _own(name: str, needs: frozenset[str], summary: str) -> Served:
    return Served(name, summary, lambda parts, seen: parts.coarse.locate_own(name, seen), needs)


def _fit_mds_knn(survey: "Survey", networks: "Networks", show: "Progress") -> "Estimator | None":
    from rigd.models.baselines.mds_knn import fit_mds_knn

    return fit_mds_knn(survey, networks, show)


def _fit_wknn(survey: "Survey", _: "Networks", show: "Progress") -> "Estimator | None":
    from rigd.models.baselines.wknn import fit_wknn

    return fit_wknn(survey, show)


def _fit_vgg16(survey: "Survey", _: "Networks", show: "Progress") -> "Estimator | None":
    from rigd.models.baselines.vgg16 import fit_vgg16

    return fit_vgg16(survey, show)


TABLE: dict[str, Served | Baseline] = {
    method.name: method
    for method in (
        Served(
            "auto",
            "Everything: the coarse position, made fine by landmarks.",
            lambda parts, seen: parts.locator.locate(seen),
        ),
        Served(
            "coarse",
            "What auto knows before landmarks: the paper's networks and rigd's own, joined.",
            lambda parts, seen: parts.coarse.locate(seen),
        ),
        _network("mi-frm", _BOTH, "The paper's fusion of SC-AFN's and LC-DNN's feature vectors."),
        _network("sc-afn", _PICTURES, "The paper's network for the pictures, in any order."),
        _network("lc-dnn", _RADIO, "The paper's network for the CSI amplitudes."),
        _own("belief-product", _BOTH, "rigd's own fusion: view-match and csi-match, multiplied."),
        _own("view-match", _PICTURES, "rigd's own matching of pictures against stored views."),
        _own("csi-match", _RADIO, "rigd's own matching of CSI against templates and a radio map."),
        Baseline(
            "mds-knn",
            "Nearest neighbours on LC-DNN's and SC-AFN's features, after multidimensional scaling.",
            _fit_mds_knn,
        ),
        Baseline("wknn", "Weighted nearest neighbours on signal strength.", _fit_wknn),
        Baseline(
            "vgg16",
            "A pretrained VGG-16, retrained on single pictures and matched by its last features.",
            _fit_vgg16,
            slow=True,
        ),
    )
}

SERVED = {name: method for name, method in TABLE.items() if isinstance(method, Served)}
BASELINES = {name: method for name, method in TABLE.items() if isinstance(method, Baseline)}
METHODS = tuple(SERVED)
QUICK_BASELINES = tuple(name for name, method in BASELINES.items() if not method.slow)
SLOW_BASELINES = tuple(name for name, method in BASELINES.items() if method.slow)


def fit_baseline(
    name: str, survey: "Survey", networks: "Networks", progress: "Progress"
) -> "Estimator | None":
    """The named baseline, or None where the site lacks a sensor that it needs."""
    if name not in BASELINES:
        raise InputError(f"no baseline is called {name!r}: use {', '.join(BASELINES)}")
    return BASELINES[name].fit(survey, networks, progress)
