"""What is wrong with a take, in words that a surveyor can act on."""

from collections.abc import Container, Iterator, Mapping, Sequence
from statistics import median

import numpy as np

from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.records import UNKNOWN_SENDER
from rigd.models.observation import View
from rigd.models.vision.picture_quality import blur_px, brightness, shift_px
from rigd.site.config import CameraConfig, Transmitter
from rigd.site.radio import main_width, transmitter_indices
from rigd.site.take import Take

_WEAK_SHARE = 0.25  # of the best transmitter's packets
_TOLERATED_SHARE = 0.1  # of packets without a sender, or of the other width
DARK_LEVEL = 40
_BLURRED_PX = 2.0
_MOVED_PX = 4.0


def frame_problems(
    cameras: Sequence[CameraConfig], take: Take, frames: Mapping[int, Container[str]]
) -> Iterator[str]:
    """Of a take on disk, given its `usable_frames`."""
    for camera in cameras:
        if not any(camera.name in usable for usable in frames.values()):
            yield f"{camera.name} missing"
    numbers = list(frames)
    yield from picture_problems([take.pictures(numbers[n]) for n in spread_over(len(numbers))])


def usable_frames(take: Take) -> dict[int, set[str]]:
    """The cameras with a usable picture, for each frame set that has any."""
    return {
        number: set(pictures) for number in take.frame_sets if (pictures := take.pictures(number))
    }


def radio_problems(
    transmitters: Sequence[Transmitter], packets: Packets, merged: bool = False
) -> Iterator[str]:
    """Of a take that should have packets. Logs that were `merged` may differ in length."""
    if not len(packets):
        names = ", ".join(f"{transmitter.name} silent" for transmitter in transmitters)
        yield f"no packets{f' ({names})' if names else ''}: run `rigd doctor`"
        return
    if (packets.width_mhz != main_width(packets)).mean() > _TOLERATED_SHARE:
        yield "packets of both 20 and 40 MHz: set every transmitter to the same width"
    unnamed = float((packets.sender == UNKNOWN_SENDER).mean())
    if len(transmitters) > 1 and unnamed == 1:
        yield "packets name no sender: load the driver with connector_log=0x5"
        return
    if len(transmitters) > 1 and unnamed > _TOLERATED_SHARE:
        yield f"{unnamed:.0%} of the packets lost their sender: is the laptop overloaded?"
    counts = packets_by_transmitter(transmitters, packets)
    for name, count in counts.items():
        if not count:
            yield f"{name} silent: unless it is out of range here, check its power and channel"
        elif not merged and count < _WEAK_SHARE * max(counts.values()):
            yield f"{name} weak, with {count} packets: is something in its way?"


def packets_by_transmitter(transmitters: Sequence[Transmitter], packets: Packets) -> dict[str, int]:
    """By name."""
    index = transmitter_indices(transmitters, packets)
    return {t.name: int(np.count_nonzero(index == n)) for n, t in enumerate(transmitters)}


def spread_over(count: int) -> list[int]:
    """Of so many frame sets, those to judge a take by: the first, the last and two between."""
    return sorted({round(n * (count - 1) / 3) for n in range(4)}) if count else []


def picture_problems(sets: Sequence[Mapping[str, View]]) -> Iterator[str]:
    """Of a few frame sets from a take's start to its end."""
    cameras = sorted({camera for views in sets for camera in views})
    shifts = []
    for camera in cameras:
        first, *later = views = [views[camera] for views in sets if camera in views]
        if median(map(brightness, views)) < DARK_LEVEL:
            yield f"{camera} dark: switch on the lights, or uncover it"
        elif all((blur_px(view) or 0) > _BLURRED_PX for view in views):
            yield f"{camera} blurred: wipe its lens, check its focus, and keep the rig still"
        if (shift := shift_px(first, later)) is not None:
            shifts.append(shift)
    # One camera's view may be all passer-by; a push or a turn shifts two views or more.
    if shifts and sum(shift > _MOVED_PX for shift in shifts) >= min(2, len(shifts)):
        yield "the rig moved during the take: let go of it before recording"
