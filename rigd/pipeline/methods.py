"""Every way to get a position, in one table. `--help` imports it, so it loads no model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeAlias

from rigd.errors import InputError

if TYPE_CHECKING:
    from rigd.models.coarse.locator import CoarseLocator
    from rigd.models.estimate import Estimate
    from rigd.models.locator import Locator
    from rigd.models.observation import Observation, Progress, Survey

Estimator: TypeAlias = "Callable[[Observation], Estimate]"

_RADIO, _PICTURES = frozenset({"radio"}), frozenset({"pictures"})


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
    fit: "Callable[[Survey, CoarseLocator, Progress], Estimator | None]"
    slow: bool = False  # only run when asked for


def _coarse(name: str, summary: str, needs: frozenset[str]) -> Served:
    return Served(name, summary, lambda parts, seen: parts.coarse.locate(name, seen), needs)


def _fit_mds_knn(survey: "Survey", coarse: "CoarseLocator", show: "Progress") -> "Estimator | None":
    from rigd.models.baselines.mds_knn import fit_mds_knn

    return fit_mds_knn(survey, coarse, show)


def _fit_wknn(survey: "Survey", _: "CoarseLocator", show: "Progress") -> "Estimator | None":
    from rigd.models.baselines.wknn import fit_wknn

    return fit_wknn(survey, show)


def _fit_vgg16(survey: "Survey", _: "CoarseLocator", show: "Progress") -> "Estimator | None":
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
        _coarse("mi-frm", "The fusion of the other two networks.", _RADIO | _PICTURES),
        _coarse("sc-afn", "The network for the pictures, in any order.", _PICTURES),
        _coarse("lc-dnn", "The network for the Wi-Fi channel state.", _RADIO),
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
    name: str, survey: "Survey", coarse: "CoarseLocator", progress: "Progress"
) -> "Estimator | None":
    """The named baseline, or None where the site lacks a sensor that it needs."""
    if name not in BASELINES:
        raise InputError(f"no baseline is called {name!r}: use {', '.join(BASELINES)}")
    return BASELINES[name].fit(survey, coarse, progress)
