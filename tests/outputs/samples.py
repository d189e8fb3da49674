"""Floors, updates and evaluations to show."""

import os
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from rigd.evaluation.outcomes import Outcome, Truth
from rigd.evaluation.results import Evaluation
from rigd.fix import Belief, Fix, Health, SensorHealth, Update
from rigd.site.config import FloorPlan, Room, SiteConfig, Transmitter
from rigd.site.floor import Floor, WalkedPath, floor_of
from rigd.site.points import Point
from rigd.site.site import Site
from tests.helpers import DEMO_SITE

OFFICE = floor_of(Site.open(DEMO_SITE))
TOKEN = "correct horse; battery staple"
MARKUP = '<img src=x onerror="document.title=1"> & $\\frac$ #+'
AWKWARD = Floor(
    SiteConfig(
        name=MARKUP,
        rooms=(Room(name="<b>$a^$</b>", outline=((0, 0), (9, 0), (9, 5), (0, 5))),),
        transmitters=(Transmitter(name="_<i>", position=(1, 1)),),
    ),
    (Point(id="=1+1", x=2, y=2), Point(id="__proto__", x=4, y=2), Point(id="实验室", x=6, y=2)),
    {"=1+1": 1, "__proto__": 2},
)
# Along the laboratory's middle and into the corridor. The meeting room is not visited.
WALKED = replace(
    OFFICE,
    marks=OFFICE.marks[:3],
    takes={},
    walks=[WalkedPath("survey", [[(1, 2.2), (15, 2.2)], [(8, 3), (8, 6.4)]], ["1", "3"])],
)


def program(name):
    """The program's path. Without it a test is skipped, except under CI."""
    path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def with_plan(floor, path, size=(160, 100), colour="white"):
    """The floor with a plan at `path`; with no size, whatever lies there."""
    if size:
        Image.new("1" if colour == "white" else "RGB", size, colour).save(path)
    plan = FloorPlan(image=path.name, extent=(0, 0, 16, 10))
    config = floor.config.model_copy(update={"floor_plan": plan})
    return replace(floor, config=config, plan_image=path)


def update(belief=None, silent=(), **fields):
    now = time.time()
    fine = {
        "frame": 1,
        "status": "fine",
        "x": 4.0,
        "y": 1.6,
        "heading_deg": 90.0,
        "radius95_m": 0.06,
        "room": "laboratory",
        "point": "3",
        "sensors": ("csi", "cam0", "cam1", "cam2", "cam3"),
        "latency_ms": 9.0,
    }
    sensors = [
        SensorHealth(name=name, kind="transmitter", state="ok", rate_hz=198, rss_dbm=-52)
        if name not in silent
        else SensorHealth(name=name, kind="transmitter", state="silent", rate_hz=0)
        for name in ("tx1", "tx2", "tx3", "tx4")
    ] + [SensorHealth(name=f"cam{n}", kind="camera", state="ok", rate_hz=30) for n in range(4)]
    return Update(
        Fix(time=now, **(fields if fields.get("status") == "none" else fine | fields)),
        Belief(time=now, marks=belief or {"3": 0.8, "4": 0.2}),
        Health(time=now, sensors=sensors, dropped_samples=3),
    )


def evaluation(floor, spreads_m, surveys=("between", "later")):
    """Each method scatters round each mark by its spread. With a spread of None it has no fix."""
    random = np.random.default_rng(0)
    outcomes = []
    for method, spread_m in spreads_m.items():
        for survey in surveys:
            for mark in floor.marks:
                fix = Fix(time=0, warnings=("nothing usable",))
                if spread_m is not None:
                    x, y = random.normal((mark.x, mark.y), spread_m)
                    room = floor.config.room_at(x, y)
                    radius_m = 2.45 * spread_m * random.uniform(0.8, 1.3)
                    fix = Fix(time=0, status="coarse", x=x, y=y, radius95_m=radius_m, room=room)
                true_room = floor.config.room_at(mark.x, mark.y)
                outcomes.append(Outcome(method, survey, Truth.at(mark), true_room, mark.id, fix))
    return Evaluation(floor, "test takes", "Each test take was located on its own.", outcomes)
