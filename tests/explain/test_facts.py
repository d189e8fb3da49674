"""Each kind of fix gets its true reason, and the symbols lie where the things are."""

import os
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely

from rigd.explain.cases import find_case
from rigd.explain.gathering import explain
from rigd.explain.page import page_html
from rigd.models.estimate import Estimate
from rigd.models.vision.landmark_map import MAP_FILE
from rigd.models.vision.localizing.cells import CELLS
from rigd.pipeline.model import Model
from rigd.pipeline.model_store import read_model
from rigd.pipeline.playback import locate_walk
from rigd.pipeline.walked_floor import trained_floor
from rigd.site.take import Take
from tests.explain.conftest import ELSEWHERE, TAKE, codes, explained
from tests.helpers import jpeg_of


def repaint(folder, pattern, paint):
    for file in folder.glob(pattern):
        file.write_bytes(jpeg_of(paint(cv2.imread(str(file)))))


def remove(folder, pattern):
    for file in folder.glob(pattern):
        file.unlink()


def grey(picture):
    return np.full_like(picture, 128)


def blots(picture):
    small = np.random.default_rng(int(picture.sum())).integers(256, size=(24, 32, 3))
    return cv2.resize(small.astype(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)


def place_of(fix):
    return fix.model_dump(exclude={"time", "latency_ms"})


SPOILED = {
    "bare": (lambda take: repaint(take, "*.jpg", grey), "coarse"),
    "unrecognised": (lambda take: repaint(take, "*.jpg", blots), "coarse"),
    "no-pictures": (lambda take: remove(take, "*.jpg"), "coarse"),
    "no-readings": (
        lambda take: (repaint(take, "*.jpg", np.zeros_like), remove(take, "*.dat")),
        "none",
    ),
    "recognised": (lambda take: remove(take, "*.dat"), "fine"),
}


@pytest.mark.parametrize("code", SPOILED)
def test_the_first_reason_is_what_decided_the_status(loaded, take, code):
    spoil, status = SPOILED[code]
    spoil(take)
    case = find_case(loaded, Take(take), None)
    facts = explain(loaded, "take", case)
    assert (facts.fix.status, codes(facts)[0]) == (status, code)
    assert place_of(facts.fix) == place_of(loaded.locate(take))
    assert any(reason.advice for reason in facts.reasons)
    page = page_html(facts, case.observation.views, trained_floor(loaded.manifest, None))
    assert facts.reasons[0].says in page


def test_landmarks_behind_a_cover_are_missing_there(loaded, take):
    def cover_left(picture):
        picture[:, : picture.shape[1] // 2] = 128
        return picture

    before = max(explained(loaded, take).cameras, key=lambda camera: len(camera.matched))
    repaint(take, f"{before.name}_*.jpg", cover_left)
    after = next(c for c in explained(loaded, take).cameras if c.name == before.name)
    middle = after.size[0] / 2
    assert min(x for x, _ in after.matched) > middle - 10
    gone, once = (
        np.array([p for p in ps if p[0] < middle]) for ps in (after.missing, before.matched)
    )
    assert len(gone) > 10 + 3 * sum(x < middle for x, _ in before.missing)
    # Most lie on the very corners that matched without the cover.
    assert np.median(np.linalg.norm(gone[:, None] - once, axis=2).min(1)) < 0.01 * after.size[0]


def test_cameras_that_are_left_out_say_why(loaded, take):
    shutil.copy(ELSEWHERE / "cam1_000.jpg", take)
    facts = explained(loaded, take, 0)
    assert [camera.state for camera in facts.cameras] == ["used", "stale", "used", "used"]
    assert "camera-stale" in codes(facts)

    repaint(take, "cam1_*.jpg", blots)
    facts = explained(loaded, take)
    assert (facts.cameras[1].state, "camera-at-odds" in codes(facts)) == ("at-odds", True)

    repaint(take, "cam1_*.jpg", np.zeros_like)
    repaint(take, "cam2_*.jpg", lambda picture: picture[40:])
    _, black, cropped, _ = explained(loaded, take).cameras
    assert (black.state, black.size, "black" in black.says) == ("unusable", None, True)
    assert (cropped.state, cropped.matched) == ("no-landmarks", [])
    assert "rigd calibrate" in cropped.says


def test_what_moves_with_the_rig_is_outlined_round_its_corners(loaded):
    case = find_case(loaded, Take(TAKE), None)
    registration, cells = case.sighting.verdict.registration, np.zeros(CELLS, bool)
    first = registration.inliers.feature[0]
    cells[registration.query.cells[first]] = True
    sighting = replace(case.sighting, pictures=replace(case.sighting.pictures, attached=cells))
    facts = explain(loaded, "take", replace(case, sighting=sighting))
    camera = facts.cameras[registration.query.features.view[first]]
    (outline,) = map(shapely.Polygon, camera.attached)
    assert outline.distance(shapely.Point(camera.matched[0])) < 0.02 * camera.size[0]
    assert outline.area < 0.1 * np.prod(camera.size)
    assert "attached" in codes(facts)


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("rival", lambda verdict: {"margin": -0.1, "rivals": (verdict,)}),
        ("radio-objects", lambda verdict: {"margin": -1.0, "by_radio": -4.0}),
        ("weak", lambda verdict: {"margin": -2.0, "by_radio": 0.0}),
        ("imprecise", lambda verdict: {"covariance": np.eye(3)}),
        (
            "few-ranged",
            lambda verdict: {
                "evidence": replace(verdict.evidence, ranged=3, matches=np.ones(4, int))
            },
        ),
        ("disputed", lambda verdict: {"stale": (0, 1), "disputed": True, "covariance": np.eye(3)}),
    ],
)
def test_each_doubt_about_a_pose_is_told_from_the_others(loaded, code, change):
    case = find_case(loaded, Take(TAKE), None)
    verdict = case.sighting.verdict
    coarse = Estimate("coarse", (1.0, 1.0), radius95_m=2.0)
    sighting = replace(case.sighting, coarse=coarse, verdict=replace(verdict, **change(verdict)))
    estimate = loaded.locator.answers.estimate(sighting, True, None)
    case = replace(case, sighting=sighting, estimate=estimate, fix=loaded.fix(estimate, 0, 0, ()))
    assert codes(explain(loaded, "take", case)) == [code, "from-landmarks"]


