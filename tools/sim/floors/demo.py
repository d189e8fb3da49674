"""The floor of `rigd demo`. It ships with the package, so it is small and sparsely recorded."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from tools.sim.floors import walked
from tools.sim.floors.building import Building, Furnishing
from tools.sim.floors.places import anywhere
from tools.sim.floors.plans import Opening, Plan
from tools.sim.floors.recorder import Recorder
from tools.sim.pusher import Pusher
from tools.sim.pushing import push

_FLOOR = walked.WalkedFloor(7, False, 78, 0.02, 0.06, 0.02, 1.3, size=(432, 324))
_PLAN = Plan(
    {
        "lab": np.array([(0, 0), (5.2, 4.4)]),
        "office": np.array([(5.2, 0), (9.2, 4.4)]),
        "corridor": np.array([(0, 4.4), (9.2, 6.8)]),
    },
    [Opening(2.2, 4.4, "open"), Opening(7.2, 4.4, "open"), Opening(5.2, 2.2, "open")],
)
# Both go round through all three doors, in opposite directions and on lines of their own.
_SURVEY = [(2, 1.6), (4.2, 2.2), (6, 2.2), (7.4, 1.8), (7.2, 3.6), (7.2, 5.6), (6.2, 5.6)]
_SURVEY += [(3.2, 5.6), (2.2, 5.6), (2.2, 3.6), (2.1, 2.2)]
_STOPS = [0, 3, 6, 7]
_ERRAND = [(2.6, 2.6), (2.2, 3.6), (2.2, 5.3), (4.7, 5.9), (7.2, 5.3), (7.2, 3.4), (6.4, 2.2)]
_ERRAND += [(4.2, 2.2), (3, 2.3)]
_LATER_TAKES, _PACKETS_A_SECOND, _JPEG_QUALITY, _PUSHER_BEHIND_M = 6, 12, 60, 0.65
_SURVEY_EVERY, _ERRAND_EVERY = 9, 6  # of 30 frame sets a second


def write_demo_floor(site: Path) -> None:
    random = np.random.default_rng(_FLOOR.seed)
    furnishing = Furnishing(Building(_PLAN, random), _FLOOR.seed, _FLOOR.seed, fullness=1)
    radio, later_radio = (
        replace(each, packets_a_second=_PACKETS_A_SECOND) for each in walked.radios(_PLAN, random)
    )
    rig, sensor = walked.trolley(_FLOOR, random)
    recorder = Recorder(site, rig, replace(sensor, softness_px=0.5, jpeg_quality=_JPEG_QUALITY))
    survey = push(_SURVEY, _STOPS, walked.SURVEY_PACE, rig.height_m, random)
    errand = push(_ERRAND, [], walked.SURVEY_PACE, rig.height_m, random)

    stops = recorder.marks(survey.trajectory(np.array(survey.stops_s))[:, :2].round(2))
    areas = [_PLAN.free_floor(name) for name in _PLAN.rooms]
    later = furnishing.scene(walked.CHANGED_SHARE)
    recorder.takes("later", anywhere(areas, _LATER_TAKES, random), later, later_radio)
    recorder.describe(
        "simulated floor",
        rooms=walked.room_tables(_PLAN),
        transmitters=walked.transmitter_tables(radio),
    )

    recorder.rig = rig.but(pusher=Pusher(1, _PUSHER_BEHIND_M), exposure_s=walked.EXPOSURE_S)
    surveyed = furnishing.scene(0)
    recorder.walk(
        "walks/survey", "reference", survey, _SURVEY_EVERY, lambda _: surveyed, radio, stops
    )
    world_at = walked.with_passers_by(_PLAN, furnishing, walked.CHANGED_SHARE, errand, random)
    recorder.walk("walks/errand", "test", errand, _ERRAND_EVERY, world_at, later_radio)
    (site / "survey-truth.csv").unlink()
