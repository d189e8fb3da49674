"""Train the three networks: once as a rehearsal, which calibrates, and once for good."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from rigd.models.fingerprinting.description import NETWORKS, file_of
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.calibration import radius_factor, trial_weights
from rigd.models.learning.data import TrainingData
from rigd.models.learning.descent import without
from rigd.models.learning.export import export
from rigd.models.learning.settings import TRIALS
from rigd.models.learning.trials import Answers
from rigd.models.networks.mi_frm import MiFrm
from rigd.models.networks.radio_samples import Teacher
from rigd.models.networks.recipe import Recipe
from rigd.models.networks.record import RECORD_FILE, MeasureIndex, Record
from rigd.models.networks.settings import REHEARSAL
from rigd.models.networks.streams import Stream, picture_stream, radio_stream
from rigd.models.networks.trainer import Paired, Trainer

Mask = NDArray[np.bool_]


def train_three(data: TrainingData, recipe: Recipe, teacher: Teacher) -> dict[str, bytes]:
    """The files, by name, of each that the survey has the sensors for."""
    streams = {}
    if data.pictures:
        streams[NETWORKS.pictures] = picture_stream(data, recipe)
    if data.radio:
        streams[NETWORKS.radio] = radio_stream(data, recipe, teacher)
    networks = {method: stream.network for method, stream in streams.items()}
    if data.radio and data.pictures:
        networks[NETWORKS.fused] = MiFrm(recipe, data.floor.marks, data.rng("mi-frm"))
    trainer = Trainer(networks, data.floor, recipe, data.rng("samples"), data.progress)

    trainer.effort = REHEARSAL.effort
    visits, asked = _rehearsal(data, streams)
    features = _train(trainer, streams, visits, data)[0]
    present = {method: stream.present[data.trials.reading] for method, stream in streams.items()}
    present[NETWORKS.fused] = np.logical_and.reduce(list(present.values()))
    answers = {}
    for method, network in networks.items():
        logits = network.classifier(features[method]).numpy()[data.trials.reading]
        rehearsed = Answers(without(logits, data.trials.left_out), asked & present[method])
        network.temperature = _temperature(rehearsed, data) if recipe.calibrate else 1.0
        log_beliefs = log_softmax(rehearsed.log_beliefs / network.temperature, axis=1)
        answers[method] = Answers(log_beliefs, rehearsed.answered)

    trainer.effort = 1
    features, measure_index = _train(trainer, streams, np.ones_like(visits), data)
    files = {name: file for stream in streams.values() for name, file in stream.files().items()}
    if fusion := networks.get(NETWORKS.fused):
        pairs = zip(features[NETWORKS.radio][:4], features[NETWORKS.pictures], strict=False)
        samples = [{"radio": radio, "pictures": pictures} for radio, pictures in pairs]
        files[file_of(NETWORKS.fused)] = export(file_of(NETWORKS.fused), fusion, samples)
    factors = {
        method: radius_factor(rehearsed, data.trials, data.floor, recipe.position)
        for method, rehearsed in answers.items()
    }
    record = Record(recipe=recipe, losses=trainer.losses, measure_index=measure_index)
    files[NETWORKS.description_file] = data.described(factors, recipe.position)
    files[RECORD_FILE] = record.model_dump_json(indent=1).encode()
    return files


def _train(
    trainer: Trainer, streams: Mapping[str, Stream], visits: Mask, data: TrainingData
) -> tuple[dict[str, Floats], MeasureIndex | None]:
    """On these visits. Gives each network's feature vectors for the trials' readings."""
    readings = data.trials.readings
    unseen = np.flatnonzero(_never_learned(np.arange(readings)))
    samples, features = {}, {}
    for method, stream in streams.items():
        usable = visits[stream.visit]
        usable[unseen] = False
        samples[method] = stream.samples(usable)
        trainer.train_stream(method, samples[method], stream.epochs)
        features[method] = trainer.features(method, readings, stream.as_recorded)
    if NETWORKS.fused not in trainer.networks:
        return features, None
    both = {"radio": features[NETWORKS.radio], "pictures": features[NETWORKS.pictures]}
    unseen = unseen[np.logical_and.reduce([stream.present[unseen] for stream in streams.values()])]
    probe = Paired({name: one[unseen] for name, one in both.items()}, data.trials.mark[unseen])
    index = trainer.train_fusion(samples[NETWORKS.radio], samples[NETWORKS.pictures], probe)
    features[NETWORKS.fused] = trainer.networks[NETWORKS.fused].features(both).numpy()
    return features, index


def _never_learned(reading: NDArray[np.intp]) -> Mask:
    """The last reading of each trial's visit is kept out of all training."""
    return np.asarray(reading % TRIALS.rounds == TRIALS.rounds - 1)


def _rehearsal(data: TrainingData, streams: Mapping[str, Stream]) -> tuple[Mask, Mask]:
    """The visits that it learns from, and the trials that it is asked.

    It lacks some marks, which try it off the marks. It also lacks the last day of a mark that
    has several, which tries it on them; failing that, readings that are never learned do.
    """
    marks, trials = data.visit_marks, data.trials
    count = data.floor.marks // REHEARSAL.one_mark_in
    left_out = np.isin(marks, data.rng("rehearsal").permutation(data.floor.marks)[:count])
    last_day = {visit.mark: visit.day for visit in data.survey.visits}
    latest = np.array([visit.day == last_day[visit.mark] for visit in data.survey.visits])
    later = latest & np.isin(marks, marks[~latest]) & ~left_out
    for stream in streams.values():
        surveyed = np.zeros(len(marks), np.bool_)
        surveyed[stream.visit[stream.present]] = True
        # No mark loses a sensor with its last day, and no sensor is left with under two marks.
        later &= ~surveyed | np.isin(marks, marks[surveyed & ~latest])
        left_out &= len(set(marks[surveyed & ~left_out])) >= 2
    visit = trials.visits[trials.reading // TRIALS.rounds]
    on_mark = (
        later[visit] if later[visit].any() else _never_learned(trials.reading) & ~left_out[visit]
    )
    return ~left_out & ~later, np.where(trials.off_mark, left_out[visit], on_mark)


def _temperature(logits: Answers, data: TrainingData) -> float:
    """The one with the least cross-entropy on the trials.

    A mark that is left out lies twice as far from the survey as a rig does, and counts half.
    """
    weights = (
        trial_weights(logits, data.trials, data.floor.openness / 2)[:, None] * data.trials.labels
    )

    def loss(temperature: float) -> float:
        return -float((weights * log_softmax(logits.log_beliefs / temperature, axis=1)).sum())

    if not weights.any():
        return 1.0
    return float(minimize_scalar(loss, bounds=REHEARSAL.temperatures).x)
