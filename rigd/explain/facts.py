"""All that is said of one fix. The page shows these facts, and `--json` prints them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from rigd.explain.settings import EXPLAINING
from rigd.fix import Fix

Pixel = tuple[float, float]  # from the upright picture's top left corner
CameraState = Literal["used", "at-odds", "stale", "disputed", "no-landmarks", "unusable"]


class Facts(BaseModel):
    model_config = ConfigDict(frozen=True, serialize_by_alias=True)


class Reason(Facts):
    code: str  # for programs
    says: str
    advice: str | None = None


class Place(Facts):
    x: float
    y: float
    radius95_m: float | None
    room: str | None
    point: str  # the nearest mark


class Candidate(Place):
    """A pose that the landmarks allow. Margins are log-odds over what a fine fix needs."""

    heading_deg: float
    margin: float
    by_radio: float  # Wi-Fi's part in the margin
    matched: int
    ranged: int  # the matched landmarks of known distance


class LandmarkFacts(Facts):
    best: Candidate
    rivals: list[Candidate]
    own_margin: float | None  # in a walk: of the latest match alone, without the track's past
    carried: int  # frame sets since that match, through which optical flow took its landmarks

    @property
    def shown_rivals(self) -> list[Candidate]:
        return self.rivals[: EXPLAINING.shown_rivals]


class CameraFacts(Facts):
    name: str
    state: CameraState
    says: str
    size: tuple[int, int] | None = None
    support: float | None = None  # of its textured parts, the share that matched
    matched: list[Pixel] = []
    missing: list[Pixel] = []  # due, where nothing matched
    outliers: list[Pixel] = []  # like a landmark, but not where the pose puts it
    attached: list[list[Pixel]] = []  # outlines of what moves with the rig, even-odd


class TransmitterFacts(Facts):
    name: str
    packets: int
    rss_dbm: float | None  # the median of each packet's strongest antenna


class RadioFacts(Facts):
    says: str
    place: Place | None
    transmitters: list[TransmitterFacts]


class ServedFacts(Facts):
    fix: Fix
    says: str


class Explanation(Facts):
    version: Literal[1] = Field(default=1, alias="schema")
    take: str
    site: str
    time_s: float | None  # in a walk's own seconds
    chosen: str  # why this frame set
    fix: Fix
    reasons: list[Reason]
    served: ServedFacts | None
    landmarks: LandmarkFacts | None
    networks: Place | None  # their answer before the landmarks, where they were asked
    belief: dict[str, float]  # by mark, of that answer or else of Wi-Fi's
    radio: RadioFacts
    cameras: list[CameraFacts]
