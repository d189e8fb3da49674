"""A site's samples, features and fingerprints as arrays with their labels."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.errors import InputError
from rigd.evaluation.fingerprints import features_of
from rigd.evaluation.samples import LabelledSample, samples_of_take, samples_of_walk
from rigd.models.observation import Progress, Radio, Views
from rigd.pipeline.model import Model
from rigd.site.site import MODEL_FOLDER, Site

MAX_BYTES = 2 * 2**30  # joining and writing them needs about twice as much memory
_FEATURES = {"lc-dnn": "lc_dnn_feature", "sc-afn": "sc_afn_feature", "mi-frm": "fingerprint"}

Arrays = dict[str, NDArray[Any]]


def export_arrays(
    site: str | os.PathLike[str],
    model: Model | None = None,
    *,
    image_width: int = 160,
    progress: Progress = lambda items, label: items,
) -> Arrays:
    """One row for each sample of the site. An `image_width` of 0 leaves the images out."""
    opened = Site.open(Path(site))
    model = model or Model.load(opened.path / MODEL_FOLDER)
    rows: list[Arrays] = []
    radios: list[Radio | None] = []
    images, size_bytes = _Images(image_width), 0
    for sample in _samples(opened, model, progress):
        rows.append(_labels(model, sample) | _features(model, sample))
        radios.append(radio := sample.observation.radio)
        size_bytes += images.add(sample.observation.views) + (radio.csi.nbytes if radio else 0)
        if size_bytes > MAX_BYTES:
            raise InputError(
                f"{opened.path}: its arrays are over the limit of {MAX_BYTES >> 30} GB after"
                f" {len(rows)} samples; give a smaller image width, or 0 for no images"
            )
    if not rows:
        raise InputError(f"{opened.path}: no takes, and no walk whose path is known")
    by_sample = {name: np.stack([row[name] for row in rows]) for name in rows[0]}
    return by_sample | images.arrays() | _packets(radios) | _names(model)


def _samples(site: Site, model: Model, progress: Progress) -> Iterator[LabelledSample]:
    for take in progress([*site.takes("reference"), *site.takes("test")], "reading takes"):
        yield from samples_of_take(model, take)
    for walk in progress(walks, "reading walks") if (walks := site.walks()) else ():
        yield from samples_of_walk(model, site, walk)


def _labels(model: Model, sample: LabelledSample) -> Arrays:
    truth = sample.truth
    marks = [mark.id for mark in model.manifest.marks]
    labels = {
        "take": f"{sample.survey}/{truth.id}",
        "survey": sample.survey,
        "role": sample.role,
        "frame": -1 if sample.frame is None else sample.frame,
        "xy": (truth.x, truth.y),
        "heading_deg": np.nan if truth.heading_deg is None else truth.heading_deg,
        "mark": marks.index(model.nearest_mark(truth.x, truth.y)),
        "has_image": np.array([view is not None for view in sample.observation.views], bool),
    }
    return {name: np.asarray(value) for name, value in labels.items()}


def _features(model: Model, sample: LabelledSample) -> Arrays:
    """NaN where the sample lacks a sensor that the network needs."""
    networks, features = model.coarse.networks, {}
    if networks.record is None:
        return {}  # a model of format 1 has other estimators under the networks' names
    for method, feature in features_of(networks, sample.observation).items():
        missing = np.full(networks.output_shapes(method)["feature"], np.nan, np.float32)
        features[_FEATURES[method]] = missing if feature is None else feature
    return features


class _Images:
    """All in the shape of the first."""

    def __init__(self, width: int) -> None:
        self._width, self._height = width, 0
        self._sets: list[list[NDArray[Any] | None]] = []

    def add(self, views: Views) -> int:
        """Gives the bytes that they will take."""
        images: list[NDArray[Any] | None] = [None] * len(views)
        for camera, view in enumerate(views):
            if view and self._width:
                self._height = self._height or max(self._width * view.size[1] // view.size[0], 1)
                size = self._width, self._height
                pixels = view.colour(self._width)
                images[camera] = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        self._sets.append(images)
        return len(views) * self._width * self._height * 3

    def arrays(self) -> Arrays:
        if not self._height:
            return {}
        black = np.zeros((self._height, self._width, 3), np.uint8)
        return {"images": np.array([[black if i is None else i for i in s] for s in self._sets])}


def _packets(radios: Sequence[Radio | None]) -> Arrays:
    """All samples' packets in one list, as samples differ in how many they have."""
    heard = {row: radio for row, radio in enumerate(radios) if radio}
    if not heard:
        return {}
    streams = max(radio.csi.shape[-1] for radio in heard.values())
    padded = [
        np.pad(radio.csi, [(0, 0)] * 3 + [(0, streams - radio.csi.shape[-1])])
        for radio in heard.values()
    ]
    return {
        "csi": np.concatenate(padded),
        "csi_sample": np.repeat(list(heard), [len(csi) for csi in padded]),
        "csi_transmitter": np.concatenate([radio.transmitter for radio in heard.values()]),
        "csi_rss_dbm": np.concatenate([radio.rss_dbm for radio in heard.values()]),
    }


def _names(model: Model) -> Arrays:
    """What the indices mean."""
    manifest = model.manifest
    transmitters = manifest.radio.transmitters if manifest.radio else ()
    return {
        "marks": np.array([mark.id for mark in manifest.marks]),
        "marks_xy": np.array([(mark.x, mark.y) for mark in manifest.marks]),
        "cameras": np.array(manifest.cameras, str),
        "transmitters": np.array([transmitter.name for transmitter in transmitters], str),
    }
