"""Do a site's points make sense together? A faulty table still opens, but trains no model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rigd.errors import InputError
from rigd.site.config import SiteConfig
from rigd.site.points import Point


@dataclass(frozen=True)
class LayoutSettings:
    same_place_m: float = 0.01  # nobody stands a trolley more finely
    same_heading_deg: float = 5.0  # nor turns it
    wide_spacing_m: float = 15.0  # marks 15 cm apart, typed in centimetres; or a sparse hall
    absurd_spacing_m: float = 50.0  # beyond what cameras and Wi-Fi bridge indoors
    widest_room_m: float = 300.0  # a room of 3 m, typed in centimetres
    stray_spacings: float = 30.0  # a point so many spacings from any mark is a slip


LAYOUT = LayoutSettings()
_UNITS_PER_M = (100, 1000)
_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Flaw:
    text: str
    is_sure: bool
    points: frozenset[str] = frozenset()  # it matters only once all of these are surveyed


def layout_flaws(points: Sequence[Point], config: SiteConfig) -> Iterator[Flaw]:
    """Coordinates in another unit, and marks at one place. Test points may lie anywhere near."""
    marks = [point for point in points if point.role == "reference"]
    if len(marks) < 2:
        return
    marks_xy = _xy(marks)
    yield from _twins(marks, marks_xy)
    gaps_m = _distance_to_others_m(places_xy := np.unique(marks_xy, axis=0), places_xy)
    if not np.isfinite(spacing_m := float(np.quantile(gaps_m, 0.5, method="lower"))):
        return
    if flaw := _wrong_unit(marks_xy, spacing_m, config):
        yield flaw
        return
    far_m = max(LAYOUT.absurd_spacing_m, LAYOUT.stray_spacings * spacing_m)
    for point, gap_m in zip(points, _distance_to_others_m(_xy(points), marks_xy), strict=True):
        if gap_m > far_m and not config.room_at(point.x, point.y):
            yield Flaw(
                f"point {point.id!r} lies {gap_m:.0f} m from any other mark: is its row in"
                " centimetres or millimetres, or a total?",
                is_sure=False,
            )


def check_layout(
    points: Sequence[Point], config: SiteConfig, surveyed: set[str], source: object
) -> list[str]:
    """Refuse a sure flaw of the `surveyed` points, and give the others as warnings."""
    flaws = list(layout_flaws(points, config))
    for flaw in flaws:
        if flaw.is_sure and flaw.points <= surveyed:
            raise InputError(f"{source}: {flaw.text}")
    return [f"{source}: {flaw.text}" for flaw in flaws]


def _xy(points: Sequence[Point]) -> NDArray[np.float64]:
    return np.array([(point.x, point.y) for point in points])


def _distances_m(one: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.hypot(*(one.T[:, :, None] - other.T[:, None])))


def _distance_to_others_m(
    xy: NDArray[np.float64], marks_xy: NDArray[np.float64]
) -> NDArray[np.float64]:
    """To the nearest mark that is not at the very same place."""
    blocks = (
        _distances_m(xy[n : n + _ROWS_AT_ONCE], marks_xy) for n in range(0, len(xy), _ROWS_AT_ONCE)
    )
    return np.concatenate([block.min(1, where=block > 0, initial=np.inf) for block in blocks])


def _twins(marks: Sequence[Point], marks_xy: NDArray[np.float64]) -> Iterator[Flaw]:
    """One place at several headings is a way to survey."""
    headings = np.array([mark.heading_deg for mark in marks])
    alike = abs((headings[:, None] - headings + 180) % 360 - 180) < LAYOUT.same_heading_deg
    twins = np.tril(alike & (_distances_m(marks_xy, marks_xy) < LAYOUT.same_place_m), -1)
    for row in np.flatnonzero(twins.any(1)).tolist():
        first, second = marks[int(twins[row].argmax())], marks[row]
        yield Flaw(
            f"marks {first.id!r} and {second.id!r} are at the same place, ({first.x:g},"
            f" {first.y:g}) m; correct one, or for a second visit use one id in two surveys",
            is_sure=True,
            points=frozenset((first.id, second.id)),
        )


def _wrong_unit(marks_xy: NDArray[np.float64], spacing_m: float, config: SiteConfig) -> Flaw | None:
    def in_rooms(units_per_m: int) -> bool:
        inside = sum(config.room_at(x, y) is not None for x, y in marks_xy / units_per_m)
        return 2 * inside > len(marks_xy)

    if spacing_m < LAYOUT.wide_spacing_m:
        return None
    widest_m = max((np.ptp(room.outline, axis=0).max() for room in config.rooms), default=0)
    fits_as_typed = in_rooms(1)
    if fits_as_typed and (widest_m < LAYOUT.widest_room_m or spacing_m < LAYOUT.absurd_spacing_m):
        return None
    is_sure = spacing_m >= LAYOUT.absurd_spacing_m or any(map(in_rooms, _UNITS_PER_M))
    return Flaw(
        f"neighbouring marks are {spacing_m:g} m apart, so x and y seem to be in centimetres or"
        " millimetres; give them in metres (if they are, outline their room in site.toml)",
        is_sure,
    )
