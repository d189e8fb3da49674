"""From packets to each transmitter's curves along the tones, and its levels."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.description import TONES, Links, RadioLayout
from rigd.models.fingerprinting.lite import Floats
from rigd.models.fingerprinting.settings import INPUTS
from rigd.models.observation import Radio

Channels = NDArray[np.complex64]

# The received power, then that of three ever weaker echoes.
LEVELS = 4

# At either channel width, each half of the tones starts with this many evenly spaced ones.
_EVEN_TONES = 14
_ECHO_WINDOWS = np.arange(3)[:, None] + np.arange(12)
_NEXT_ANTENNA = [1, 2, 0]


@dataclass(frozen=True)
class Amplitudes:
    """LC-DNN's input. NaN where a transmitter or link is absent. A leading axis may hold many."""

    shapes: Floats  # (transmitters, links, tones), each transmitter's of about unit power
    levels_dbm: Floats  # (transmitters, LEVELS)

    def __getitem__(self, rows: int | NDArray[np.intp]) -> "Amplitudes":
        return Amplitudes(self.shapes[rows], self.levels_dbm[rows])

    def inputs(self) -> dict[str, Floats]:
        """The network's tensors. A link that is absent is taken to be flat."""
        return {
            "amplitudes": np.where(np.isnan(self.shapes), 1, self.shapes),
            "levels_dbm": np.where(np.isnan(self.levels_dbm), 0, self.levels_dbm),
            "heard": np.isfinite(self.levels_dbm[..., 0]).astype(np.float32),
        }


