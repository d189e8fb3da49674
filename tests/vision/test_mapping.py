from dataclasses import replace

import numpy as np
import pytest

from rigd.models.errors import ModelError
from rigd.models.observation import Observation
from rigd.models.vision.landmark_map import MAP_FILE, LandmarkMap
from rigd.models.vision.mapping import adjustment
from rigd.models.vision.mapping.mapper import build_map
from tests.vision.conftest import BOXES, MARKS, error_m, heading_error_deg, locator_of
from tools.sim.rooms import FakeRig, Room, TiledRoom, picture_of, quietly, survey_of

QUERY = (3.6, 2.2, 50)


@pytest.fixture(scope="module")
def query_views(room, rig):
    return rig.views(room, *QUERY)


def fix_in(survey, views):
    result = build_map(survey, quietly)
    return locator_of(survey, result.files).locate(Observation(None, views)), result


def test_a_sound_survey_needs_no_notes_and_calibrates_the_rig(mapped):
    landmark_map = LandmarkMap.from_bytes(mapped.files[MAP_FILE])
    assert mapped.notes == ()
    assert np.hypot(*landmark_map.rig.offset[:, :2].T) == pytest.approx(0.1, abs=0.01)
    assert landmark_map.keyframes.position[:, :2] == pytest.approx(np.array(MARKS)[:, :2], abs=0.01)


def test_the_same_survey_gives_the_same_bytes(rig, mark_views):
    survey = survey_of(rig.cameras, MARKS[:3], mark_views[:3])
    first = build_map(survey, quietly)
    assert first.files and first == build_map(survey, quietly)


def test_fitting_to_a_sample_of_the_landmarks_loses_little(survey, query_views, monkeypatch):
    few = replace(adjustment.ADJUSTMENT, enough_observations=2000)
    monkeypatch.setattr(adjustment, "ADJUSTMENT", few)
    fix, result = fix_in(survey, query_views)
    assert result.notes == () and fix.status == "fine" and error_m(fix, QUERY) < 0.015


def test_three_wide_tilted_cameras_at_the_centre_with_a_misjudged_lens(room):
    rig = FakeRig((10, 130, 250), 105, (560, 316), pitch_deg=7, focal_error=0.12, barrel=0.1)
    survey = survey_of(rig.cameras, MARKS, [rig.views(room, *pose) for pose in MARKS])
    fix, _ = fix_in(survey, rig.views(room, *QUERY))
    assert fix.status == "fine" and error_m(fix, QUERY) < 0.02
    assert heading_error_deg(fix, QUERY) < 1


def test_mistyped_marks_are_named_and_do_not_bend_the_map(rig, mark_views, query_views):
    typed = np.array(MARKS, float)
    typed[2, 0] += 0.9
    typed[4, 2] += 90
    fix, result = fix_in(survey_of(rig.cameras, typed, mark_views), query_views)
    assert len(result.notes) == 2
    assert "Mark m2 is typed at (5.10, 1.70)" in result.notes[0] and "(4.2" in result.notes[0]
    assert "Mark m4 is typed with a heading of 30" in result.notes[1]
    assert fix.status == "fine" and error_m(fix, QUERY) < 0.015


@pytest.mark.parametrize("typed", [(0, -90, 180, 90), (90, 180, 0, 270)], ids=["cw", "by name"])
def test_mistyped_yaws_are_put_right_and_named(rig, mark_views, query_views, typed):
    cameras = [replace(c, yaw_deg=yaw) for c, yaw in zip(rig.cameras, typed, strict=True)]
    fix, result = fix_in(survey_of(cameras, MARKS, mark_views), query_views)
    wrong = [c.name for c, true in zip(cameras, rig.cameras, strict=True) if c != true]
    assert [note.split()[1] for note in result.notes] == wrong
    assert fix.status == "fine" and error_m(fix, QUERY) < 0.015
    assert heading_error_deg(fix, QUERY) < 1


