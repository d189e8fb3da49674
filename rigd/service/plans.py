"""What is to be installed. Without NumPy, which many a transmitter's processor can't run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rigd.service.units import command_line, own_program, shipped

UNITS = "etc/systemd/system"
RECEIVER, RECEIVER_RADIO = "rigd.service", "rigd-receiver-radio.service"
TRANSMITTER, TRANSMITTER_RADIO = "rigd-transmit.service", "rigd-transmitter-radio.service"
ALL_UNITS = (RECEIVER, RECEIVER_RADIO, TRANSMITTER, TRANSMITTER_RADIO)


@dataclass(frozen=True)
class File:
    text: str
    mode: int = 0o644
    is_users: bool = False  # written once, and then theirs to edit


@dataclass(frozen=True)
class Plan:
    files: Mapping[str, File]  # by path below the root
    enabled: list[str]  # units, in the order of their start
    reads: list[Path] = field(default_factory=list)  # what the service's user must be able to
    advice: str = ""
    writes: Path | None = None  # the folder that it records into


def transmitter_plan(number: int, channel: int, width: str) -> Plan:
    """The radio's unit is not enabled: each start of the transmitter's runs it."""
    start = command_line(own_program(), ["transmit", f"--number={number}"])
    files = {
        f"{UNITS}/{TRANSMITTER}": File(shipped(TRANSMITTER, ExecStart=start)),
        **radio_files(TRANSMITTER_RADIO, "transmitter", channel, width),
    }
    return Plan(files, [TRANSMITTER])


def radio_files(unit: str, role: str, channel: int, width: str, *more: str) -> dict[str, File]:
    """The unit that sets the card up, and the rule that keeps others off it."""
    radio = ["radio", role, f"--channel={channel}", f"--width={width}", *more]
    start = command_line(own_program(), radio)
    return {
        f"{UNITS}/{unit}": File(shipped(unit, ExecStart=start)),
        "etc/udev/rules.d/70-rigd-card.rules": File(shipped("70-rigd-card.rules")),
    }
