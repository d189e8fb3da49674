"""LC-DNN and SC-AFN, each with the table of readings that it learns from."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.description import NETWORKS, file_of
from rigd.models.fingerprinting.lite import Floats
from rigd.models.fingerprinting.radio_features import LEVELS, Amplitudes
from rigd.models.learning.data import TrainingData
from rigd.models.learning.export import export
from rigd.models.learning.frozen import Frozen
from rigd.models.learning.gallery import Encoder
from rigd.models.learning.radio_survey import read_runs
from rigd.models.learning.settings import GALLERY, TRIALS
from rigd.models.networks.lc_dnn import LcDnn
from rigd.models.networks.network import Network
from rigd.models.networks.picture_samples import PictureSamples
from rigd.models.networks.places import Indices
from rigd.models.networks.radio_samples import RadioSamples, Teacher
from rigd.models.networks.recipe import Recipe
from rigd.models.networks.runtime import HEAD_FILE
from rigd.models.networks.sc_afn import ScAfn, downscaled
from rigd.models.networks.settings import SAMPLES
from rigd.models.networks.trainer import Samples


@dataclass(frozen=True)
class Stream:
    """One sensor's network. Its table's first rows are the trials' readings."""

    network: Network
    epochs: int
    visit: Indices  # by row
    present: NDArray[np.bool_]  # by row: whether the sensor had anything
    samples: Callable[[NDArray[np.bool_]], Samples]  # from the rows that may be learned
    as_recorded: Callable[[Indices], dict[str, Floats]]
    files: Callable[[], dict[str, bytes]]


def radio_stream(data: TrainingData, recipe: Recipe, teacher: Teacher) -> Stream:
    assert data.radio
    whole, readings = (features.amplitudes() for features in data.radio_features)
    visits = np.arange(len(data.survey.visits))
    count = int(np.clip(SAMPLES.runs // len(visits), 1, SAMPLES.max_runs_of_visit))
    parts = read_runs(data.survey, data.radio, count, data.progress).amplitudes()
    runs = Amplitudes(
        np.concatenate([readings.shapes, whole.shapes, parts.shapes]),
        np.concatenate([readings.levels_dbm, whole.levels_dbm, parts.levels_dbm]),
    )
    visit = np.r_[np.repeat(data.trials.visits, TRIALS.rounds), visits, np.repeat(visits, count)]
    recorded = np.arange(len(visit)) >= data.trials.readings
    levels_dbm = runs.levels_dbm[..., : LEVELS if recipe.lc_dnn.echoes else 1]
    network = LcDnn(recipe.lc_dnn, runs.shapes, levels_dbm, data.floor.marks, data.rng("lc-dnn"))

    def samples(usable: NDArray[np.bool_]) -> Samples:
        marks = data.visit_marks[visit]
        return RadioSamples(runs, marks, usable & recorded, data.floor, recipe, teacher)

    def files() -> dict[str, bytes]:
        file = file_of(NETWORKS.radio)
        return {file: export(file, network, [runs[at].inputs() for at in range(4)])}

    present = np.asarray(np.isfinite(runs.levels_dbm).any((1, 2)))
    return Stream(
        network, recipe.lc_dnn.epochs, visit, present, samples, lambda at: runs[at].inputs(), files
    )


def picture_stream(data: TrainingData, recipe: Recipe) -> Stream:
    assert data.pictures
    pretrained, frame_sets = recipe.sc_afn.cnn == "pretrained", recipe.sc_afn.frame_sets
    if pretrained and frame_sets == 1:
        gallery = data.strips
    else:
        pixels = Encoder(Frozen(downscaled, data.pictures), itemgetter(0))
        encode = data.strips.encode if pretrained else pixels
        gallery = data.gallery(encode, frame_sets, GALLERY.zooms if recipe.augment else (1,))
    shape, marks = gallery.encoded.shape[1:], data.floor.marks
    network = ScAfn(recipe.sc_afn, gallery.encode, shape, marks, data.rng("sc-afn"))

    def as_recorded(rows: Indices) -> dict[str, Floats]:
        return {
            "encoded": gallery.encoded[rows].astype(np.float32),
            "details": gallery.details[rows],
        }

    def files() -> dict[str, bytes]:
        file = file_of(NETWORKS.pictures)
        made = {file: gallery.encode.frozen.export(file, network, data.picture_samples())}
        if pretrained:
            sample = {name: one[0] for name, one in as_recorded(np.array([-1])).items()}
            made[HEAD_FILE] = export(HEAD_FILE, network, [sample], network.head)
        return made

    return Stream(
        network,
        recipe.sc_afn.epochs,
        gallery.visit,
        np.asarray(gallery.shown.any(1)),
        lambda usable: PictureSamples(gallery, usable, marks, recipe),
        as_recorded,
        files,
    )
