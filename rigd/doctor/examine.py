"""Run the checks that apply to a site."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from rigd.capture.devices import NETLINK, NO_RADIO, camera_settings, csi_source, source_opener
from rigd.doctor.air import check_air
from rigd.doctor.cameras import check_cameras
from rigd.doctor.card import check_card
from rigd.doctor.files import check_disk, check_floor_plan, check_model
from rigd.doctor.report import Finding, Report, failed, ok, warning
from rigd.drivers.camera import OpenStream
from rigd.drivers.csi.card import Card
from rigd.drivers.v4l2 import PORTS, V4l2Stream, list_ports
from rigd.errors import EXPECTED_FAILURES, describe
from rigd.models.learning.processor import NO_AVX, TRAIN_ELSEWHERE, lacks_avx
from rigd.site.config import SiteConfig
from rigd.site.site import Site


@dataclass(frozen=True)
class Machine:
    """Where the devices are found, and how long they are watched."""

    card: Card = field(default_factory=Card)
    ports: Path = PORTS
    open_stream: OpenStream = V4l2Stream
    watch_s: float = 2.0


def examine(
    path: Path, model: Path, needs_model: bool, csi: str | None, machine: Machine
) -> Report:
    """Without a usable site, the card and the cameras' ports are still looked at."""
    site, finding = _open_site(path)
    config, findings = site.config if site else SiteConfig(name="none"), [finding]
    cameras = [camera_settings(camera, path) for camera in config.cameras]
    findings += _radio(config, source := csi_source(config, path, csi), machine)
    findings += check_cameras(cameras, machine.open_stream, machine.watch_s)
    if site and source == NO_RADIO and not cameras:
        remedy = "add [[cameras]] to site.toml, or give --csi a source"
        findings.append(warning("sensors", "no cameras, and no source of CSI", remedy))
    if lacks_avx(machine.card.root):
        findings.append(warning("processor", NO_AVX, TRAIN_ELSEWHERE))
    if config.floor_plan:
        findings.append(check_floor_plan(path / config.floor_plan.image))
    if site:
        findings.append(check_disk(site))
    if site or needs_model:
        findings.append(check_model(model, needs_model, site))
    names = {os.path.realpath(camera.device): camera.name for camera in cameras if camera.device}
    ports = {port: names.get(os.path.realpath(port)) for port in list_ports(machine.ports)}
    return Report(findings, ports)


def _open_site(path: Path) -> tuple[Site | None, Finding]:
    try:
        site = Site.open(path)
    except EXPECTED_FAILURES as error:
        return None, failed("site", describe(error), "correct that, and run `rigd doctor` again")
    return site, ok("site", f"{site.config.name}, {len(site.points)} points")


def _radio(config: SiteConfig, source: str, machine: Machine) -> list[Finding]:
    findings = list(check_card(machine.card, config.radio)) if source == NETLINK else []
    open_source = source_opener(source, machine.card)
    if open_source and all(finding.status != "failed" for finding in findings):
        findings += check_air(open_source, config, machine.watch_s)
    return findings
