"""Floors that were surveyed both standing and by a walk, with Wi-Fi."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from tools.sim.floors.building import FACES_OF_A_BOX, Building, Furnishing
from tools.sim.floors.materials import Random
from tools.sim.floors.places import anywhere, grid
from tools.sim.floors.plans import Plan, four_rooms
from tools.sim.floors.recorder import MARK_SCATTER, Recorder, Sensor
from tools.sim.floors.routes import UNSURVEYED, end_to_end, round_the_ring
from tools.sim.floors.scene import Scene
from tools.sim.pusher import Pusher
from tools.sim.pushing import Pace, Push, push
from tools.sim.radio import Radio
from tools.sim.rooms import FakeRig

SURVEY_PACE, BRISK_PACE = Pace(0.9, 65, 0.6), Pace(1.3, 120, 1.0)
EXPOSURE_S, _DIM_EXPOSURE_S = 0.006, 0.009
_DELAY_SCATTER_S = 0.002
_MARK_STEP_M, _STOPS = 1.5, 4
_LATER_TAKES, _UNSURVEYED_TAKES = 25, 8
CHANGED_SHARE, _MOVED_SCATTERERS = 0.4, 0.2  # of the loose things and the echoes, after the survey
_SCATTERERS, _GAIN_DRIFT_DB = 40, 1.0
_PUSHED_VIEW_M = 1.0  # the rear view's width where the pusher stands
_PASSING_M_S, _PASSING_GAP_M = 1.1, 0.7


@dataclass(frozen=True)
class WalkedFloor:
    seed: int
    ring: bool
    fov_deg: float
    focal_error: float
    barrel: float
    readout_s: float
    height_m: float
    size: tuple[int, int] = (640, 480)


WALKED = {
    "A": WalkedFloor(104, True, 76, -0.03, 0.12, 0.028, 1.3),
    "B": WalkedFloor(102, False, 64, 0.03, 0.04, 0.016, 1.15),
    "C": WalkedFloor(101, True, 86, 0.02, 0.08, 0.033, 1.45),
}


def write_walked_floor(site: Path, floor: WalkedFloor) -> None:
    random = np.random.default_rng(floor.seed)
    plan = four_rooms(random, floor.ring)
    routes = round_the_ring(plan) if floor.ring else end_to_end(plan)
    furnishing = Furnishing(Building(plan, random), floor.seed, floor.seed, fullness=0.9)
    radio, later_radio = radios(plan, random)
    rig, sensor = trolley(floor, random)
    recorder = Recorder(site, rig, sensor)
    survey = push(routes.survey, routes.stops, SURVEY_PACE, rig.height_m, random)
    errand = push(routes.errand, [], BRISK_PACE, rig.height_m, random)
    extension = push(routes.extension, [], SURVEY_PACE, rig.height_m, random)

    areas = [plan.free_floor(name) for name in routes.surveyed]
    recorder.takes("reference", _marks(areas, survey, random), furnishing.scene(0), radio)
    later, unsurveyed = furnishing.scene(CHANGED_SHARE), [plan.free_floor(UNSURVEYED)]
    recorder.takes("later", anywhere(areas, _LATER_TAKES, random), later, later_radio)
    recorder.takes(
        "unsurveyed", anywhere(unsurveyed, _UNSURVEYED_TAKES, random), later, later_radio
    )
    recorder.describe(rooms=room_tables(plan), transmitters=transmitter_tables(radio))
    (site / "rig-truth.json").write_text(json.dumps(_rig_truth(rig, sensor), indent=1))

    behind_m = _PUSHED_VIEW_M / 2 / np.tan(np.radians(floor.fov_deg) / 2)
    recorder.rig = rig.but(pusher=Pusher(floor.seed, behind_m), exposure_s=EXPOSURE_S)
    stops = [n % _STOPS + 1 for n in range(len(routes.stops))]
    world_at = with_passers_by(plan, furnishing, 0, survey, random)
    recorder.walk("walks/survey", "reference", survey, 8, world_at, radio, stops)
    recorder.rig = rig.but(pusher=Pusher(floor.seed + 1, behind_m), exposure_s=_DIM_EXPOSURE_S)
    world_at = with_passers_by(plan, furnishing, CHANGED_SHARE, errand, random)
    recorder.walk("walks/errand", "test", errand, 4, world_at, later_radio)
    # Outside walks/, so that its room stays unsurveyed until someone moves it there.
    recorder.walk("extension", "reference", extension, 8, lambda _: later, later_radio)


def trolley(floor: WalkedFloor, random: Random) -> tuple[FakeRig, Sensor]:
    rig = FakeRig(
        fov_deg=floor.fov_deg,
        size=floor.size,
        radius_m=random.uniform(0.06, 0.12),
        focal_error=floor.focal_error,
        barrel=floor.barrel,
        height_scatter_m=0.004,
        random=random,
        height_m=floor.height_m,
        readout_s=floor.readout_s,
    )
    delays_s = random.normal(0, _DELAY_SCATTER_S, len(rig.cameras))
    return rig, Sensor(0.3, vignetting=0.25, auto_exposure=0.6, delays_s=delays_s - delays_s.mean())


def _marks(areas: list[Any], survey: Push, random: Random) -> Any:
    """First the survey walk's stops, on which it stood no more exactly than on any mark."""
    stood = survey.trajectory(np.array(survey.stops_s[:_STOPS]))[:, :2]
    stops, others = random.normal(stood, MARK_SCATTER[:2]).round(2), grid(areas, _MARK_STEP_M)
    apart = np.linalg.norm(others[:, None, :2] - stops, axis=2).min(1) > _MARK_STEP_M / 2
    return np.vstack([np.pad(stops, ((0, 0), (0, 1))), others[apart]])


