"""WKNN: weighted k nearest neighbours on signal strength."""

from collections.abc import Callable

import numpy as np

from rigd.models.baselines.neighbours import Array, Neighbours
from rigd.models.estimate import Estimate
from rigd.models.observation import Observation, Progress, Radio, Survey


def fit_wknn(survey: Survey, progress: Progress) -> Callable[[Observation], Estimate] | None:
    """Antennas are averaged or kept apart, whichever places the reference takes better."""
    if not survey.transmitters:
        return None
    visits = progress(survey.visits, "Fitting WKNN")
    every = np.array([_strengths(visit.radio(), survey.transmitters) for visit in visits])
    usable = np.isfinite(every).reshape(len(every), -1).sum(1) > 0
    if usable.sum() < 2:
        return None
    takes_xy = survey.marks_xy[[visit.mark for visit in survey.visits]][usable]
    surveyed = np.isfinite(every).any(0)
    # What a take did not hear is taken to be as weak as the weakest that any did.
    stored = np.nan_to_num(every[usable], nan=np.nanmin(every))

    def distances(strengths: Array, columns: slice) -> Array:
        heard = (np.isfinite(strengths) & surveyed)[:, columns]
        gaps = (stored - strengths)[:, :, columns][:, heard]
        return np.asarray(np.linalg.norm(gaps, axis=1))

    fits = [
        (Neighbours(np.array([distances(one, columns) for one in stored]), takes_xy), columns)
        for columns in (slice(0, 3), slice(3, 4))
    ]
    neighbours, columns = min(fits, key=lambda fit: fit[0].left_out_error_m)

    def locate(observation: Observation) -> Estimate:
        strengths = _strengths(observation.radio, survey.transmitters)
        if not (np.isfinite(strengths) & surveyed)[:, columns].any():
            return Estimate()
        xy = neighbours.position(distances(strengths, columns))
        return Estimate(status="coarse", xy=xy, used_radio=True)

    return locate


def _strengths(radio: Radio | None, transmitters: int) -> Array:
    """(transmitters, 4): the mean power in dBm at each antenna, then at all; NaN if unheard."""
    power_mw, count = np.zeros((2, transmitters, 4))
    if radio is not None:
        np.add.at(power_mw[:, :3], radio.transmitter, np.nan_to_num(10 ** (radio.rss_dbm / 10)))
        np.add.at(count[:, :3], radio.transmitter, np.isfinite(radio.rss_dbm))
    power_mw[:, 3], count[:, 3] = power_mw.sum(1), count.sum(1)
    return np.asarray(10 * np.log10(power_mw / np.where(count > 0, count, np.nan)))
