"""What a moment's packets read at close places along the survey's walks, for tracking by Wi-Fi."""

import io
import zipfile
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rigd.models.arrays import Floats, dot
from rigd.models.coarse.settings import LEVEL_MAP
from rigd.models.errors import ModelError
from rigd.models.fingerprinting.description import RadioLayout
from rigd.models.fingerprinting.radio_features import levels_of
from rigd.models.observation import Radio

LEVEL_MAP_FILE = "levels.npz"
_ARRAYS = "xy", "mean_dbm", "heard", "covariance"


def latest_levels(radio: Radio | None, layout: RadioLayout) -> Floats:
    """A reading: (transmitters, levels) of the last moment, NaN where nothing was heard."""
    recent = radio and radio.only(radio.time_s > radio.time_s.max() - LEVEL_MAP.window_s)
    return levels_of(recent, layout)[:, : LEVEL_MAP.levels]


@dataclass(frozen=True)
class LevelMap:
    """Its first places are the marks, in their order."""

    layout: RadioLayout
    xy: Floats  # (places, 2)
    mean_dbm: Floats  # (places, transmitters, levels)
    heard: Floats  # (places, transmitters): the chance of that
    covariance: Floats  # (levels, levels) of one transmitter's reading

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **{name: getattr(self, name) for name in _ARRAYS})
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, layout: RadioLayout) -> Self:
        try:
            arrays = np.load(io.BytesIO(data))
            return cls(layout, *(arrays[name] for name in _ARRAYS))
        except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise ModelError(f"{LEVEL_MAP_FILE} is damaged: train again") from error

    @cached_property
    def _information(self) -> Floats:
        return np.linalg.inv(self.covariance)

    def misfit(self, difference_db: Floats) -> Floats:
        """The squared Mahalanobis length of (..., levels), for each level."""
        return dot(difference_db @ self._information, difference_db) / LEVEL_MAP.levels

    def gain_db(self, difference_db: Floats) -> Floats:
        """The change in a transmitter's power that explains (..., levels) best."""
        gain_db: Floats = difference_db @ self._information.sum(0) / self._information.sum()
        return gain_db

    def log_likelihood(self, levels_dbm: Floats) -> Floats:
        """Of a reading, by place."""
        heard, freedom = np.isfinite(levels_dbm[:, 0]), LEVEL_MAP.degrees_of_freedom
        squares = LEVEL_MAP.levels * self.misfit(levels_dbm[heard] - self.mean_dbm[:, heard])
        tails = (freedom + LEVEL_MAP.levels) / 2 * np.log1p(squares / freedom)
        total: Floats = np.log(np.where(heard, self.heard, 1 - self.heard)).sum(1) - tails.sum(1)
        return total