def test_two_takes_filed_under_each_others_marks_are_both_named(rig, mark_views):
    views = [mark_views[0], mark_views[2], mark_views[1], *mark_views[3:]]
    notes = build_map(survey_of(rig.cameras, MARKS, views), quietly).notes
    assert {note.split()[1] for note in notes} == {"m1", "m2"}


def test_identical_rooms_keep_their_own_marks(rig, mark_views):
    typed = [*MARKS[:4], *((x + 20, y, heading) for x, y, heading in MARKS[:4])]
    result = build_map(survey_of(rig.cameras, typed, mark_views[:4] * 2), quietly)
    places = LandmarkMap.from_bytes(result.files[MAP_FILE]).keyframes
    assert result.notes == ()
    assert places.position[:, :2] == pytest.approx(np.array(typed)[:, :2], abs=0.02)


@pytest.mark.parametrize("axes", [[[1, 0], [0, -1]], [[0, 1], [1, 0]]], ids=["y down", "x for y"])
def test_a_mirrored_floor_plan_is_noticed(rig, mark_views, query_views, axes):
    typed = np.array(MARKS, float)
    typed[:, :2] = typed[:, :2] @ axes
    fix, result = fix_in(survey_of(rig.cameras, typed, mark_views), query_views)
    assert fix.status == "coarse" and "counter-clockwise" in result.notes[0]


def test_mirrored_rows_that_each_fit_in_themselves_give_no_fine_fix(room, rig, query_views):
    poses = [(x, y, 0) for y in (1.8, 3.0) for x in (1.8, 3.0, 4.2, 5.4)]
    views = [rig.views(room, *pose) for pose in poses]
    fix, result = fix_in(survey_of(rig.cameras, np.multiply(poses, [1, -1, 1]), views), query_views)
    assert fix.status == "coarse" and "mirror image" in result.notes[0]


def test_a_row_whose_wobble_is_typed_the_wrong_way_is_no_mirror_image(room, rig, query_views):
    poses = np.array([(1.3 + 0.9 * k, 2.45 + 0.1 * (k % 2), 0) for k in range(6)])
    views = [rig.views(room, *pose) for pose in poses]
    fix, _ = fix_in(survey_of(rig.cameras, poses * [1, -1, 1] + [0, 5, 0], views), query_views)
    assert fix.status == "fine" and error_m(fix, QUERY) < fix.radius95_m


def test_rough_marks_widen_the_radius(rig, mark_views, query_views, locator):
    typed = MARKS + np.random.default_rng(0).normal(0, [0.08, 0.08, 12], (len(MARKS), 3))
    fix, _ = fix_in(survey_of(rig.cameras, typed, mark_views), query_views)
    assert fix.status == "fine" and error_m(fix, QUERY) < fix.radius95_m
    assert fix.radius95_m > 1.5 * locator.locate(Observation(None, query_views)).radius95_m


def test_a_patchy_survey_still_maps(room, look_alike, rig, mark_views, query_views):
    """A second day, a lost camera, a picture of another size, a blank take and a distant mark."""
    views = [list(seen) for seen in mark_views[:6]]
    views[0][1] = None
    views[1][2] = picture_of(views[1][2].grey(240))
    views[3] = [picture_of(np.full((360, 480), 120))] * 4
    poses = [*MARKS[:6], (80, 80, 0)]
    survey = survey_of(rig.cameras, poses, [*views, rig.views(look_alike, 3, 3, 0)])
    again = rig.views(room, *MARKS[2])
    visits = [*survey.visits, replace(survey.visits[2], day="second", views=lambda _: again)]
    fix, result = fix_in(replace(survey, visits=visits), query_views)
    assert fix.status == "fine" and error_m(fix, QUERY) < 0.02
    assert len(result.notes) == 1 and "marks m3, m6" in result.notes[0]


def test_a_camera_that_was_dark_all_survey_is_left_out_by_name(rig, mark_views, query_views):
    survey = survey_of(rig.cameras, MARKS, [[*views[:3], None] for views in mark_views])
    fix, result = fix_in(survey, query_views)
    assert fix.status == "fine" and error_m(fix, QUERY) < 0.02 and fix.used_cameras == (0, 1, 2)
    assert fix.warnings == ("cam3 took no usable pictures in the survey",)
    locator = locator_of(survey, result.files)
    locator.warm_up()
    assert locator.locate(Observation(None, query_views)).xy == fix.xy
    assert result.notes[0].startswith("Camera cam3 adds almost nothing")


