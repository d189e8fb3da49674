"""Copy a walk's folder into a site. Everything is checked before the site changes."""

from contextlib import closing
from pathlib import Path

import structlog

from rigd.errors import InputError
from rigd.models.observation import Progress
from rigd.site.config import CONFIG_FILE
from rigd.site.site import Site
from rigd.site.take import LOG_FILE, check_unchanged
from rigd.site.take_info import INFO_FILE
from rigd.site.text import MAX_TEXT_BYTES
from rigd.site.timing import TIMES_FILE
from rigd.site.truth import read_truth
from rigd.site.walk import Walk, is_recording_file, is_walk
from rigd.site.walk_writer import WalkWriter
from rigd.system.atomic import blaming, make_folder, put_in_place, staging
from rigd.system.shelf import is_filled

log = structlog.get_logger()


def import_walk(walk: Walk, site: Site, name: str, progress: Progress) -> bool:
    """Returns False if it was there already."""
    _check(walk, site)
    path = site.walk_path(name)
    with staging(path) as draft:
        site.close_recordings()
        with blaming(path):
            _copy(walk, draft, progress)
        for warning in walk.warnings():
            log.warning(f"{walk.path}: {warning}")
        prints = {walk.fingerprint(), Walk(draft).fingerprint()}
        twin = next((other for other in site.walks() if other.fingerprint() in prints), None)
        if twin and (twin.name, twin.role) == (name, walk.role):
            return False
        if twin:
            raise InputError(f"{walk.path}: the site has it as the {twin.role} walk {twin.path}")
        if is_filled(path):
            raise InputError(f"{path} already holds another walk; give this one a name with --walk")
        put_in_place(draft, path)
    return True


def _check(walk: Walk, site: Site) -> None:
    if not is_walk(walk):
        raise InputError(
            f"{walk.path}: no walk, which has a {TIMES_FILE} and names no point; takes are imported"
            " through a manifest"
        )
    if not walk.frame_times_s:
        raise InputError(f"{walk.path}: no walk, as it holds no frames named like cam0_000.jpg")
    if unlisted := set(walk.cameras) - {camera.name for camera in site.config.cameras}:
        names = ", ".join(sorted(unlisted))
        raise InputError(f"{walk.path}: {names} not among the cameras of {CONFIG_FILE}")
    if not (walk.path / TIMES_FILE).exists():
        log.warning(f"{walk.path} has no {TIMES_FILE}, so its frames' times are only guessed")
    walk.stops(site.points)
    read_truth(walk)


def _copy(walk: Walk, draft: Path, progress: Progress) -> None:
    """Its log is written anew, without the neighbours' frames."""
    make_folder(draft, private=True)
    info = walk.info.model_copy(update={"role": walk.role, "sha256": {}})
    names = sorted(p.name for p in walk.path.iterdir() if is_recording_file(p.name))
    with closing(WalkWriter(draft, info, origin_s=0)) as writer:
        for packets in walk.stream_packets():
            writer.append(LOG_FILE, packets.to_log())
        for name in progress([n for n in names if n not in (LOG_FILE, INFO_FILE)], "importing"):
            if (path := walk.path / name).stat().st_size > MAX_TEXT_BYTES:
                raise InputError(f"{path}: over the limit of {MAX_TEXT_BYTES >> 20} MB")
            check_unchanged(path, walk.info)
            writer.put(name, path.read_bytes())
        writer.sync(writer.take_unsynced())
