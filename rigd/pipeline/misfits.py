"""In what a site is no longer the one that its model was trained with."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import structlog

from rigd.errors import EXPECTED_FAILURES, describe
from rigd.pipeline.model_store import Manifest
from rigd.pipeline.trolley import Trolley
from rigd.site.config import CONFIG_FILE, CameraConfig, SiteConfig
from rigd.site.points import Point
from rigd.site.site import Site

_MOST_NAMED = 5

Entry = TypeVar("Entry")
log = structlog.get_logger()


def misfits(manifest: Manifest, site: Site, calibrated: bool = False) -> list[str]:
    """A few words for each kind of change. Ports, rates and the floor plan may change freely.

    So may the lenses, mounts and picture sizes of a calibrated rig.
    """
    return [*_config_changes(manifest, site.config, calibrated), *_mark_changes(manifest, site)]


def warn_of_misfits(
    manifest: Manifest, site: Site | Path | None, trolley: Trolley
) -> tuple[str, ...]:
    """Log them, if the site is at hand. Gives what each fix must say, as it is the old site's."""
    if isinstance(site, Path):
        try:
            site = Site.open(site) if (site / CONFIG_FILE).exists() else None
        except EXPECTED_FAILURES as error:
            log.warning(f"can't tell whether the model still fits its site: {describe(error)}")
            site = None
    if not (site and (found := misfits(manifest, site, bool(trolley.calibration)))):
        return ()
    log.warning(
        f"{site.path} is no longer the site that the model was trained with: {'; '.join(found)}."
        " Run `rigd train`, or undo the change"
    )
    return tuple(f"site changed since training: {misfit}" for misfit in found)


def _config_changes(manifest: Manifest, now: SiteConfig, calibrated: bool) -> Iterator[str]:
    then = manifest.site
    old, new = ({camera.name: camera for camera in config.cameras} for config in (then, now))
    yield from _changes("camera", old, new, (lambda *_: None) if calibrated else _camera_change)
    yield from _changes(
        "room",
        {room.name: room.outline for room in then.rooms},
        {room.name: room.outline for room in now.rooms},
        lambda old, new: "redrawn" if old != new else None,
    )
    if manifest.radio:
        # A site that lists none has those that training heard.
        heard = manifest.radio.transmitters
        yield from _changes(
            "transmitter",
            {t.name: t.address for t in heard},
            {t.name: t.address for t in now.transmitters or heard},
            lambda old, new: "at another address" if old != new else None,
        )
        if then.radio.channel and now.radio.channel not in (None, then.radio.channel):
            yield f"trained on channel {then.radio.channel}, not {now.radio.channel}"


def _camera_change(old: CameraConfig, new: CameraConfig) -> str | None:
    if (old.yaw_deg - new.yaw_deg) % 360:
        return "at another yaw_deg"
    if (old.fov_deg, old.focus) != (new.fov_deg, new.focus):
        return "with another fov_deg or focus"
    return (
        "with another picture size" if (old.width, old.height) != (new.width, new.height) else None
    )


def _mark_changes(manifest: Manifest, site: Site) -> Iterator[str]:
    then = {mark.id: mark for mark in manifest.listed_marks or manifest.marks}
    now = {name: point for name, point in site.points.items() if point.role == "reference"}
    if manifest.listed_marks is None:  # such a model does not know the marks that had no takes
        added = _newly_surveyed(manifest, site) if now.keys() - then.keys() else set()
        now = {name: point for name, point in now.items() if name in then or name in added}

    def change(old: Point, new: Point) -> str | None:
        return None if old.place.is_at(new.place) else "moved or turned"

    return _changes("mark", then, now, change)


def _newly_surveyed(manifest: Manifest, site: Site) -> set[str]:
    with suppress(OSError):  # the service may not look at takes
        surveyed = {take.point.id for take in site.takes() if take.role == "reference"}
        return surveyed - {take.point for take in manifest.takes}
    return set()


def _changes(
    kind: str,
    then: Mapping[str, Entry],
    now: Mapping[str, Entry],
    change: Callable[[Entry, Entry], str | None],
) -> Iterator[str]:
    by_change: dict[str, list[str]] = {}
    for name in {**then, **now}:
        if name in then and name in now:
            what = change(then[name], now[name])
        else:
            what = "added" if name in now else "removed"
        if what:
            by_change.setdefault(what, []).append(name)
    for what, names in by_change.items():
        more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
        yield f"{kind}{'s' * (len(names) > 1)} {', '.join(names[:_MOST_NAMED])}{more} {what}"
