"""Which camera took a picture: the manifest says, or its file's name, if that can be believed."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from pathlib import Path

from rigd.errors import InputError
from rigd.site.take import frame_file, parse_frame_file
from rigd.site.text import check_name

_OF_A_RIG = re.compile(
    r"[a-z]*(cam|camera|video)[-_ ]?(\d{1,2}|[a-z])|.*(front|back|rear|left|right)\D*",
    re.IGNORECASE,
)
# As phones, cameras and screenshot tools name all their files, or with a date in it.
_OF_A_DEVICE = re.compile(
    r"_?(img|mg|image|photo|foto|pic|pict|picture|bild|dsc[a-z]?|dji|pxl|sam|win|screenshot)"
    r"([-_ ].*)?|.*(\d{6}|\d{4}-\d\d-\d\d).*",
    re.IGNORECASE,
)


def name_frames(
    pictures: Sequence[tuple[Path, str | None]], listed: Container[str], where: str
) -> dict[str, Path]:
    """One take's pictures, each with the manifest's camera or None, by their names in the take."""
    frames: dict[tuple[str, int], Path] = {}
    numbered_later = []
    for path, camera in dict.fromkeys(pictures):
        parsed = parse_frame_file(path.name)
        if camera and not (parsed and parsed[0] == camera):
            numbered_later.append((path, camera))
        elif not parsed:
            raise InputError(
                f"{where}: which camera took {path.name}? Name it like cam0_000.jpg, or add a"
                " column 'camera'"
            )
        elif frames.setdefault(parsed, path) != path and not path.samefile(frames[parsed]):
            raise InputError(
                f"{where}: the take already has {frames[parsed]}; if {path} is of another visit,"
                " give it a survey of its own"
            )
    stated = {camera for _, camera in pictures if camera}
    for camera in {camera for camera, _ in frames} - stated:
        if camera not in listed:
            _check_camera(camera, frames, where)
    for path, camera in numbered_later:
        number = next(n for n in range(len(frames) + 1) if (camera, n) not in frames)
        frames[camera, number] = path
    return {frame_file(*frame): path for frame, path in frames.items()}


def _check_camera(camera: str, frames: Mapping[tuple[str, int], Path], where: str) -> None:
    """A rig numbers each take's sets from 0, alike for its cameras. A phone just counts on."""
    numbers = defaultdict(set)
    for name, number in frames:
        numbers[name].add(number)
    own = numbers.pop(camera)
    counts_sets = 0 in own or any(own & others for others in numbers.values())
    if _OF_A_DEVICE.fullmatch(camera) or not (counts_sets or _OF_A_RIG.fullmatch(camera)):
        raise InputError(
            f"{where}: which camera took {frames[camera, min(own)].name}? {camera!r} looks like"
            " the way a phone or a camera names all its files, not like one of the rig's cameras;"
            " add a column 'camera', or name the files like cam0_000.jpg"
        )
    try:
        check_name(camera)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None