def with_passers_by(
    plan: Plan, furnishing: Furnishing, changed_share: float, walk: Push, random: Random
) -> Callable[[float], Scene]:
    """One person walks to and fro along each corridor, and steps round the rig."""
    lanes = np.array([plan.free_floor(name) for name in plan.rooms if "corridor" in name])
    scene = furnishing.scene(changed_share, np.zeros((len(lanes), 2)))
    length_m, starts = np.ptp(lanes[..., 0], axis=1), random.uniform(0, 2, len(lanes))

    def scene_at(time_s: float) -> Scene:
        shares = np.abs((starts + _PASSING_M_S * time_s / length_m) % 2 - 1)
        rig = walk.trajectory(np.array([time_s]))[:, :2]
        away = lanes[:, 0] + np.outer(shares * length_m, (1, 0)) - rig
        away *= np.maximum(1, _PASSING_GAP_M / np.linalg.norm(away, axis=1, keepdims=True))
        return scene.shifted(np.pad(rig + away, ((0, 0), (0, 1))).repeat(FACES_OF_A_BOX, 0))

    return scene_at


def radios(plan: Plan, random: Random) -> tuple[Radio, Radio]:
    """At the survey, and later. Echoes come from things along the walls."""
    walls = [wall for room in plan.rooms.values() for wall in plan.walls(room)]
    lengths_m = np.array([wall.length_m for wall in walls])
    scatterers, moved = np.reshape(
        [
            walls[n].at(random.uniform(0, lengths_m[n]), 0.05, 0)[:2]
            for n in random.choice(len(walls), 2 * _SCATTERERS, p=lengths_m / lengths_m.sum())
        ],
        (2, _SCATTERERS, 2),
    )
    surfaces = [[w.at(at, 0, 0)[:2] for at in span] for w in walls for span in w.solid_spans()]
    shares = np.array([(0.04, 0.05), (0.96, 0.42), (0.04, 0.56), (0.7, 0.95)])
    gains_db = random.normal(0, 2, len(shares))
    radio = Radio((shares * plan.size).round(1), gains_db, scatterers, np.array(surfaces))
    moved = np.where(random.random((_SCATTERERS, 1)) < _MOVED_SCATTERERS, moved, scatterers)
    return radio, replace(radio, gains_db=random.normal(gains_db, _GAIN_DRIFT_DB), scatterers=moved)


def room_tables(plan: Plan) -> list[dict[str, Any]]:
    return [
        {"name": name, "outline": [(left, low), (right, low), (right, high), (left, high)]}
        for name, room in plan.rooms.items()
        for (left, low), (right, high) in [room.round(2).tolist()]
    ]


def transmitter_tables(radio: Radio) -> list[dict[str, Any]]:
    return [
        {"name": f"tx{n}", "address": f"02:00:00:00:00:{n:02}", "position": position}
        for n, position in enumerate(radio.transmitters.tolist(), 1)
    ]


def _rig_truth(rig: FakeRig, sensor: Sensor) -> dict[str, Any]:
    cameras = {
        camera.name: {
            "focal_px": true.focal_px,
            "centre_px": (np.divide(true.size, 2) - true.shift_px[::-1] - 0.5).tolist(),
            "barrel": true.barrel,
            "turns_about_ahead_left_up_deg": angles.tolist(),
            "position_m": true.position.tolist(),
            "stamps_late_s": late_s,
        }
        for camera, true, late_s in zip(rig.cameras, rig.true_cameras, sensor.delays_s, strict=True)
        for angles in [Rotation.from_matrix(true.mount).as_euler("xyz", degrees=True)]
    }
    return {"height_m": rig.height_m, "readout_s": rig.readout_s, "cameras": cameras}