def test_a_file_whose_name_is_not_text_is_still_named(loaded, take):
    (take / os.fsdecode(b"caf\xe9.jpg")).touch()
    assert "caf?.jpg: left out" in explained(loaded, take).model_dump_json()


def test_a_model_without_landmarks_says_so(demo_model):
    stored = read_model(demo_model)
    files = {name: content for name, content in stored.files.items() if name != MAP_FILE}
    facts = explained(Model(replace(stored, files=files)), TAKE)
    assert codes(facts) == ["no-map", "from-networks"]
    assert {camera.state for camera in facts.cameras} == {"no-landmarks"}
    assert (facts.networks.x, facts.networks.y) == (facts.fix.x, facts.fix.y)


def test_a_walk_is_tracked_up_to_the_frame_set(loaded, walk):
    located = list(locate_walk(loaded, walk))
    for frame in (0, 7):
        assert place_of(explained(loaded, walk, frame).fix) == place_of(located[frame])


def test_flow_shows_the_landmarks_where_they_are_now(loaded, walk):
    """The rig stands, but the pictures of the second set are shifted by three pixels."""
    for file in walk.glob("cam*_000.jpg"):
        shifted = np.roll(cv2.imread(str(file)), 3, axis=1)
        file.with_name(file.name.replace("000", "001")).write_bytes(jpeg_of(shifted))
    first, second = explained(loaded, walk, 0), explained(loaded, walk, 1)
    assert (second.landmarks.carried, codes(second)[:2]) == (1, ["recognised", "carried"])
    for before, now in zip(first.cameras, second.cameras, strict=True):
        steps = np.array(now.matched)[:, None] - before.matched
        assert np.median(np.linalg.norm(steps - (3, 0), axis=2).min(1)) < 1
        assert not now.missing + now.outliers


def test_the_most_telling_set_is_where_the_track_is_lost(loaded, walk):
    repaint(walk, "cam*_00[56].jpg", grey)
    facts = explained(loaded, walk)
    assert (facts.fix.frame, codes(facts)[0]) == (5, "bare")
    assert "from fine to coarse" in facts.chosen


def test_a_coarse_start_tells_more_than_a_transmitter_that_fades(loaded, walk):
    repaint(walk, "cam*_000.jpg", grey)
    packets = Take(walk).packets()
    is_late = np.cumsum(packets.steps_s()) > 0.6
    (walk / "csi.dat").write_bytes(
        packets[~(is_late & (packets.sender == packets.sender[0]))].to_log()
    )
    assert any(w.endswith(" silent") for w in explained(loaded, walk, 11).fix.warnings)
    fix = explained(loaded, walk).fix
    assert (fix.frame, fix.status) == (0, "coarse")


def test_a_walk_without_pictures_is_explained_by_wifi(loaded, walk):
    remove(walk, "*.jpg")
    facts = explained(loaded, walk)
    assert (facts.fix.frame, codes(facts)[0]) == (None, "no-pictures")
    assert place_of(facts.fix) in [place_of(fix) for fix in locate_walk(loaded, walk)]
    assert all(each.packets and each.rss_dbm < 0 for each in facts.radio.transmitters)