def test_marks_in_a_line_and_one_camera_never_give_a_wrong_fix(room):
    rig = FakeRig(yaws_deg=(0,), radius_m=0.15)
    poses = [(x, 2.5, 0) for x in (1.0, 2.0, 3.0, 4.0)]
    survey = survey_of(rig.cameras, poses, [rig.views(room, *pose) for pose in poses])
    locator = locator_of(survey, build_map(survey, quietly).files)
    for pose in [(2.5, 2.6, 5), (3.2, 1.9, 35), (3.0, 2.5, 180)]:
        fix = locator.locate(Observation(None, rig.views(room, *pose)))
        assert error_m(fix, pose) <= fix.radius95_m


@pytest.mark.parametrize(
    "case", ["one mark", "one take thrice", "blank", "noise", "tiny", "no views"]
)
def test_a_survey_without_geometry_gives_no_fine_fix(rig, mark_views, query_views, case):
    random = np.random.default_rng(0)
    pictures = {
        "blank": lambda: picture_of(np.full((360, 480), 128)),
        "noise": lambda: picture_of(np.kron(random.uniform(0, 255, (90, 120)), np.ones((4, 4)))),
        "tiny": lambda: picture_of(random.uniform(0, 255, (2, 9))),
        "no views": lambda: None,
    }
    if case in pictures:
        poses, views = MARKS[:3], [[pictures[case]() for _ in range(4)] for _ in range(3)]
    else:
        poses = MARKS[: 1 if case == "one mark" else 3]
        views = [mark_views[0]] * len(poses)
    for asked in (query_views, views[0]):
        fix, result = fix_in(survey_of(rig.cameras, poses, views), asked)
        assert fix.status != "fine" and not result.files
        assert result.notes[0].startswith("No landmark map")


def test_two_visits_to_a_lone_mark_give_no_distances(room, rig, mark_views):
    x, y, heading = MARKS[5]
    survey = survey_of(rig.cameras, MARKS[5:6], mark_views[5:6])
    again = rig.views(room, x + 0.04, y, heading)
    visits = [*survey.visits, replace(survey.visits[0], day="second", views=lambda _: again)]
    assert not build_map(replace(survey, visits=visits), quietly).files


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_damaged_map_is_refused(mapped, kept):
    with pytest.raises(ModelError, match="damaged"):
        LandmarkMap.from_bytes(mapped.files[MAP_FILE][:kept])


@pytest.mark.parametrize("seed", range(3))
def test_an_uneven_floor_leaves_no_mark_unlinked(seed):
    room = Room(BOXES, seed, clusters=150)
    rig = FakeRig(tilt_deg=1.2, height_scatter_m=0.06, random=np.random.default_rng(seed))
    survey = survey_of(rig.cameras, MARKS, [rig.views(room, *pose) for pose in MARKS])
    fix, result = fix_in(survey, rig.views(room, *QUERY))
    assert result.notes == ()
    assert fix.status == "fine" and error_m(fix, QUERY) < 0.02


def test_the_same_tiles_in_the_next_room_do_not_bend_the_map():
    rig, typed, views = FakeRig(), [], []
    for number in range(4):
        room = TiledRoom([((0, 0, 0), (3.1, 5, 2.7))], number, clusters=60)
        for x, y in [(1.1 + 0.2 * number, 1.6), (1.9 - 0.2 * number, 3.2)]:
            typed.append((x + 3.2 * number, y, 0))
            views.append(rig.views(room, x, y, 0))
    result = build_map(survey_of(rig.cameras, typed, views), quietly)
    places = LandmarkMap.from_bytes(result.files[MAP_FILE]).keyframes
    assert places.position[:, :2] == pytest.approx(np.array(typed)[:, :2], abs=0.015)
