"""Record a point again: is the new take fit to replace the old one, and what does it inherit?"""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rigd.collect.recording import Goal
from rigd.collect.verdict import (
    frame_problems,
    packets_by_transmitter,
    radio_problems,
    usable_frames,
)
from rigd.site.config import SiteConfig
from rigd.site.radio import Width, main_width
from rigd.site.take import IMAGE_SUFFIXES, Take
from rigd.site.walk import is_recording_file

_WORSE_SHARE = 0.5  # of the old take's packets or frames; two sound takes differ by far less
_AMPLE_PACKETS = 100  # a goal below this is a slip, not a reason to settle for fewer


@dataclass(frozen=True)
class _Worth:
    amounts: dict[str, int]  # by what is counted, such as "packets"
    width_mhz: Width | None
    picture_problems: list[str]
    radio_problems: list[str]

    @classmethod
    def of(cls, config: SiteConfig, take: Take, goal: Goal) -> Self:
        """More than was asked for counts for nothing, so that a long log can be replaced too."""
        packets, frames = take.packets(), usable_frames(take)
        amounts = {"packets": min(len(packets), max(goal.packets, _AMPLE_PACKETS))}
        for camera in take.cameras:
            count = sum(camera in cameras for cameras in frames.values())
            amounts[f"frames of {camera}"] = min(count, max(goal.frame_sets, 1))
        heard = packets_by_transmitter(config.transmitters, packets).values()
        amounts["transmitters"] = sum(map(bool, heard)) or len(packets.sender_counts())
        return cls(
            amounts,
            main_width(packets) if len(packets) else None,
            list(frame_problems(config.cameras, take, frames)),
            list(radio_problems(config.transmitters, packets)),
        )


def shortfalls(
    config: SiteConfig, new: Take, old: Take, goal: Goal, site_width: Width | None
) -> list[str]:
    """In what the new take is clearly worse: far less of a sensor, or more faults."""
    now, before = _Worth.of(config, new, goal), _Worth.of(config, old, goal)
    lacks = [
        f"{now.amounts.get(what, 0)} {what} against {amount} or more"
        for what, amount in before.amounts.items()
        if now.amounts.get(what, 0) < _WORSE_SHARE * amount
    ]
    faults, old_faults = now.picture_problems, before.picture_problems
    if before.width_mhz:  # any packets are better than none
        faults, old_faults = faults + now.radio_problems, old_faults + before.radio_problems
    if len(faults) > len(old_faults):
        lacks += [fault for fault in faults if fault not in old_faults]
    if site_width and before.width_mhz == site_width != (now.width_mhz or site_width):
        lacks.append(f"{now.width_mhz} MHz wide against the site's {site_width} MHz")
    return lacks


def copy_users_files(old: Path, new: Path) -> None:
    """Notes on a mark stay at hand. The old take keeps its own, so a failure loses nothing."""

    def of_the_recording(folder: str, names: list[str]) -> list[str]:
        own = [n for n in names if is_recording_file(n) or n.lower().endswith(IMAGE_SUFFIXES)]
        return own if folder == str(old) else []

    mode = new.stat().st_mode
    with suppress(OSError):
        shutil.copytree(old, new, symlinks=True, ignore=of_the_recording, dirs_exist_ok=True)
    with suppress(OSError):
        new.chmod(mode)  # copytree gave it the old folder's
