"""An import manifest: which files make which takes."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated

import structlog
from pydantic import BeforeValidator

from rigd.errors import InputError
from rigd.site.config import Label, Strict
from rigd.site.importing.cameras import name_frames
from rigd.site.points import Coordinate, Place, Point, Role
from rigd.site.site import natural_order, take_role
from rigd.site.summary_rows import summaries
from rigd.site.table import Number, Table, read_table
from rigd.site.take import IMAGE_SUFFIXES, LOG_FILE, Take, parse_frame_file
from rigd.site.text import Name, folded

MANIFEST_COLUMNS = ("file", "point", "x", "y")
log = structlog.get_logger()


def _iso_date(cell: str) -> datetime:
    try:
        return datetime.fromisoformat(cell).astimezone()
    except (ValueError, OverflowError):
        raise ValueError(f"{cell!r} may be ambiguous; write it like 2025-04-30 14:05") from None


class ManifestRow(Strict):
    file: str
    point: Name
    x: Coordinate
    y: Coordinate
    survey: Name | None = None
    role: Role | None = None
    heading_deg: Number | None = None
    camera: Name | None = None
    transmitter: Label | None = None
    recorded_at: Annotated[datetime, BeforeValidator(_iso_date)] | None = None


@dataclass
class PlannedTake:
    survey: str
    point: str
    role: Role
    where: str  # its first row, for messages
    logs: dict[str | None, Path] = field(default_factory=dict)  # by transmitter, if one is named
    pictures: list[tuple[Path, str | None]] = field(default_factory=list)  # with their cameras
    frames: dict[str, Path] = field(default_factory=dict)  # the same, by name in the take
    folder: Path | None = None  # if it is a take already
    recorded_at: datetime | None = None

    @property
    def name(self) -> str:
        return f"{self.survey}/{self.point}"

    @property
    def sources(self) -> list[Path]:
        return [*self.logs.values(), *self.frames.values()]


def read_manifest(
    path: Path, known: dict[str, Point], cameras: Container[str] = ()
) -> tuple[list[PlannedTake], dict[str, Point]]:
    """The takes that the manifest describes, and the `known` points with its own added."""
    table = _without_summaries(read_table(path, MANIFEST_COLUMNS))
    takes: dict[tuple[str, str], PlannedTake] = {}
    points = dict(known)
    roles: dict[Path, Role] = {}
    for line, row in _spelled_alike(table.parse(ManifestRow)):
        where = table.where(line)
        if not (source := _source(path.parent, row.file)):
            raise InputError(f"{where}: {path.parent / row.file}: no such file")
        stated = row.role or (known[row.point].role if row.point in known else "reference")
        role = take_role(stated, source if source.is_dir() else source.parent)
        if roles.setdefault(source.resolve(), role) != role:
            raise InputError(f"{where}: {row.file} is listed both as reference and as test")
        survey = row.survey or role
        take = takes.setdefault((survey, row.point), PlannedTake(survey, row.point, role, where))
        if take.role != role:
            raise InputError(
                f"{where}: point {row.point!r} has both a reference and a test row in survey"
                f" {survey!r}; give one of them a survey of its own"
            )
        _add_files(take, source, row, where)
        take.recorded_at = take.recorded_at or row.recorded_at
        points[row.point] = _merged_point(points.get(row.point), row, role, where)
    if not takes:
        raise InputError(f"{path}: no rows below the header")
    for take in takes.values():
        take.frames = name_frames(take.pictures, cameras, take.where)
    return list(takes.values()), points


def _without_summaries(table: Table) -> Table:
    """A row that names a file that is there is never a total or a note."""
    rows = {
        line: (row.get("file") or row.get("point", ""), row.get("x", ""), row.get("y", ""))
        for line, row in table.rows.items()
    }
    left_out = set()
    for summary in summaries(rows):
        file = table.rows[summary.line].get("file", "")
        if summary.is_sure and not (
            file and (Path(file).suffix or _source(table.path.parent, file))
        ):
            left_out.add(summary.line)
            log.warning(f"{table.where(summary.line)}: left out, as it is {summary.kind}")
    return table.without(left_out)


def _spelled_alike(rows: Mapping[int, ManifestRow]) -> Iterator[tuple[int, ManifestRow]]:
    """With each name as it first stands, or `May` below `may` would split a take in two."""
    first: dict[object, str] = {}
    for line, row in rows.items():
        names = {"survey": row.survey, "camera": row.camera}
        spelled = {
            k: first.setdefault((k, folded(name)), name) for k, name in names.items() if name
        }
        # a and A may well be two points.
        spelled["point"] = first.setdefault((folded(row.point), row.x, row.y), row.point)
        yield line, row.model_copy(update=spelled)


def _source(folder: Path, typed: str) -> Path | None:
    # A manifest typed on Windows has backslashes.
    sources = (folder / typed, folder / typed.replace("\\", "/"))
    return next((source for source in sources if typed.isprintable() and source.exists()), None)


def _add_files(take: PlannedTake, source: Path, row: ManifestRow, where: str) -> None:
    if source.is_dir():
        take.folder, csi = source, Take(source).log
        pictures = _pictures_in(source, row.camera)
        if not (csi or pictures):
            raise InputError(
                f"{where}: {source} holds no {LOG_FILE} and no frame (cam0_000.jpg); for pictures"
                " with other names, add a column 'camera'"
            )
        take.pictures += pictures
        if csi:
            _add_log(take, csi, row.transmitter, where)
    elif source.suffix.lower() in IMAGE_SUFFIXES:
        take.pictures.append((source, row.camera))
    else:
        _add_log(take, source, row.transmitter, where)


def _pictures_in(folder: Path, camera: str | None) -> list[tuple[Path, str | None]]:
    """A take of several cameras names them itself; otherwise `camera` took all that are there."""
    names = (path for path in sorted(folder.iterdir(), key=natural_order) if path.name[0] != ".")
    pictures = [path for path in names if path.suffix.lower() in IMAGE_SUFFIXES]
    take = Take(folder)
    if camera and all(len(cameras) == 1 for cameras in take.frame_sets.values()):
        return [(path, camera) for path in pictures]
    frames = [path for path in pictures if parse_frame_file(path.name)]
    if others := sorted(set(pictures) - set(frames)):
        log.warning(
            f"{others[0]}: left out, with {len(others) - 1} more, as no camera is named; add a"
            " column 'camera', or name the files like cam0_000.jpg"
        )
    return [(path, None) for path in frames]


def _add_log(take: PlannedTake, csi: Path, transmitter: str | None, where: str) -> None:
    if not take.logs.setdefault(transmitter, csi).samefile(csi):
        advice = f"if {csi.name} is of another visit, give it a survey of its own"
        if transmitter is None:
            advice = f"if each transmitter has its own log, add a column 'transmitter'; {advice}"
        raise InputError(
            f"{where}: point {take.point!r} in survey {take.survey!r} already has"
            f" {take.logs[transmitter]}; {advice}"
        )
    if None in take.logs and len(take.logs) > 1:
        raise InputError(
            f"{where}: other logs of point {take.point!r} name their transmitter, but"
            f" {take.logs[None].name} does not; fill in its 'transmitter'"
        )


def _merged_point(known: Point | None, row: ManifestRow, role: Role, where: str) -> Point:
    if known is None:
        return Point(id=row.point, x=row.x, y=row.y, role=role, heading_deg=row.heading_deg or 0)
    place = Place(row.x, row.y, known.heading_deg if row.heading_deg is None else row.heading_deg)
    if not place.is_on(known.place):
        raise InputError(
            f"{where}: point {row.point!r} is at ({row.x:g}, {row.y:g}) here, but at"
            f" ({known.x:g}, {known.y:g}) before"
        )
    if not place.is_at(known.place):
        raise InputError(
            f"{where}: point {row.point!r} has heading {place.heading_deg:g} here, but"
            f" {known.heading_deg:g} before; give each heading an id of its own"
        )
    return known.model_copy(update={"role": role}) if role == "reference" else known