@dataclass(frozen=True)
class RadioFeatures:
    """NaN where a transmitter, antenna or stream is absent. Leading axes may hold many."""

    curves: Floats  # (transmitters, curves, tones), in the order of `curve_kinds`
    levels_dbm: Floats  # (transmitters, LEVELS)

    def inputs(self) -> dict[str, Floats]:
        """The CSI matcher's tensors: the values, and which of them are there."""
        return {
            "curves": np.where(np.isnan(self.curves), 0, self.curves),
            "has_curve": np.isfinite(self.curves[..., 0]).astype(np.float32),
            "levels_dbm": np.where(np.isnan(self.levels_dbm), 0, self.levels_dbm),
            "heard": np.isfinite(self.levels_dbm[..., 0]).astype(np.float32),
        }

    def amplitudes(self) -> Amplitudes:
        gain, amplitude = curve_kinds((self.curves.shape[-2] + 6) // 18)[:2]
        gain_db = self.curves[..., gain.rows, :1] - self.levels_dbm[..., :1, None]
        shapes = self.curves[..., amplitude.rows, :]
        mean = shapes.mean(-1, keepdims=True) + INPUTS.power_floor
        return Amplitudes(shapes * (10 ** (gain_db / 20) / mean), self.levels_dbm)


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
    if radio is None or (heard := _gather(radio, layout)) is None:
        return features
    features.levels_dbm[heard.transmitter] = heard.levels_dbm()
    features.curves[heard.transmitter[heard.as_surveyed]] = _curves(heard)[heard.as_surveyed]
    return features


def levels_of(radio: Radio | None, layout: RadioLayout) -> Floats:
    """The features' `levels_dbm` alone, which take half the time."""
    levels_dbm = np.full((len(layout.links), LEVELS), np.nan, np.float32)
    if radio and (heard := _gather(radio, layout)):
        levels_dbm[heard.transmitter] = heard.levels_dbm()
    return levels_dbm


@dataclass(frozen=True)
class _Heard:
    """One row for each transmitter that was heard, so that all are worked on at once."""

    transmitter: NDArray[np.intp]
    channels: Channels  # (rows, packets, 3, streams, tones), of unit power; 0 where absent
    packets: Floats  # how many there are
    has_link: NDArray[np.bool_]  # (rows, 3, streams)
    level_dbm: Floats
    as_surveyed: NDArray[np.bool_]  # on any of the survey's antennas

    def levels_dbm(self) -> Floats:
        return self.level_dbm[:, None] + _echoes_db(self.channels)


def _gather(radio: Radio, layout: RadioLayout) -> _Heard | None:
    held, rows = held_antennas(radio), []
    usable = held.any(1)
    for transmitter, links in enumerate(layout.links):
        packets = np.flatnonzero((radio.transmitter == transmitter) & usable)
        packets = packets[-layout.packets :] if layout.packets else packets
        if links is not None and len(packets):
            packets, antennas, streams = _best_alike(packets, held, radio.streams, links)
            rows.append((transmitter, packets, antennas, streams, any(antennas & links.antennas)))
    if not rows:
        return None
    transmitters, chosen, antenna_rows, stream_counts, as_surveyed = zip(*rows, strict=True)
    counts = np.array([len(packets) for packets in chosen])
    filled = np.arange(counts.max()) < counts[:, None]
    index = np.zeros(filled.shape, np.intp)
    index[filled] = np.concatenate(chosen)
    has_antenna = np.array(antenna_rows)[:, None] & filled[..., None]
    has_link = has_antenna[..., None] & (
        np.arange(layout.streams) < np.array(stream_counts)[:, None, None, None]
    )
    channels, streams = np.zeros((*has_link.shape, TONES), np.complex64), max(stream_counts)
    channels[..., :streams, :] = radio.csi[index, ..., :streams].transpose(0, 1, 3, 4, 2)
    channels[~has_link] = 0
    values = channels.view(np.float32)
    values /= np.repeat(np.array(layout.response, np.float32), 2, -1)
    flat = values.reshape(*index.shape, -1)
    tones = TONES * has_link[:, :1].sum((2, 3), dtype=np.float32)
    flat /= np.sqrt(np.vecdot(flat, flat) / tones + 1e-20)[..., None]
    power_mw = (10 ** (radio.rss_dbm[index] / 10)).mean((1, 2), where=has_antenna)
    return _Heard(
        np.array(transmitters),
        channels,
        counts.astype(np.float32),
        has_link[:, 0],
        10 * np.log10(power_mw),
        np.array(as_surveyed),
    )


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
    count = min(len(best), INPUTS.max_packets)
    spread = np.arange(count) * (len(best) - 1) // max(count - 1, 1)
    return packets[best[spread]], antennas[best[0]], int(usable_streams[best[0]])


def _echoes_db(channels: Channels) -> Floats:
    """0 dB, then the shares of the power that arrive ever further from the main delay.

    The strongest paths are too close together to resolve, and fade as one. The later echoes
    are many, so their power changes smoothly over the floor. They are the smaller eigenvalues
    of the covariance of neighbouring tones.
    """
    halves = channels.reshape(*channels.shape[:2], -1, TONES // 2)[..., :_EVEN_TONES]
    # Each packet has a timing error of its own: a phase slope along the tones.
    slope = np.angle(np.vecdot(halves[..., :-1], halves[..., 1:]).sum(2))
    undone = _turns(-slope[..., None, None] * np.arange(_EVEN_TONES, dtype=np.float32))
    rows = (halves * undone).reshape(len(channels), -1, _EVEN_TONES)
    covariance = (rows.mT @ rows.conj())[:, _ECHO_WINDOWS[:, :, None], _ECHO_WINDOWS[:, None]]
    powers = np.abs(np.linalg.eigvalsh(covariance.sum(1)))[:, ::-1]
    shares = powers[:, :LEVELS] / (powers.sum(1, keepdims=True) + 1e-20)
    shares[:, 0] = 1
    return cast(Floats, 10 * np.log10(shares + INPUTS.power_floor**1.5))


def _turns(angles: NDArray[Any]) -> Channels:
    return cast(Channels, np.cos(angles) + 1j * np.sin(angles))


def _curves(heard: _Heard) -> Floats:
    """(rows, curves, tones), in the order of `curve_kinds`."""
    channels, has_link, packets = heard.channels, heard.has_link, heard.packets[:, None, None, None]
    conjugates, there = channels.conj(), np.where(has_link, np.float32(1), np.nan)[..., None]
    power = (channels * conjugates).sum(1).real / packets
    tones = np.maximum(TONES * has_link.sum(1, np.float32, keepdims=True), 1)[..., None]
    stream_power = power.sum((1, 3), keepdims=True) / tones + INPUTS.power_floor
    # The phase between antennas jumps by quarter turns, so each packet is turned onto the first.
    antennas = channels * conjugates[:, :, _NEXT_ANTENNA]
    first = antennas[:, :1] / stream_power[:, None] ** 2
    antennas *= _turns(-np.angle(np.vecdot(first, antennas).sum(3)))[..., None, None]
    antennas = antennas.sum(1) / (packets * stream_power)
    antennas *= (np.abs(antennas) + INPUTS.power_floor) ** -0.5 * there * there[:, _NEXT_ANTENNA]
    # That between streams flips by half a turn, which squaring undoes.
    streams = ((channels[..., 1:, :] * conjugates[..., :1, :]) ** 2).sum(1)
    streams /= packets * stream_power[:, :, 1:] * stream_power[:, :, :1]
    streams *= (np.abs(streams) + INPUTS.power_floor) ** -0.75 * there[:, :, 1:]
    gain_db = 10 * np.log10(power + INPUTS.power_floor).mean(3, keepdims=True) * there
    kinds = (
        np.broadcast_to(heard.level_dbm[:, None, None, None] + gain_db, power.shape),
        np.sqrt(power / stream_power) * there,
        np.stack([antennas.real, antennas.imag], axis=2),
        np.stack([streams.real, streams.imag], axis=1),
    )
    return np.concatenate([k.reshape(len(power), -1, TONES) for k in kinds], 1, dtype=np.float32)
