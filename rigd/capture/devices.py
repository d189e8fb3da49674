"""Open the devices that a site names."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from rigd.drivers.camera import CameraSettings
from rigd.drivers.csi.card import Card
from rigd.drivers.csi.netlink import NetlinkSource
from rigd.drivers.csi.source import Source
from rigd.drivers.csi.streams import Pipe, open_path
from rigd.drivers.live import LiveRig
from rigd.drivers.rig import Rig
from rigd.drivers.v4l2 import Mode
from rigd.site.config import CameraConfig, SiteConfig

NETLINK, NO_RADIO, STANDARD_INPUT = "netlink", "none", "-"


def open_rig(config: SiteConfig, site: Path, csi: str | None) -> Rig:
    """The site's live rig. `csi` is the `--csi` option."""
    cameras = [camera_settings(camera, site) for camera in config.cameras]
    return LiveRig(cameras, source_opener(csi_source(config, site, csi), Card()))


def camera_settings(camera: CameraConfig, site: Path) -> CameraSettings:
    """A camera of site.toml, as the driver takes it."""
    device = (site / camera.device).absolute() if camera.device else None
    mode = Mode(camera.width, camera.height, camera.fps, focus=camera.focus)
    return CameraSettings(camera.name, device, mode)


def csi_source(config: SiteConfig, site: Path, csi: str | None) -> str:
    """Where packets come from: one of the three keywords, or an absolute path."""
    source = csi or config.radio.source
    if source in (NETLINK, NO_RADIO, STANDARD_INPUT):
        return source
    return str((Path(source) if csi else site / source).absolute())


def source_opener(source: str, card: Card) -> Callable[[], Source] | None:
    """What opens a result of `csi_source`."""
    if source == NO_RADIO:
        return None
    if source == NETLINK:
        return partial(NetlinkSource, card)
    return partial(Pipe, 0) if source == STANDARD_INPUT else partial(open_path, Path(source))
