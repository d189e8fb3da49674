"""The fixes on which the landmarks' settings are chosen. None uses a test take of the office.

They are made on `tools.sim.floors`, and on the reference takes of the office in maps made
without them. Where a rendered floor has Wi-Fi, its fix is the truth plus a metre of noise.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from rigd.drivers.csi.packets import Packets
from rigd.models.arrays import Floats, norm
from rigd.models.coarse.locator import CoarseLocator
from rigd.models.estimate import Estimate
from rigd.models.locator import Locator
from rigd.models.networks.recipe import Recipe
from rigd.models.observation import Observation
from rigd.models.tracking.tracker import Tracker
from rigd.models.vision.mapping.mapper import build_map
from rigd.pipeline.survey import Reference, load_reference
from rigd.site.site import Site, SiteTake
from rigd.site.take import Take
from tools.bench.trials import SPOILERS, Frames, Spoiler, frames_of, pictures_of
from tools.sim.floors import CASUAL, FLOORS
from tools.sim.rooms import quietly

UNKNOWN = ("look-alike floor", "unsurveyed rooms")
WALK, _STEP_S = "walk, tracked", 0.2
_RADIO_NOISE_M, _RADIO_RADIUS_M, _MARK_REACH_M = 0.95, 3.3, 1.2
_TEST_TAKE_PACKETS = 200
_PARTLY_SURVEYED_FLOORS = 6

Result = TypeVar("Result")
Group = tuple[str, Sequence[SiteTake], Spoiler | None]


@dataclass(frozen=True)
class Plan:
    """One model, and the groups of takes to locate with it."""

    site: Site
    marks: Sequence[SiteTake]
    groups: Callable[[], list[Group]]
    networks: Path  # kept between runs, as no setting of the landmarks changes them
    has_stand_in_radio: bool = False


@dataclass(frozen=True)
class Case:
    group: str
    truth: tuple[float, float, float]
    locator: Locator
    observe: Callable[[], Observation]
    answer: Callable[[Observation], Estimate]

    def locate(self) -> Estimate:
        return self.answer(self.observe())


def _floor_groups(site: Site, kind: str, marks: Sequence[SiteTake], casual: bool) -> list[Group]:
    between, later, rearranged, walk, elsewhere = (
        [take for take in site.takes("test") if take.survey == survey]
        for survey in ("between", "later", "rearranged", "walk", "elsewhere")
    )
    if kind == "part":
        beyond_m = max(take.point.y for take in marks) + 2.5
        return [(UNKNOWN[1], [t for t in later + between if t.point.y > beyond_m][:16], None)]
    title = "every third mark" if kind == "thin" else "small rooms" if casual else "grid"
    groups: list[Group] = [(f"{title}: between", between, None), (f"{title}: later", later, None)]
    groups.append((f"{title}: rearranged", rearranged[:: 1 + (kind == "thin")], None))
    groups.append((f"{title}: {WALK}", walk, None))
    if kind == "all":
        groups.append((UNKNOWN[0], elsewhere[:14], None))
    if title == "grid":
        for number, (spoiler, spoil) in enumerate(SPOILERS.items()):
            takes = (later + rearranged)[number :: 3 if "cameras" in spoiler else 12]
            groups.append((spoiler.split(",")[0], takes, spoil))
    return groups


def _office_groups(site: Site, kind: str, marks: Sequence[SiteTake]) -> list[Group]:
    left_out = [take for take in site.takes("reference") if take not in marks]
    if kind != "most":
        return [("office: every third mark", left_out, None)]
    two = [spoil for name, spoil in SPOILERS.items() if "cameras" in name]
    return [("office", left_out, None), *(("office: two cameras", left_out, s) for s in two)]


def plans(floors: Path, office: Path) -> list[Plan]:
    found = []
    for number in range(FLOORS):
        site, casual = Site.open(floors / f"floor{number:02}"), number in CASUAL
        takes = site.takes("reference")
        kinds = {"all": takes} | ({} if casual else {"thin": takes[::3]})
        if number < _PARTLY_SURVEYED_FLOORS:
            kinds["part"] = takes[: len(takes) * 2 // 5]
        for kind, marks in kinds.items():
            name, groups = f"{number:02}{kind}", partial(_floor_groups, site, kind, marks, casual)
            found.append(Plan(site, marks, groups, floors / "networks" / name, not casual))
    site = Site.open(office)
    takes = site.takes("reference")
    most = [take for number, take in enumerate(takes) if number % 4]
    for kind, marks in {"thin1": takes[1::3], "thin2": takes[2::3], "most": most}.items():
        groups = partial(_office_groups, site, kind, marks)
        found.append(Plan(site, marks, groups, floors / "networks" / f"of{kind}"))
    return found


class _WithStandInRadio(CoarseLocator):
    radio = Estimate()

    def locate_radio(self, observation: Observation) -> Estimate:
        return self.radio if self.radio.xy else super().locate_radio(observation)

    def locate_both(self, observation: Observation) -> tuple[Estimate, Estimate]:
        fused, radio = super().locate_both(observation)
        return (replace(fused, used_radio=True), self.radio) if self.radio.xy else (fused, radio)


def _stand_in_radio(take: SiteTake, marks_xy: Floats) -> Estimate:
    """Like LC-DNN's, it never lies far from the surveyed marks."""
    point = take.point
    xy = np.random.default_rng(int(point.id)).normal((point.x, point.y), _RADIO_NOISE_M)
    nearest = marks_xy[norm(marks_xy - xy).argmin()]
    x, y = xy if norm(nearest - xy) < _MARK_REACH_M else nearest
    return Estimate("coarse", (x, y), None, _RADIO_RADIUS_M, used_radio=True)


def _network_files(plan: Plan, reference: Reference) -> dict[str, bytes]:
    if not plan.networks.exists():
        from rigd.models.training import train_coarse

        files = train_coarse(reference.survey, Recipe(), quietly)
        plan.networks.mkdir(parents=True)
        for name, content in files.items():
            (plan.networks / name).write_bytes(content)
    return {file.name: file.read_bytes() for file in plan.networks.iterdir()}


def cases(plan: Plan) -> Iterator[Case]:
    """Each must be used before the next is drawn."""
    reference = load_reference(plan.site, plan.marks)
    survey, cameras = reference.survey, [camera.name for camera in reference.cameras]
    files = _network_files(plan, reference) | build_map(survey, quietly).files
    networks = _WithStandInRadio(files)
    locator = Locator(files, networks, survey.mark_names, survey.marks_xy, cameras)

    def observe(packets: Packets, frames: Frames) -> Observation:
        pictures, radio = pictures_of(frames), reference.radio
        return Observation(radio.radio(packets) if radio else None, [*map(pictures.get, cameras)])

    for group, takes, spoil in plan.groups():
        tracker = Tracker(locator)
        for number, entry in enumerate(takes):
            take, point = Take(entry.path), entry.point
            frames = spoil(frames_of(take, 0), number) if spoil else frames_of(take, 0)
            if plan.has_stand_in_radio:
                networks.radio = _stand_in_radio(entry, survey.marks_xy)
            observation = partial(observe, take.packets()[:_TEST_TAKE_PACKETS], frames)
            truth = point.x, point.y, point.heading_deg
            answer = partial(tracker.update, number * _STEP_S) if WALK in group else locator.locate
            yield Case(group, truth, locator, observation, answer)


def on_every_core(work: Callable[[Any], list[Result]], jobs: Sequence[Any]) -> list[Result]:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    with ProcessPoolExecutor() as pool:
        return [result for results in pool.map(work, jobs) for result in results]
