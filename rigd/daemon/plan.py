"""What `serve` was asked to do, and the model and site that it has read for that."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from rigd.capture.sampler import Pace
from rigd.daemon.messages import CaptureJob, InferenceJob
from rigd.daemon.model_handover import offer_model
from rigd.pipeline.misfits import warn_of_misfits
from rigd.pipeline.model_store import cameras_in_use, read_model
from rigd.pipeline.trolley import Trolley
from rigd.pipeline.walked_floor import trained_floor
from rigd.site.config import CONFIG_FILE
from rigd.site.floor import Floor
from rigd.site.site import Site


@dataclass(frozen=True)
class Request:
    site: Path | None  # None: only a model was named
    model: Path
    method: str = "auto"
    csi: str | None = None
    replay: Path | None = None
    speed: float = 1.0
    loop: bool = False
    record: Path | None = None
    record_mb: int | None = None
    trolley: Callable[[], Trolley] = Trolley  # reads the rig file, if there is one

    @property
    def lossless(self) -> bool:
        return self.replay is not None and not self.speed


@dataclass(frozen=True)
class Plan:
    floor: Floor
    capture: CaptureJob
    inference: InferenceJob
    model_file: BinaryIO  # keeps the inference job's descriptor open
    model_id: str
    misfits: tuple[str, ...]  # warnings for every fix


def read_plan(request: Request) -> Plan:
    """Devices and the floor plan come from the site, if it is at hand; all else from the model."""
    model = read_model(request.model)
    manifest, radio = model.manifest, model.manifest.radio
    trolley, site = request.trolley(), None
    if request.site and (request.site / CONFIG_FILE).exists():
        site = Site.open(request.site)
    floor = trained_floor(manifest, site)
    if trolley.calibration:
        trolley.calibration.check_against(manifest)
        floor = replace(floor, config=trolley.calibration.applied_to(floor.config))
    devices = cameras_in_use(floor.config, manifest)
    model_file = offer_model(model)
    return Plan(
        _turned(floor, trolley.base.yaw_deg),
        CaptureJob(
            site=request.site or Path(),
            config=devices,
            csi=request.csi if radio else "none",
            replay=request.replay,
            speed=request.speed,
            loop=request.loop,
            pace=Pace.of(radio),
        ),
        InferenceJob(
            model_descriptor=model_file.fileno(),
            method=request.method,
            lossless=request.lossless,
            trolley=trolley,
        ),
        model_file,
        manifest.id,
        warn_of_misfits(manifest, site, trolley),
    )


def _turned(floor: Floor, yaw_deg: float) -> Floor:
    """The map draws the cameras' views from the fixes' heading, which is the base's."""
    cameras = [c.model_copy(update={"yaw_deg": c.yaw_deg - yaw_deg}) for c in floor.config.cameras]
    return replace(floor, config=floor.config.model_copy(update={"cameras": tuple(cameras)}))
