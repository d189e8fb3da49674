"""A cheap stand-in for Wi-Fi on a floor: a direct path and echoes, each weakened by walls."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tools.sim.logs import csi_record, frame_record
from tools.sim.motion import Trajectory

_LIGHT_M_S, _CARRIER_HZ = 299_792_458, 5.32e9
_TONES_HZ = 312_500 * np.array([*range(-28, 0, 2), *range(-1, 28, 2), 28])
_ANTENNAS_M = np.array([-0.028, 0, 0.028])  # to the left of the rig's centre
_DBM_AT_1_M, _NOISE_DBM, _WEAKEST_DBM = -32, -92, -86
_SURFACE_LOSS_DB = 4.0  # a wall between two rooms has two
_HEIGHT_DIFFERENCE_M = 0.8
_LONGEST_DETOUR_M = 15.0  # echoes bounce about on their way, each for a length of its own
_LOST_SHARE = 0.02


@dataclass(frozen=True)
class Radio:
    """Places are rows of x and y."""

    transmitters: Any
    gains_db: Any
    scatterers: Any
    surfaces: Any  # (n, 2 ends, 2)
    packets_a_second: int = 40  # from each transmitter

    def log(self, trajectory: Trajectory, duration_s: float, random: np.random.Generator) -> bytes:
        """What the card writes from time 0, at which its first packet comes."""
        senders = np.arange(round(duration_s * self.packets_a_second) * len(self.transmitters))
        times_s = (senders + random.uniform(0, 0.9, len(senders))) / len(senders) * duration_s
        senders %= len(self.transmitters)
        blocks = np.array_split(np.arange(len(senders)), len(senders) // 1000 + 1)
        channels = np.vstack([self.channels(senders[n], trajectory(times_s[n])) for n in blocks])
        noise = random.normal(0, 10 ** (_NOISE_DBM / 20) / np.sqrt(2), (*channels.shape, 2))
        # No two packets agree on the carrier's phase, or quite on when a symbol starts.
        turns = (
            random.random((len(senders), 1)) + random.normal(0, 2e-8, (len(senders), 1)) * _TONES_HZ
        )
        channels = channels * np.exp(2j * np.pi * turns)[..., None] + noise @ [1, 1j]
        dbm = 10 * np.log10((np.abs(channels) ** 2).mean(1)) + random.normal(
            0, 0.5, (len(senders), 1)
        )
        heard = (dbm.max(1) > _WEAKEST_DBM) & (random.random(len(senders)) > _LOST_SHARE)
        heard[0], times_s[0] = True, 0
        clocks_us = random.integers(2**32) + np.rint(times_s * 1e6).astype(int)
        packets = senders[heard], clocks_us[heard], channels[heard], dbm[heard]
        return b"".join(_packet(n, *packet) for n, packet in enumerate(zip(*packets, strict=True)))

    def channels(self, senders: Any, poses: Any) -> Any:
        """(packets, tones, antennas), in roots of milliwatts."""
        places, heading = poses[:, None, :2], np.radians(poses[:, 5:])
        # The last place that a path touches: the transmitter itself, or a scatterer.
        lasts = np.array([[own, *self.scatterers] for own in self.transmitters])
        first_m, first_loss = (
            leg[senders] for leg in self._legs(self.transmitters[:, None], lasts)
        )
        last_m, last_loss = self._legs(places, lasts[senders])
        length_m = np.hypot(first_m + last_m, _HEIGHT_DIFFERENCE_M)
        strength = 10 ** (
            (_DBM_AT_1_M + self.gains_db[senders, None] - first_loss - last_loss) / 20
        )
        strength[:, 1:] *= 0.5 / np.sqrt(1 + np.minimum(first_m, last_m)[:, 1:])
        towards = (lasts[senders] - places) / np.maximum(last_m, 1e-6)[..., None]
        leftwards = towards[..., 1] * np.cos(heading) - towards[..., 0] * np.sin(heading)
        by_antenna = _delayed(length_m[..., None] - leftwards[..., None] * _ANTENNAS_M, _CARRIER_HZ)
        detours_m = np.linspace(0, _LONGEST_DETOUR_M, length_m.shape[1])
        by_tone = _delayed((length_m + detours_m)[:, None], _TONES_HZ[:, None])
        return by_tone @ (by_antenna * (strength / length_m)[..., None].astype(np.float32))

    def _legs(self, starts: Any, ends: Any) -> tuple[Any, Any]:
        """The lengths of straight lines, and their losses in dB."""
        start, end, a, b = (
            (points @ [1, 1j]).astype(np.complex64)
            for points in (starts[..., None, :], ends[..., None, :], *self.surfaces.swapaxes(0, 1))
        )
        crosses = _parts(start, end, a, b) & _parts(a, b, start, end)
        return np.linalg.norm(ends - starts, axis=-1), _SURFACE_LOSS_DB * crosses.sum(-1)


def _parts(start: Any, end: Any, a: Any, b: Any) -> Any:
    """Whether `a` and `b` lie on either side of a line. Places are complex numbers."""
    back = np.conj(end - start)
    return ((a - start) * back).imag * ((b - start) * back).imag < 0


def _delayed(length_m: Any, frequency_hz: Any) -> Any:
    angles = (length_m * (-2 * np.pi * frequency_hz / _LIGHT_M_S)).astype(np.float32)
    return np.cos(angles) + 1j * np.sin(angles)


def _packet(count: int, sender: int, clock_us: int, channel: Any, dbm: Any) -> bytes:
    """With the card's gain control, its 8 bits, and its strongest antenna first."""
    agc, antennas = int(np.clip(-4 - dbm.max(), 0, 63)), np.argsort(-dbm).tolist()
    rssi = np.rint(dbm + 44 + agc).clip(1).astype(int)
    matrix = np.round(channel[:, antennas, None] * (50 / np.abs(channel).max()))
    return frame_record(sender + 1) + csi_record(count, clock_us, matrix, antennas, rssi, agc=agc)
