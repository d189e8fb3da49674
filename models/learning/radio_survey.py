"""A survey's packets as features: of whole visits, of their parts, and of the trials."""

import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.description import TONES, Links, RadioLayout
from rigd.models.fingerprinting.lite import Floats
from rigd.models.fingerprinting.radio_features import (
    Kind,
    RadioFeatures,
    curve_kinds,
    held_antennas,
    radio_features,
)
from rigd.models.learning.selection import Selection
from rigd.models.learning.settings import TRIALS
from rigd.models.learning.trials import Trials
from rigd.models.memo import Arrays, Memo
from rigd.models.observation import Progress, Radio, Survey, Visit


def radio_layout(
    survey: Survey, selection: Selection, progress: Progress, memo: Memo
) -> RadioLayout | None:
    """The links that all marks share, or None if no transmitter was heard at two marks."""
    marks, chosen = len(survey.marks_xy), selection.transmitter_indices(survey)
    streams = np.zeros((survey.transmitters, marks), np.uint8)
    antennas = np.zeros((survey.transmitters, marks, 3), np.bool_)
    response = np.full(TONES, 1e-6)
    for visit in progress(survey.visits, "reading the logs") if survey.transmitters else ():
        heard = memo(f"links {visit.digest()}", partial(_heard, visit, survey.transmitters))
        streams[:, visit.mark] = np.maximum(streams[:, visit.mark], heard["streams"])
        antennas[:, visit.mark] |= heard["antennas"]
        response += heard["power"].sum(0)
    antennas &= np.isin((1, 2, 3), selection.antennas)
    streams[~antennas.any(2)] = 0
    if chosen is not None:
        streams[~np.isin(range(survey.transmitters), chosen)] = 0
    links = [_shared_links(*heard) for heard in zip(antennas, streams, strict=True)]
    if not any(links):
        return None
    return RadioLayout(
        links=links,
        response=np.sqrt(response / response.mean()).tolist(),
        packets=selection.packets,
    )


def _heard(visit: Visit, transmitters: int) -> Arrays:
    """By transmitter: the most streams, the antennas, and each tone's share of the power."""
    streams, antennas = np.zeros(transmitters, np.uint8), np.zeros((transmitters, 3), np.bool_)
    shares = np.zeros((transmitters, TONES), np.float32)
    if radio := visit.radio():
        held = held_antennas(radio)
        for at in np.unique(radio.transmitter[held.any(1)]):
            sent = np.flatnonzero(radio.transmitter == at)
            streams[at], antennas[at] = radio.streams[sent].max(), held[sent].any(0)
            power = (np.abs(radio.csi[sent[:: len(sent) // 16 + 1], :, :, 0]) ** 2).sum((0, 2))
            shares[at] = power / (power.mean() + 1e-20)
    return {"streams": streams, "antennas": antennas, "power": shares}


def _shared_links(antennas: NDArray[np.bool_], streams: NDArray[np.uint8]) -> Links | None:
    heard = streams > 0
    if heard.sum() < 2:
        return None
    return Links(
        antennas=np.asarray(antennas[heard].all(0)).tolist(), streams=int(streams[heard].min())
    )


def read_features(
    survey: Survey,
    layout: RadioLayout,
    trials: Trials,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[RadioFeatures, RadioFeatures]:
    """The features of every visit, and of the trials' readings."""
    tried = set(trials.visits.tolist())
    of_visits, of_readings = [], []
    for index in progress(range(len(survey.visits)), "averaging the packets"):
        radio = survey.visits[index].radio()
        of_visits.append(radio_features(radio, layout))
        if index in tried:
            moments = [radio and _moment(radio, rng) for _ in range(TRIALS.rounds - 1)]
            of_readings.append(of_visits[-1])
            of_readings += [_drifted(radio_features(part, layout), layout, rng) for part in moments]
    return _stacked(of_visits), _stacked(of_readings)


def read_runs(survey: Survey, layout: RadioLayout, count: int, progress: Progress) -> RadioFeatures:
    """The features of `count` consecutive runs of each visit's packets."""
    runs = []
    for visit in progress(survey.visits, "cutting the logs into samples"):
        radio = visit.radio()
        packets = np.arange(len(radio.transmitter) if radio else 0)
        # A short log's runs overlap, so that each still holds every transmitter.
        wanted = layout.packets * survey.transmitters if layout.packets else TRIALS.shortest_run
        length = min(max(len(packets) // count, wanted), len(packets))
        for start in np.linspace(0, len(packets) - length, count, dtype=np.intp):
            runs.append(radio_features(radio and radio.only(packets[start:][:length]), layout))
    return _stacked(runs)


def mean_of_present(values: Floats) -> Floats:
    """The mean along the first axis, without NaNs; NaN where there is nothing else."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.asarray(np.nanmean(values, axis=0), np.float32)


def in_phase(curves: Floats, kinds: Sequence[Kind]) -> Floats:
    """(many, transmitters, curves, tones), with free phases turned alike for averaging."""
    curves = curves.copy()
    for kind in kinds:
        if kind.any_phase and len(curves):
            real, imaginary = np.split(curves[:, :, kind.rows], 2, axis=2)
            values = real + 1j * imaginary
            rows = np.nan_to_num(values).reshape(*values.shape[:2], -1).transpose(1, 0, 2)
            main_shape = np.linalg.svd(rows, full_matrices=False).Vh[:, 0]
            turn = np.angle(np.einsum("tnk,tk->nt", rows, main_shape.conj()))
            values *= np.exp(-1j * turn)[..., None, None]
            real[:], imaginary[:] = values.real, values.imag
    return curves


def _moment(radio: Radio, rng: np.random.Generator) -> Radio:
    """A run of packets, from a live fix's few up to all, at times with a transmitter silent."""
    length = int(
        TRIALS.shortest_run * (len(radio.transmitter) / TRIALS.shortest_run) ** rng.random()
    )
    start = int(rng.integers(max(len(radio.transmitter) - length, 0) + 1))
    packets = np.arange(start, min(start + length, len(radio.transmitter)))
    silent = rng.random(radio.transmitter.max() + 1) < TRIALS.silence
    silent[radio.transmitter[start]] = False
    return radio.only(packets[~silent[radio.transmitter[packets]]])


def _drifted(
    features: RadioFeatures, layout: RadioLayout, rng: np.random.Generator
) -> RadioFeatures:
    """With twice the usual drift, as the radius must hold on bad days too."""
    drift_db = rng.normal(0, 2 * TRIALS.drift_db, (len(layout.links), 1))
    features.levels_dbm[:] += drift_db
    features.curves[:, curve_kinds(layout.streams)[0].rows] += drift_db[..., None]
    return features


def _stacked(many: list[RadioFeatures]) -> RadioFeatures:
    return RadioFeatures(
        np.stack([one.curves for one in many]), np.stack([one.levels_dbm for one in many])
    )
