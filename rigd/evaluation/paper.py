"""The paper's two comparisons, and whether its order of methods holds here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rigd.evaluation.outcomes import Figures, figures_of
from rigd.evaluation.results import Evaluation


@dataclass(frozen=True)
class Comparison:
    name: str  # of its plot's file
    title: str
    methods: Sequence[str]  # in the paper's order, from its best to its worst


_COMPARISONS = (
    Comparison("paper-images", "Images alone", ("sc-afn", "vgg16")),
    Comparison(
        "paper-fusion",
        "The fusion against its parts and its rival",
        ("mi-frm", "mds-knn", "lc-dnn", "sc-afn"),
    ),
)
NETWORK_METHODS = _COMPARISONS[1].methods  # all that rest on the three networks alone


@dataclass(frozen=True)
class Spread:
    """A figure over the seeds."""

    mean: float
    deviation: float | None  # the sample's standard deviation; one seed has none
    by_seed: Sequence[float]


@dataclass(frozen=True)
class Compared:
    """A comparison's methods that placed the rig."""

    comparison: Comparison
    mean_m: dict[str, Spread]
    std_m: dict[str, Spread]

    @property
    def order(self) -> list[str]:
        """From the best to the worst."""
        return sorted(self.mean_m, key=lambda method: self.mean_m[method].mean)

    @property
    def order_holds(self) -> bool | None:
        """None where there is nothing to put in order."""
        return self.order == list(self.mean_m) if len(self.mean_m) > 1 else None

    @property
    def order_holds_by_seed(self) -> list[bool]:
        # A method without a seed of its own has one figure for all.
        means_m = np.broadcast_arrays(*(spread.by_seed for spread in self.mean_m.values()))
        return [bool((np.diff(of_seed) >= 0).all()) for of_seed in np.transpose(means_m)]

    def verdict(self) -> str:
        if self.order_holds is None:
            return ""
        papers, ours = (", ".join(map(paper_name, order)) for order in (self.mean_m, self.order))
        here = "It holds here." if self.order_holds else f"It does not hold here: {ours}."
        text = f"The paper's order, best first, is {papers}. {here}"
        if len(holds := self.order_holds_by_seed) > 1:
            text += f" The paper's order holds for {sum(holds)} of {len(holds)} seeds."
        return text


def paper_name(method: str) -> str:
    return method.upper().replace("VGG", "VGG-")


def compare(evaluation: Evaluation) -> list[Compared]:
    """Those comparisons for which the site has the sensors."""
    compared = []
    for comparison in _COMPARISONS:
        runs = {method: _by_seed(evaluation, method) for method in comparison.methods}
        if runs[comparison.methods[0]]:
            means = {m: spread_of([f.mean_m for f in each]) for m, each in runs.items() if each}
            stds = {m: spread_of([f.std_m for f in each]) for m, each in runs.items() if each}
            compared.append(Compared(comparison, means, stds))
    return compared


def _by_seed(evaluation: Evaluation, method: str) -> list[Figures]:
    runs = map(figures_of, evaluation.by_seed(method).values())
    return [figures for figures in runs if figures.answered]


def spread_of(values: Sequence[float | None]) -> Spread:
    array = np.array(values, float)
    deviation = float(array.std(ddof=1)) if len(array) > 1 else None
    return Spread(float(array.mean()), deviation, array.tolist())
