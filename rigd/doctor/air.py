"""Listen for a moment: is each transmitter heard, and at its rate?"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np

from rigd.doctor.report import Finding, failed, not_checked, ok, warning
from rigd.drivers.csi.card import BARRED_ON_5_GHZ, LAST_2_GHZ_CHANNEL
from rigd.drivers.csi.feed import PacketFeed
from rigd.drivers.csi.netlink import GET_PERMISSION, NoPermission
from rigd.drivers.csi.packets import Packets
from rigd.drivers.csi.records import UNKNOWN_SENDER
from rigd.drivers.csi.source import Source
from rigd.drivers.errors import DriverError
from rigd.drivers.lock import Busy
from rigd.drivers.rig import POLL_S
from rigd.site.config import RADIO_SENSOR, SiteConfig, Transmitter
from rigd.site.radio import main_width, transmitter_indices, transmitters_heard

_EXPECTED_PER_S = 200
_WEAK_ANTENNA_DB = 15  # below the best one; fading alone seldom does that to every packet


def check_air(
    open_source: Callable[[], Source], config: SiteConfig, listen_s: float
) -> Iterator[Finding]:
    """The source of packets, then each transmitter."""
    try:
        feed = PacketFeed(open_source())
    except Busy as busy:
        yield not_checked(RADIO_SENSOR, busy)
    except NoPermission:
        yield failed("permission", "listening to the card needs CAP_NET_ADMIN", GET_PERMISSION)
    except (DriverError, OSError) as error:
        yield failed(RADIO_SENSOR, str(error), "correct --csi, or source under [radio]")
    else:
        with closing(feed):
            packets, overruns = _listen(feed, listen_s)
            fault = feed.fault
        yield (source := _source(packets, overruns, fault, config, listen_s))
        if source.status != "failed":
            yield from _transmitters(packets, config, listen_s)


def _listen(feed: PacketFeed, listen_s: float) -> tuple[Packets, int]:
    taken: list[tuple[Packets, int]] = []
    end_s = time.monotonic() + listen_s
    while not taken or time.monotonic() < end_s:
        time.sleep(POLL_S)
        taken.append(feed.take())
    return Packets.join([packets for packets, _ in taken]), sum(overruns for _, overruns in taken)


def _source(
    packets: Packets, overruns: int, fault: str | None, config: SiteConfig, listen_s: float
) -> Finding:
    name = RADIO_SENSOR
    if not len(packets):
        remedy = 'firmware_notes/troubleshooting.md, "No CSI arrives"'
        return failed(name, fault or f"no packet in {listen_s:g} s", remedy + _band_hint(config))
    if len(config.transmitters) > 1 and (packets.sender == UNKNOWN_SENDER).all():
        remedy = "load the driver with connector_log=0x5, as `sudo rigd radio receiver` does"
        return failed(name, "the packets name no sender", remedy)
    if str(width := main_width(packets)) not in config.radio.width:
        detail = f"the packets are {width} MHz wide, but site.toml says {config.radio.width}"
        return failed(name, detail, "give all machines the same --width")
    if overruns:
        return warning(name, f"{overruns} overruns lost packets", "end other busy programs")
    if weak := _weak_antennas(packets):
        return warning(name, f"antenna {weak} hears little", "check its plug on the card")
    return ok(name, f"{len(packets) / listen_s:.0f} packets/s")


def _band_hint(config: SiteConfig) -> str:
    return f"; {BARRED_ON_5_GHZ}" if (config.radio.channel or 0) > LAST_2_GHZ_CHANNEL else ""


def _weak_antennas(packets: Packets) -> str:
    strength_db = np.median(packets.head["rssi"], axis=0)
    weak = strength_db < strength_db.max() - _WEAK_ANTENNA_DB
    return " and ".join(letter for letter, is_weak in zip("ABC", weak, strict=True) if is_weak)


def _transmitters(packets: Packets, config: SiteConfig, listen_s: float) -> Iterator[Finding]:
    listed = config.transmitters or transmitters_heard(Counter(packets.sender_counts()))
    index = transmitter_indices(listed, packets)
    for number, transmitter in enumerate(listed):
        yield _transmitter(transmitter, packets[index == number], config, listen_s)
    for address, count in packets[index < 0].sender_counts().items():
        if address != "unknown":
            detail = f"{count / listen_s:.0f} packets/s from a sender that site.toml lacks"
            yield warning(address, detail, "add it under [[transmitters]], or correct its --number")


def _transmitter(
    transmitter: Transmitter, packets: Packets, config: SiteConfig, listen_s: float
) -> Finding:
    name, rate = transmitter.name, len(packets) / listen_s
    if not len(packets):
        number = int((transmitter.address or "01")[-2:], 16)
        install = (
            f"sudo rigd install transmitter --number {number}"
            f" --channel {config.radio.channel or 'N'} --width {config.radio.width}"
        )
        remedy = f"on {name}: `systemctl status rigd-transmit`, or `{install}`"
        return failed(name, "silent", remedy + _band_hint(config))
    detail = f"{rate:.0f} packets/s, {np.median(packets.rss_dbm):.0f} dBm"
    if rate < _EXPECTED_PER_S / 2:
        remedy = f"expect {_EXPECTED_PER_S}: move nearer, or choose a quieter channel"
        return warning(name, detail, remedy)
    if rate > 1.5 * _EXPECTED_PER_S and transmitter.address:
        return warning(name, detail, "do two transmitters have the same --number?")
    return ok(name, detail)
