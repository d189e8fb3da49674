"""What a receiver and a transmitter need installed."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rigd.capture.devices import NETLINK, NO_RADIO, STANDARD_INPUT, csi_source
from rigd.errors import InputError
from rigd.outputs.broker import Broker, may_hold_login
from rigd.outputs.publisher import check_endpoint
from rigd.outputs.web.address import Address
from rigd.service.units import command_line, folder_value, own_program, shipped
from rigd.site.config import CONFIG_FILE, RadioConfig
from rigd.site.points import POINTS_FILE
from rigd.site.site import Site

UNITS = "etc/systemd/system"
SECRETS = "etc/rigd/secrets.env"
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


def receiver_plan(
    site: Path,
    model: Path,
    csi: str | None,
    keys: Path | None,
    outputs: Mapping[str, str | None],
) -> Plan:
    """`outputs` are options of `rigd serve`, by name."""
    config = Site.open(site).config
    site, keys = site.resolve(), keys.resolve() if keys else None
    # A link stays one, so that it can be pointed at a newer model.
    model = model.parent.resolve() / model.name if model.is_symlink() else model.resolve()
    source = csi_source(config, site, csi)
    _refuse_unfit(source, outputs, keys)
    options = {"site": site, "model": model, "csi": csi and source, **outputs, "keys": keys}
    serve = ["serve", "--quiet", *(f"--{name}={value}" for name, value in options.items() if value)]
    settings = {
        "ExecStart": command_line(own_program(), serve),
        "ConditionPathIsDirectory": folder_value(model),
    }
    files = {
        SECRETS: File(shipped("secrets.env"), 0o600, is_users=True),
        "etc/modules-load.d/rigd.conf": File(shipped("rigd-cameras.modules")),
    }
    enabled, reads = [RECEIVER], [site / CONFIG_FILE, site / POINTS_FILE, model]
    reads += [site / config.floor_plan.image] if config.floor_plan else []
    reads += [keys / "server.key_secret", keys / "clients"] if keys else []
    if source == NETLINK:
        files |= _listening_files(config.radio, site)
        enabled.insert(0, RECEIVER_RADIO)
    else:
        settings |= {"Wants": "", "AmbientCapabilities": "", "CapabilityBoundingSet": ""}
        reads += [] if source == NO_RADIO else [Path(source)]
    files[f"{UNITS}/{RECEIVER}"] = File(shipped(RECEIVER, **settings))
    advice = "" if model.is_dir() else "After `rigd train`, run `sudo systemctl start rigd`."
    return Plan(files, enabled, reads, advice)


def transmitter_plan(number: int, channel: int, width: str) -> Plan:
    """The radio's unit is not enabled: each start of the transmitter's runs it."""
    start = command_line(own_program(), ["transmit", f"--number={number}"])
    files = {
        f"{UNITS}/{TRANSMITTER}": File(shipped(TRANSMITTER, ExecStart=start)),
        **_radio_files(TRANSMITTER_RADIO, "transmitter", channel, width),
    }
    return Plan(files, [TRANSMITTER])


def _refuse_unfit(source: str, outputs: Mapping[str, str | None], keys: Path | None) -> None:
    """Or the service would refuse it at each start, which may be days from now."""
    if source == STANDARD_INPUT:
        raise InputError("a service has no standard input; give --csi the path of a FIFO")
    if may_hold_login(outputs["mqtt"] or ""):
        raise InputError(
            "--mqtt: every user can read a unit, so leave the name and password out of the URL,"
            f" and put them in /{SECRETS}"
        )
    if url := outputs["mqtt"]:
        Broker.parse(url)
    if address := outputs["http"]:
        Address.parse(address)
    if endpoint := outputs.get("publish"):
        check_endpoint(endpoint, keys)
    if keys and not endpoint:
        raise InputError("--keys needs --publish")
    if keys and not keys.is_dir():
        raise InputError(f"{keys}: no such folder; `rigd keys` makes one")


def _listening_files(radio: RadioConfig, site: Path) -> dict[str, File]:
    if radio.channel is None:
        raise InputError(
            f"{site / CONFIG_FILE}: the transmitters' channel is not given; add the lines"
            " `[radio]` and `channel = N`"
        )
    script = shipped("rigd-card", RIGD=shlex.quote(str(own_program())))
    return {
        "usr/local/bin/rigd-card": File(script, 0o755),
        **_radio_files(RECEIVER_RADIO, "receiver", radio.channel, radio.width),
    }


def _radio_files(unit: str, role: str, channel: int, width: str) -> dict[str, File]:
    start = command_line(own_program(), ["radio", role, f"--channel={channel}", f"--width={width}"])
    return {
        f"{UNITS}/{unit}": File(shipped(unit, ExecStart=start)),
        "etc/udev/rules.d/70-rigd-card.rules": File(shipped("70-rigd-card.rules")),
    }
