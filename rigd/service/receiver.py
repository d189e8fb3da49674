"""What the receiver needs installed."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from rigd.capture.devices import NETLINK, NO_RADIO, STANDARD_INPUT, csi_source
from rigd.errors import InputError
from rigd.outputs.broker import Broker, may_hold_login
from rigd.outputs.publisher import check_endpoint
from rigd.outputs.web.address import Address
from rigd.pipeline.model_store import read_model
from rigd.pipeline.rig_file import read_rig_file
from rigd.service.plans import RECEIVER, RECEIVER_RADIO, UNITS, File, Plan, radio_files
from rigd.service.units import command_line, folder_value, folder_word, own_program, shipped
from rigd.site.config import CONFIG_FILE, RadioConfig
from rigd.site.outputs import check_outputs
from rigd.site.points import POINTS_FILE
from rigd.site.site import Site

SECRETS = "etc/rigd/secrets.env"


def receiver_plan(
    site: Path,
    model: Path,
    csi: str | None,
    keys: Path | None,
    outputs: Mapping[str, str | None],
    record: Path | None = None,
    rig: Path | None = None,
) -> Plan:
    """`outputs` are options of `rigd serve`, by name."""
    config = Site.open(site).config
    site, keys = site.resolve(), keys.resolve() if keys else None
    model, rig = _absolute(model), _absolute(rig) if rig else None
    if rig:
        calibration = read_rig_file(rig)
        if model.is_dir():
            calibration.check_against(read_model(model).manifest)
    source = csi_source(config, site, csi)
    record = record.resolve() if record else None
    _refuse_unfit(source, outputs, keys, record)
    options = {"site": site, "model": model, "rig": rig, "csi": csi and source, **outputs}
    options |= {"keys": keys, "record": record}
    serve = ["serve", "--quiet", *(_word(name, value) for name, value in options.items() if value)]
    settings = {
        "ExecStart": command_line(own_program(), serve),
        "ConditionPathIsDirectory": folder_value(model),
        "ReadWritePaths": folder_word(record) if record else "",
    }
    files = {
        SECRETS: File(shipped("secrets.env"), 0o600, is_users=True),
        "etc/modules-load.d/rigd.conf": File(shipped("rigd-cameras.modules")),
    }
    enabled, reads = [RECEIVER], [site / CONFIG_FILE, site / POINTS_FILE, model]
    reads += [site / config.floor_plan.image] if config.floor_plan else []
    reads += [rig] if rig else []
    reads += [keys / "server.key_secret", keys / "clients"] if keys else []
    if source == NETLINK:
        files |= _listening_files(config.radio, site)
        enabled.insert(0, RECEIVER_RADIO)
    else:
        settings |= {"Wants": "", "AmbientCapabilities": "", "CapabilityBoundingSet": ""}
        reads += [] if source == NO_RADIO else [Path(source)]
    files[f"{UNITS}/{RECEIVER}"] = File(shipped(RECEIVER, **settings))
    advice = "" if model.is_dir() else "After `rigd train`, run `sudo systemctl start rigd`."
    return Plan(files, enabled, reads, advice, record)


def _absolute(path: Path) -> Path:
    """A link stays one, so that it can be pointed at a newer model or calibration."""
    return path.parent.resolve() / path.name if path.is_symlink() else path.resolve()


def _word(name: str, value: object) -> str:
    option = f"--{name.replace('_', '-')}"
    return option if value is True else f"{option}={value}"


def _refuse_unfit(
    source: str, outputs: Mapping[str, str | None], keys: Path | None, record: Path | None
) -> None:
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
    if outputs.get("record-mb") and not record:
        raise InputError("--record-mb needs --record")
    check_outputs([record])
    if keys and not endpoint:
        raise InputError("--keys needs --publish")
    if keys and not keys.is_dir():
        raise InputError(f"{keys}: no such folder; `rigd keys` makes one")


def _listening_files(radio: RadioConfig, site: Path) -> dict[str, File]:
    if radio.channel is None:
        raise InputError(
            f"{site / CONFIG_FILE}: the transmitters' channel is not given; put"
            " `channel = N` under `[radio]`"
        )
    script = shipped("rigd-card", RIGD=shlex.quote(str(own_program())))
    return {
        "usr/local/bin/rigd-card": File(script, 0o755),
        **radio_files(RECEIVER_RADIO, "receiver", radio.channel, radio.width, "--watch"),
    }
