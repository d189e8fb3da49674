"""From packets to LC-DNN's input: each transmitter's curves along the tones, and its levels."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rigd.models.networks.description import TONES, Links, RadioLayout
from rigd.models.networks.lite import Floats
from rigd.models.observation import Radio

Channels = NDArray[np.complex64]

# The received power, then that of three ever weaker echoes.
LEVELS = 4

# Averaging more packets of one transmitter than this gains nothing.
_MAX_PACKETS = 48
# Runs of evenly spaced tones at either channel width; the two halves start at 0 and 15.
_HALVES = np.array([0, 15])[:, None] + np.arange(14)
_ECHO_WINDOWS = np.arange(3)[:, None] + np.arange(12)
_NEXT_ANTENNA = [1, 2, 0]
# Keeps a tone or link without any power finite: 40 dB below the mean.
_FLOOR = 1e-4


@dataclass(frozen=True)
class RadioFeatures:
    """NaN where a transmitter, antenna or stream is absent. Leading axes may hold many."""

    curves: Floats  # (transmitters, curves, tones), in the order of `curve_kinds`
    levels_dbm: Floats  # (transmitters, LEVELS)

    def inputs(self) -> dict[str, Floats]:
        """The network's tensors: the values, and which of them are there."""
        return {
            "curves": np.nan_to_num(self.curves),
            "has_curve": np.isfinite(self.curves[..., 0]).astype(np.float32),
            "levels_dbm": np.nan_to_num(self.levels_dbm),
            "heard": np.isfinite(self.levels_dbm[..., 0]).astype(np.float32),
        }


@dataclass(frozen=True)
class Kind:
    """Curves that are compared together."""

    rows: slice
    weight: float = 1
    # Real parts, then imaginary ones, whose common phase means nothing.
    any_phase: bool = False


def curve_kinds(streams: int) -> list[Kind]:
    """Gain in dBm, amplitude, each antenna against the next, and the streams against the first."""
    ends = np.array([0, 3, 6, 8, 10, 12]) * streams
    gain, amplitude, *pairs = (slice(*rows) for rows in pairwise(ends.tolist()))
    kinds = [Kind(gain), Kind(amplitude), *(Kind(pair, 2 / 3, any_phase=True) for pair in pairs)]
    return kinds + [Kind(slice(12 * streams, 18 * streams - 6))] * (streams > 1)


def held_antennas(radio: Radio) -> NDArray[np.bool_]:
    """(packets, 3): the antennas that have both a channel and a signal strength."""
    return radio.antennas & np.isfinite(radio.rss_dbm)


def radio_features(radio: Radio | None, layout: RadioLayout) -> RadioFeatures:
    """What the packets say, averaged over time."""
    transmitters, curves = len(layout.links), curve_kinds(layout.streams)[-1].rows.stop
    features = RadioFeatures(
        np.full((transmitters, curves, TONES), np.nan, np.float32),
        np.full((transmitters, LEVELS), np.nan, np.float32),
    )
    if radio is None:
        return features
    held = held_antennas(radio)
    response = np.array(layout.response, np.float32)
    for transmitter, links in enumerate(layout.links):
        packets = np.flatnonzero((radio.transmitter == transmitter) & held.any(1))
        if links is None or not len(packets):
            continue
        packets, antennas, streams = _best_alike(packets, held, radio.streams, links)
        channels = radio.csi[packets].transpose(0, 2, 3, 1)[:, antennas, :streams] / response
        level_dbm = 10 * np.log10(np.mean(10 ** (radio.rss_dbm[packets][:, antennas] / 10)))
        channels = _unit_power(channels, (1, 2, 3))
        features.levels_dbm[transmitter] = level_dbm + _echoes_db(channels)
        if (antennas & links.antennas).any():
            every_link = np.full((len(packets), 3, layout.streams, TONES), np.nan, np.complex64)
            every_link[:, antennas, :streams] = channels
            features.curves[transmitter] = _curves(every_link, level_dbm)
    return features


