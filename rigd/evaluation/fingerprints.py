"""The feature vectors that the paper's networks give a site's samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from rigd.evaluation.samples import samples_of_take, samples_of_walk, thinned
from rigd.models.networks.runtime import Networks
from rigd.models.observation import Observation
from rigd.pipeline.model import Model
from rigd.site.site import Site, SiteTake

_MOST_SAMPLES = 600  # of the survey; a picture shows no more
_MOST_OF_A_TAKE = 5


@dataclass(frozen=True)
class Fingerprints:
    """MI-FRM's fused fingerprints of some samples."""

    vectors: NDArray[np.float64]  # (samples, length)
    marks: Sequence[str]  # the nearest to each
    marks_xy: NDArray[np.float64]  # (samples, 2)
    is_test: NDArray[np.bool_]


def features_of(networks: Networks, seen: Observation) -> dict[str, NDArray[np.float32] | None]:
    """Each network's feature vector; None where the observation lacks a sensor that it needs."""
    radio = networks.from_radio(networks.hear(seen.radio))
    pictures = networks.from_pictures(networks.see(seen.views))
    answers = (radio, pictures, networks.fuse(radio, pictures))
    found = {answer.method: answer.feature for answer in answers if answer}
    return {method: found.get(method) for method in networks.methods}


def fingerprints_of(model: Model, site: Site, takes: Sequence[SiteTake]) -> Fingerprints | None:
    """Of these takes, and of the walks that it was trained on. None for a model without MI-FRM."""
    networks = model.coarse.networks
    if networks.record is None or "mi-frm" not in networks.methods:
        return None
    takes = thinned(takes, _MOST_SAMPLES)
    walks = site.walks("reference") if model.manifest.walks else []
    samples = chain(
        *(
            samples_of_take(model, t, min(_MOST_SAMPLES // len(takes), _MOST_OF_A_TAKE))
            for t in takes
        ),
        *(samples_of_walk(model, site, w, 1 + _MOST_SAMPLES // 2 // len(walks)) for w in walks),
    )
    places = {mark.id: (mark.x, mark.y) for mark in model.manifest.marks}
    vectors, marks, is_test = [], [], []
    for sample in samples:
        if (vector := features_of(networks, sample.observation)["mi-frm"]) is not None:
            vectors.append(vector)
            marks.append(model.nearest_mark(sample.truth.x, sample.truth.y))
            is_test.append(sample.role == "test")
    if len(set(marks)) < 2:
        return None
    marks_xy = np.array([places[mark] for mark in marks])
    return Fingerprints(np.array(vectors, float), marks, marks_xy, np.array(is_test))
