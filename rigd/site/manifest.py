"""An import manifest: which files make which takes."""

from dataclasses import dataclass, field
from pathlib import Path

from rigd.errors import InputError
from rigd.site.config import Label, Strict
from rigd.site.points import Coordinate, Point, Role
from rigd.site.site import take_role
from rigd.site.table import Number, read_table
from rigd.site.take import LOG_FILE, Take, frame_file, parse_frame_file
from rigd.site.text import Name, check_name

MANIFEST_COLUMNS = ("file", "point", "x", "y")
# Two rows mean the same place if they agree this well.
_SAME_PLACE_M, _SAME_HEADING_DEG = 0.002, 0.1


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


@dataclass
class PlannedTake:
    survey: str
    point: str
    role: Role
    where: str  # its first row, for messages
    sources: dict[str, Path] = field(default_factory=dict)  # by name in the take
    named_logs: dict[str, Path] = field(default_factory=dict)  # by transmitter, as typed
    folder: Path | None = None  # if it is a take already


def read_manifest(
    path: Path, known: dict[str, Point]
) -> tuple[list[PlannedTake], dict[str, Point]]:
    """The takes that the manifest describes, and the `known` points with its own added."""
    table = read_table(path, MANIFEST_COLUMNS)
    takes: dict[tuple[str, str], PlannedTake] = {}
    points = dict(known)
    roles: dict[Path, Role] = {}
    for line, row in table.parse(ManifestRow).items():
        where = table.where(line)
        source = _source(path.parent, row.file, where)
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
        points[row.point] = _merged_point(points.get(row.point), row, role, where)
    if not takes:
        raise InputError(f"{path}: no rows below the header")
    return list(takes.values()), points


def _source(folder: Path, typed: str, where: str) -> Path:
    # A manifest typed on Windows has backslashes.
    for source in (folder / typed, folder / typed.replace("\\", "/")):
        if typed.isprintable() and source.exists():
            return source
    raise InputError(f"{where}: {folder / typed}: no such file")


def _add_files(take: PlannedTake, source: Path, row: ManifestRow, where: str) -> None:
    if source.is_dir():
        folder, take.folder = Take(source), source
        files = {LOG_FILE: folder.log} if folder.log else {}
        for number, frames in folder.frame_sets.items():
            files |= {frame_file(cam, number): source / name for cam, name in frames.items()}
        if not files:
            raise InputError(f"{where}: {source} holds no {LOG_FILE} and no frame (cam0_000.jpg)")
    elif source.suffix.lower() in (".jpg", ".jpeg"):
        files = {_frame_name(take, source, row.camera, where): source}
    else:
        files = {LOG_FILE: source}
    if row.transmitter and LOG_FILE in files:
        _add(take, take.named_logs, row.transmitter, files.pop(LOG_FILE), where)
    for name, path in files.items():
        _add(take, take.sources, name, path, where)
    if take.named_logs and LOG_FILE in take.sources:
        raise InputError(
            f"{where}: other logs of point {take.point!r} name their transmitter, but"
            f" {take.sources[LOG_FILE].name} does not; fill in its 'transmitter'"
        )


def _add(take: PlannedTake, files: dict[str, Path], key: str, path: Path, where: str) -> None:
    if not files.setdefault(key, path).samefile(path):
        advice = f"if {path.name} is another visit, give it a survey of its own"
        if key == LOG_FILE:
            advice = f"if each transmitter has its own log, add a column 'transmitter'; {advice}"
        raise InputError(
            f"{where}: point {take.point!r} in survey {take.survey!r} already has {files[key]};"
            f" {advice}"
        )


def _frame_name(take: PlannedTake, source: Path, camera: str | None, where: str) -> str:
    parsed = parse_frame_file(source.name)
    if camera and (not parsed or parsed[0] != camera):
        taken = (parse_frame_file(name) for name in take.sources)
        return frame_file(camera, sum(1 for frame in taken if frame and frame[0] == camera))
    if not parsed:
        raise InputError(
            f"{where}: which camera took {source.name}? Name it like cam0_000.jpg, or add a"
            " column 'camera'"
        )
    try:
        return frame_file(check_name(parsed[0]), parsed[1])
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def _merged_point(known: Point | None, row: ManifestRow, role: Role, where: str) -> Point:
    if known is None:
        return Point(id=row.point, x=row.x, y=row.y, role=role, heading_deg=row.heading_deg or 0)
    if max(abs(known.x - row.x), abs(known.y - row.y)) > _SAME_PLACE_M:
        raise InputError(
            f"{where}: point {row.point!r} is at ({row.x:g}, {row.y:g}) here, but at"
            f" ({known.x:g}, {known.y:g}) before"
        )
    heading_deg = known.heading_deg if row.heading_deg is None else row.heading_deg
    if abs((heading_deg - known.heading_deg + 180) % 360 - 180) > _SAME_HEADING_DEG:
        raise InputError(
            f"{where}: point {row.point!r} has heading {heading_deg:g} here, but"
            f" {known.heading_deg:g} before; give each heading an id of its own"
        )
    return known.model_copy(update={"role": role}) if role == "reference" else known