def _best_alike(
    packets: NDArray[np.intp], held: NDArray[np.bool_], streams: NDArray[np.uint8], links: Links
) -> tuple[NDArray[np.intp], NDArray[np.bool_], int]:
    """Packets of the one shape that comes nearest to `links`, and their antennas and streams.

    What goes beyond `links` is cut off, so its presence can't hint at a position.
    """
    wanted = held[packets] & links.antennas
    antennas = np.where(wanted.any(1, keepdims=True), wanted, held[packets])
    usable_streams = np.minimum(streams[packets], links.streams)
    rank = 32 * usable_streams + 8 * wanted.sum(1) + antennas @ (1, 2, 4)
    best = np.flatnonzero(rank == rank.max())
    spread = np.linspace(0, len(best) - 1, min(len(best), _MAX_PACKETS)).astype(np.intp)
    return packets[best[spread]], antennas[best[0]], int(usable_streams[best[0]])


def _power(channels: Channels) -> Floats:
    return channels.real**2 + channels.imag**2


def _unit_power(channels: Channels, axes: tuple[int, ...]) -> Channels:
    return cast(Channels, channels / np.sqrt(_power(channels).mean(axes, keepdims=True) + 1e-20))


def _echoes_db(channels: Channels) -> Floats:
    """0 dB, then the shares of the power that arrive ever further from the main delay.

    The strongest paths are too close together to resolve, and fade as one. The later echoes
    are many, so their power changes smoothly over the floor. They are the smaller eigenvalues
    of the covariance of neighbouring tones.
    """
    halves = channels[..., _HALVES]
    # Each packet has a timing error of its own: a phase slope along the tones.
    slope = np.angle((halves[..., 1:] * halves[..., :-1].conj()).sum((1, 2, 3, 4), keepdims=True))
    halves = halves * np.exp(-1j * slope * np.arange(halves.shape[-1], dtype=np.float32))
    rows = halves.reshape(-1, halves.shape[-1])
    covariance = (rows.T @ rows.conj())[_ECHO_WINDOWS[:, :, None], _ECHO_WINDOWS[:, None]].sum(0)
    powers = np.abs(np.linalg.eigvalsh(covariance))[::-1]
    shares = np.r_[1, powers[1:LEVELS] / (powers.sum() + 1e-20)]
    return cast(Floats, 10 * np.log10(shares + _FLOOR**1.5))


def _curves(channels: Channels, level_dbm: float) -> Floats:
    """From (packets, 3, streams, tones), in the order of `curve_kinds`."""
    power = _power(channels).mean(0)
    stream_power = _mean_of_present(power, (0, 2)) + _FLOOR
    channels = channels * stream_power**-0.5
    # The phase between antennas jumps by quarter turns, so each packet is turned onto the first.
    antennas = channels * channels[:, _NEXT_ANTENNA].conj()
    turn = np.angle(_mean_of_present(antennas * antennas[:1].conj(), (2, 3)))
    antennas = (antennas * np.exp(-1j * turn)).mean(0)
    antennas *= (np.abs(antennas) + _FLOOR) ** -0.5
    # That between streams flips by half a turn, which squaring undoes.
    streams = ((channels[:, :, 1:] * channels[:, :, :1].conj()) ** 2).mean(0)
    streams *= (np.abs(streams) + _FLOOR) ** -0.75
    gain_db = 10 * np.log10(power + _FLOOR).mean(2, keepdims=True)
    kinds = (
        np.broadcast_to(level_dbm + gain_db, power.shape),
        np.sqrt(power / stream_power),
        np.stack([antennas.real, antennas.imag], axis=1),
        np.stack([streams.real, streams.imag]),
    )
    return np.concatenate([kind.reshape(-1, TONES) for kind in kinds], dtype=np.float32)


def _mean_of_present(values: NDArray[Any], axes: tuple[int, ...]) -> NDArray[Any]:
    present = ~np.isnan(values)
    count = np.maximum(present.sum(axes, keepdims=True, dtype=np.float32), 1)
    return cast(NDArray[Any], values.sum(axes, keepdims=True, where=present) / count)
