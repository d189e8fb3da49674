"""What the supervisor tells its children when it starts them, and what they report."""

from pathlib import Path
from typing import Literal

from rigd.bus.codec import Header
from rigd.capture.sampler import Pace
from rigd.fix import Belief, Fix, SensorHealth
from rigd.pipeline.trolley import Trolley
from rigd.site.config import SiteConfig

JOB_VARIABLE = "RIGD_JOB"
REPORT_TOPIC = b"report"
HEARTBEAT_S = 0.2


class Position(Header):
    """How far a replay has got."""

    time_s: float  # on the rig's clock
    wall_s: float  # the same moment, in seconds since 1970


class CaptureJob(Header):
    site: Path
    config: SiteConfig
    csi: str | None
    replay: Path | None
    speed: float
    loop: bool
    after: Position | None = None  # where a restarted replay goes on
    pace: Pace


class InferenceJob(Header):
    model_descriptor: int  # of a zip file in memory
    method: str
    lossless: bool
    trolley: Trolley


class Job(Header):
    samples: str  # endpoints
    reports: str
    recorded: str | None  # None without a recorder
    pulse: int  # a descriptor
    work: CaptureJob | InferenceJob


class Result(Header):
    """What became of one sample."""

    fix: Fix
    belief: Belief | None
    sensors: tuple[SensorHealth, ...]
    overruns: int  # since the result before
    dropped_samples: int  # likewise
    position: Position
    captured_s: float


class Report(Header):
    pid: int
    event: Literal["result", "ended", "failed"]
    result: Result | None = None
    cause: str = ""
