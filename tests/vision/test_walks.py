"""One short walk with many troubles: a pusher, yaws typed clockwise, a wrong stop and a gap."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from rigd.drivers.jpeg import Picture
from rigd.models.observation import Observation
from rigd.models.vision.landmark_map import MAP_FILE, LandmarkMap
from rigd.models.vision.mapping.mapper import build_map
from rigd.models.vision.mapping.walks.first_look import first_look
from rigd.pipeline.training import train_site
from rigd.site.site import Site
from tests.helpers import rigd
from tests.networks.surveys import HASTY
from tests.vision.conftest import error_m, locator_of
from tests.vision.walks import (
    STEP_S,
    ellipse,
    errors_m,
    rendered,
    walk_of,
    walked_survey,
    write_walk,
)
from tools.sim.pusher import Pusher
from tools.sim.rooms import FakeRig, picture_of, quietly
from tools.sim.spoilers import warped

ROUND = ellipse((2.6, 2.5), (1.5, 1.3), -90, 290, 50)
FURTHER = ellipse((4.6, 2.3), (1.5, 1.1), 200, 20, 22)
DARK = range(28, 34)


@pytest.fixture(scope="module")
def trolley():
    rig = FakeRig(size=(320, 240), radius_m=0.1, tilt_deg=0.1, height_scatter_m=0.002)
    return rig.but(readout_s=0.03, pusher=Pusher())


@pytest.fixture(scope="module")
def typed_cameras(trolley):
    return [replace(camera, yaw_deg=-camera.yaw_deg % 360) for camera in trolley.cameras]


@pytest.fixture(scope="module")
def first_walk(trolley, room):
    stops = [(n, f"s{n}", ROUND[n, :2] + (0.6 * (n == 20), 0)) for n in (0, 13, 20, 26, 38)]
    return walk_of("survey", rendered(trolley, room, ROUND, DARK), stops)


@pytest.fixture(scope="module")
def walked(typed_cameras, first_walk):
    return build_map(walked_survey(typed_cameras, first_walk), quietly)


def test_the_path_and_the_shutter_are_found(walked):
    assert errors_m(walked.paths["survey"], ROUND).max() < 0.03
    rig = LandmarkMap.from_bytes(walked.files[MAP_FILE]).rig
    assert rig.readout_s == pytest.approx(0.03, abs=0.004)


def test_each_trouble_is_named(walked):
    stop, gap, left, right = walked.notes
    assert stop.startswith("Stop s20 of walk survey") and "but the rig stood at" in stop
    assert walked.paths["survey"].rejected_stops == ("s20",)
    assert "no path from 8 s to 10 s" in gap
    assert left.startswith("Camera cam1 is typed with a yaw of 270")
    assert right.startswith("Camera cam3 is typed with a yaw of 90")


def test_a_standing_rig_is_found_in_the_walked_map(walked, trolley, room):
    pose = (3.0, 2.0, 50)
    views = trolley.but(pusher=None).views(room, *pose)
    fix = locator_of(walked.survey, walked.files).locate(Observation(None, views))
    assert fix.status == "fine" and error_m(fix, pose) < min(0.02, fix.radius95_m)


def test_the_pusher_is_in_neither_the_map_nor_the_networks_pictures(walked, trolley, room):
    found = LandmarkMap.from_bytes(walked.files[MAP_FILE])
    landmarks = found.landmarks
    bearing = np.arctan2(landmarks.direction[:, 1], landmarks.direction[:, 0])
    behind = np.cos(bearing - found.keyframes.heading[landmarks.keyframe]) < np.cos(np.radians(168))
    assert (behind & (landmarks.direction[:, 2] < 0)).mean() < 0.001
    for visit in walked.survey.visits:
        shirt = visit.views(0)[2].grey(320)[120:, 120:200].astype(float)
        assert np.abs(np.diff(shirt)).mean() < 1.5


def test_visits_carry_the_frames_of_their_place(walked, first_walk):
    survey = walked.survey
    assert {"s0", "s13", "survey-1"} <= set(survey.mark_names) and "s20" not in survey.mark_names
    fronts = [first_walk.views(n)[0] for n in range(len(ROUND))]
    for visit in survey.visits:
        taken_at = ROUND[fronts.index(visit.views(0)[0]), :2]
        assert np.hypot(*(taken_at - survey.marks_xy[visit.mark])) < 0.7


def test_a_later_walk_without_stops_extends_the_map_and_moves_nothing(
    walked, typed_cameras, first_walk, trolley, room, tmp_path, monkeypatch
):
    cameras = "".join(
        f'[[cameras]]\nname = "{c.name}"\nyaw_deg = {c.yaw_deg}\nfov_deg = 80\n'
        for c in typed_cameras
    )
    (tmp_path / "site.toml").write_text(f'name = "walked"\n{cameras}')
    points = (f"{stop.name},{stop.xy[0]},{stop.xy[1]}\n" for stop in first_walk.stops)
    (tmp_path / "points.csv").write_text("id,x,y\n" + "".join(points))
    write_walk(tmp_path / "walks/survey", first_walk)
    knocked = [
        [Picture(warped(front.jpeg, (0, 3, 0))), *others]
        for front, *others in rendered(trolley, room, FURTHER)
    ]
    write_walk(tmp_path / "walks/annex", walk_of("annex", knocked))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    trained = rigd("train", "--site", tmp_path)
    assert "trained on 2 walks" in trained.stdout
    assert "annex differs from the one before in cam0. " in trained.stderr
    survey, annex = json.loads((tmp_path / "model/manifest.json").read_text())["walks"]
    before = np.vstack(walked.paths["survey"].pieces)
    assert np.vstack(survey["pieces"])[:, :3] == pytest.approx(before[:, :3], abs=0.002)
    assert errors_m(replace(walked.paths["survey"], pieces=annex["pieces"]), FURTHER).max() < 0.04
    found = LandmarkMap.from_bytes((tmp_path / "model" / MAP_FILE).read_bytes())
    assert np.ptp(found.keyframes.position[:, 0]) > 4.5
    turned = found.rig.yaw - LandmarkMap.from_bytes(walked.files[MAP_FILE]).rig.yaw
    assert 2 < np.degrees(turned[0] - turned[1]) < 4

    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "walks/annex").rename(tmp_path / "annex")
    train_site(Site.open(tmp_path), tmp_path / "before", HASTY, quietly)
    (tmp_path / "annex").rename(tmp_path / "walks/annex")
    again = rigd("train", "--site", tmp_path, "--out", tmp_path / "again")
    assert "reading annex" in again.stderr and "reading survey" not in again.stderr
    assert "cam0_028.jpg: black" in again.stderr
    manifests = (tmp_path / name / "manifest.json" for name in ("model", "again"))
    first, second = (json.loads(manifest.read_text())["sha256"] for manifest in manifests)
    assert first == second


def test_a_later_walk_is_mapped_though_two_cameras_have_changed_places(
    typed_cameras, first_walk, trolley, room
):
    swapped = [[a, d, c, b] for a, b, c, d in rendered(trolley, room, FURTHER)]
    survey = walked_survey(typed_cameras, first_walk)
    mapped = build_map(replace(survey, walks=[first_walk, walk_of("annex", swapped)]), quietly)
    assert errors_m(mapped.paths["annex"], FURTHER).max() < 0.04
    assert any("annex differs from the one before in cam1" in note for note in mapped.notes)


def test_a_pusher_is_learned_though_few_turns_show_it_in_its_place(first_walk, trolley):
    def swung(index):
        """As in brisk turns, it is in another part of the picture from one set to the next."""
        front, left, rear, right = first_walk.views(index)
        shift = 0 if index < 14 else 45 * (index % 7 - 3)
        return [front, left, rear and picture_of(np.roll(rear.grey(320), shift, 1)), right]

    walk = replace(first_walk, views=swung)
    assert list(first_look(walk, walked_survey(trolley.cameras), None).frames.carried.looks) == [2]


def test_a_pusher_is_told_from_what_lies_ahead_on_a_walk_without_turns(trolley, room):
    straight = np.array([(1 + 0.15 * n, 2.5, 0, 0.5, 0, 0) for n in range(20)])
    walk = walk_of("straight", rendered(trolley, room, straight))
    assert list(first_look(walk, walked_survey(trolley.cameras), None).frames.carried.looks) == [2]


def test_only_a_stop_lets_the_end_of_a_piece_into_the_map(walked):
    before, after = (piece[:, 0] / STEP_S for piece in walked.paths["survey"].pieces)
    assert before[0] == 0 and len(ROUND) - 8 < after[-1] < len(ROUND) - 1.5


def test_a_first_walk_without_stops_is_refused_before_it_is_mapped(first_walk, tmp_path):
    (tmp_path / "site.toml").write_text('name = "w"\n[[cameras]]\nname = "cam0"\nyaw_deg = 0\n')
    (tmp_path / "points.csv").write_text("id,x,y\n1,0,0\n")
    write_walk(tmp_path / "walks/survey", replace(first_walk, stops=[]))
    error = rigd("train", "--site", tmp_path, code=1).stderr
    assert "needs stops" in error and "stops.csv" in error and "reading survey" not in error


@pytest.mark.parametrize("sets", [0, 1, 5])
def test_a_walk_that_shows_nothing_is_left_out_by_name(trolley, sets):
    walk = walk_of("dark", [[picture_of(np.full((240, 320), 120)), None, None, None]] * sets)
    result = build_map(walked_survey(trolley.cameras, walk), quietly)
    assert not result.files and result.notes[0].startswith("Walk dark is left out")
