"""Queries made from the reference takes, on which methods are fitted and calibrated.

An estimator that is asked about a take it has stored learns nothing about new places. So each
reading is tried twice: on its mark, and off the marks, with its own mark left out of the survey.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.floor import Floor
from rigd.models.learning.settings import TRIALS
from rigd.models.observation import Survey


@dataclass(frozen=True)
class Trials:
    """Trial `i` asks about reading `reading[i]`: round `r` of `visits[v]` is `v * rounds + r`."""

    visits: NDArray[np.intp]
    reading: NDArray[np.intp]
    mark: NDArray[np.intp]
    off_mark: NDArray[np.bool_]
    labels: Floats  # (trials, marks), each row sums to 1
    left_out: Floats  # (trials, marks), 1 at the own mark of an off-mark trial

    @property
    def readings(self) -> int:
        return len(self.visits) * TRIALS.rounds


@dataclass(frozen=True)
class Answers:
    """What a method made of the trials."""

    log_beliefs: Floats  # (trials, marks)
    answered: NDArray[np.bool_]  # (trials,): whether it was asked, and its sensors had anything


@dataclass(frozen=True)
class Trained:
    """One estimator's file, and its answers."""

    tflite: bytes
    answers: Answers


def make_trials(survey: Survey, floor: Floor, lots: NDArray[np.float64]) -> Trials:
    """Trials for all visits, or for those of a large survey with the lowest lots."""
    visits = np.sort(np.argsort(lots, kind="stable")[: TRIALS.max_visits])
    readings = len(visits) * TRIALS.rounds
    reading = np.tile(np.arange(readings), 2)
    mark = np.array([survey.visits[visit].mark for visit in visits])[reading // TRIALS.rounds]
    off_mark = np.arange(2 * readings) >= readings
    own = (mark[:, None] == np.arange(floor.marks)).astype(np.float32)
    labels = np.where(off_mark[:, None], floor.neighbours(TRIALS.label_reach)[mark], own)
    return Trials(visits, reading, mark, off_mark, labels, own * off_mark[:, None])
