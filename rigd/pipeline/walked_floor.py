"""A floor with the survey walks on it. Only training knows where they went."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import shapely

from rigd.errors import EXPECTED_FAILURES
from rigd.pipeline.model_store import Manifest, TrainedWalk, read_model
from rigd.site.floor import Floor, WalkedPath, floor_of, floor_with
from rigd.site.points import Point
from rigd.site.site import Site

_UNSEEN_M = 0.01  # a path may be drawn this far off, which spares most of its points


def with_trained_walks(floor: Floor, manifest: Manifest) -> Floor:
    """Also with the marks that training has laid along them."""
    return _with(floor, [_path_of(walk) for walk in manifest.walks], manifest.marks)


def trained_floor(manifest: Manifest, site: Site | None) -> Floor:
    """As the model knows it. The site adds its floor plan, its devices and unsurveyed marks."""
    known = {mark.id for mark in manifest.marks}
    trained = Counter(take.point for take in manifest.takes if take.point in known)
    floor = Floor(manifest.site.model_copy(update={"floor_plan": None}), manifest.marks, trained)
    if site:
        current = floor_with(site, trained)
        unsurveyed = (mark for mark in current.marks if mark.id not in known)
        config = current.config.model_copy(update={"rooms": manifest.site.rooms})  # as in fixes
        floor = replace(current, config=config, marks=(*manifest.marks, *unsurveyed))
    return with_trained_walks(floor, manifest)


def surveyed_floor(site: Site, model_folder: Path) -> Floor:
    """The site as it lies on disk. A walk that the model does not know has only its stops."""
    trained: dict[str, WalkedPath] = {}
    with suppress(*EXPECTED_FAILURES):  # `status` says what ails the model
        trained = {w.fingerprint: _path_of(w) for w in read_model(model_folder).manifest.walks}
    paths = []
    for walk in site.walks():
        with suppress(*EXPECTED_FAILURES):  # and what ails a walk
            if walk.role == "reference":
                stops = [stop.point for stop in walk.stops(site.points)]
                path = trained.get(walk.fingerprint(), WalkedPath("", (), stops))
                paths.append(replace(path, name=walk.name))
    stopped_at = {stop for path in paths for stop in (*path.stops, *path.rejected_stops)}
    return _with(floor_of(site), paths, [p for p in site.points.values() if p.id in stopped_at])


def _path_of(walk: TrainedWalk) -> WalkedPath:
    places = ([(x, y) for _, x, y, _ in (rows[0], *rows)] for rows in walk.pieces if rows)
    lines = (
        shapely.LineString(each).simplify(_UNSEEN_M, preserve_topology=False) for each in places
    )
    pieces = [[(x, y) for x, y in line.coords] for line in lines]
    return WalkedPath(walk.name, pieces, walk.stops, walk.rejected_stops)


def _with(floor: Floor, walks: Sequence[WalkedPath], visited: Sequence[Point]) -> Floor:
    if not walks:
        return floor
    rejected = {stop for walk in walks for stop in walk.rejected_stops}
    # A survey that is only walked needs no other marks, so none is missing.
    listed = [mark for mark in floor.marks if floor.takes or mark.id in rejected]
    marks = {mark.id: mark for mark in (*listed, *visited)}
    stops = {stop for walk in walks for stop in walk.stops}
    on_the_way = {mark.id for mark in visited} - {*floor.takes, *stops, *rejected}
    return replace(floor, marks=tuple(marks.values()), walks=walks, on_the_way=on_the_way)
