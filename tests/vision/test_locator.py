import cv2
import numpy as np
import pytest

from rigd.models.estimate import Estimate
from rigd.models.observation import Observation
from rigd.models.vision.mapping.mapper import build_map
from tests.vision.conftest import MARKS, FixedNetworks, error_m, heading_error_deg, locator_of
from tools.sim.rooms import picture_of, quietly, survey_of

POSE = (2.3, 2.2, -125)
RADIO = object()


@pytest.fixture(scope="module")
def views(room, rig):
    return rig.views(room, *POSE)


@pytest.mark.parametrize("pose", [POSE, (4.9, 2.3, 44), (0.9, 4.1, 179)])
def test_a_fix_is_fine_and_true_to_its_radius(locator, room, rig, pose):
    fix = locator.locate(Observation(None, rig.views(room, *pose)))
    assert fix.status == "fine" and fix.used_cameras == (0, 1, 2, 3) and fix.warnings == ()
    assert error_m(fix, pose) < min(fix.radius95_m, 0.015) and fix.radius95_m < 0.06
    assert heading_error_deg(fix, pose) < 0.7
    assert fix.belief.sum() == pytest.approx(1)


def test_a_fix_does_not_depend_on_earlier_ones(locator, views, mark_views):
    first = locator.locate(Observation(None, views))
    locator.locate(Observation(None, mark_views[3]))
    again = locator.locate(Observation(None, views))
    assert (first.xy, first.radius95_m) == (again.xy, again.radius95_m)


@pytest.mark.parametrize("kept", [(0, 1), (1, 3)])
def test_two_cameras_are_enough(locator, views, kept):
    fix = locator.locate(Observation(None, [v if k in kept else None for k, v in enumerate(views)]))
    assert fix.status == "fine" and fix.used_cameras == kept and error_m(fix, POSE) < 0.03


@pytest.mark.parametrize(("a", "b"), [(0, 1), (0, 2), (1, 3), (0, 3)])
def test_swapped_cables_are_named_and_allowed_for(locator, views, a, b):
    swapped = list(views)
    swapped[a], swapped[b] = views[b], views[a]
    fix = locator.locate(Observation(None, swapped))
    assert fix.status == "fine" and error_m(fix, POSE) < 0.015
    assert heading_error_deg(fix, POSE) < 1
    assert fix.warnings == (f"cam{a} and cam{b} are swapped since the survey",)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda grey: cv2.GaussianBlur(grey, (0, 0), 2.5),
        lambda grey: grey / 5 + np.random.default_rng(0).normal(0, 2, grey.shape),
    ],
    ids=["blurred", "dark"],
)
def test_poor_pictures_still_give_a_fine_fix(locator, views, spoil):
    fix = locator.locate(Observation(None, [picture_of(spoil(view.grey(480))) for view in views]))
    assert fix.status == "fine" and error_m(fix, POSE) < 0.02


def test_an_unknown_room_gets_a_wide_radius(locator, look_alike, rig):
    fix = locator.locate(Observation(RADIO, rig.views(look_alike, *POSE)))
    assert fix.status == "coarse" and fix.radius95_m >= 10 and fix.heading_deg is None
    assert "match no surveyed place" in fix.warnings[0]


def test_one_familiar_wall_in_a_strange_room_is_not_enough(locator, views, look_alike, rig):
    strange = rig.views(look_alike, *POSE)
    assert locator.locate(Observation(None, [views[0], *strange[1:]])).status == "coarse"


@pytest.mark.parametrize("camera", range(4))
def test_one_camera_that_shows_something_else_costs_little(locator, views, look_alike, rig, camera):
    spoilt = list(views)
    spoilt[camera] = rig.views(look_alike, *POSE)[camera]
    sound, verdict = (locator.sight(Observation(None, each)).verdict for each in (views, spoilt))
    assert verdict.fine and verdict.margin > sound.margin / 2 and not verdict.evidence.changed


def test_wifi_vetoes_a_doubtful_place_but_not_a_certain_one(survey, mapped, views, look_alike, rig):
    doubtful = [*views[:2], *rig.views(look_alike, *POSE)[2:]]
    near, far = (locator_of(survey, mapped.files, FixedNetworks((x, 2), 3)) for x in (2, 30))
    assert near.locate(Observation(RADIO, doubtful)).status == "fine"
    assert far.locate(Observation(RADIO, doubtful)).status == "coarse"
    assert far.locate(Observation(RADIO, views)).status == "fine"


def test_without_anything_to_see_the_networks_answer_stands(locator, survey, views):
    blank = [picture_of(np.full((360, 480), 128))] * 4
    for asked, seen in [(locator, [None] * 4), (locator, blank), (locator_of(survey, {}), views)]:
        observation = Observation(RADIO, seen)
        assert asked.locate(observation) == FixedNetworks().locate(observation)
    assert locator.locate(Observation(None, [None] * 4)) == Estimate()


@pytest.mark.parametrize("width", [480, 360], ids=["wide screen", "zoomed"])
def test_pictures_of_another_size_are_not_trusted(locator, views, width):
    left = (480 - width) // 2
    cropped = [picture_of(view.grey(480)[45:-45, left : left + width]) for view in views]
    fix = locator.locate(Observation(None, cropped))
    assert fix.status == "coarse"
    sizes = f"cam0 gives {width}x270 pictures, but the survey's are 480x360"
    assert fix.warnings[0] == f"{sizes}: run `rigd calibrate`"


def test_of_two_identical_rooms_only_wifi_can_choose(room, rig, mark_views):
    typed = [*MARKS, *((x + 20, y, heading) for x, y, heading in MARKS)]
    survey = survey_of(rig.cameras, typed, [*mark_views, *(rig.views(room, *m) for m in MARKS)])
    files = build_map(survey, quietly).files
    locator = locator_of(survey, files, FixedNetworks(xy=(23.5, 2.5)))
    for x, y, heading in np.random.default_rng(0).uniform(
        (1.5, 1.3, -180), (5.5, 3.5, 180), (12, 3)
    ):
        views = rig.views(room, x, y, heading)
        alone = locator.locate(Observation(None, views))
        assert alone.status == "coarse" and error_m(alone, (x, y)) < alone.radius95_m
        assert error_m(alone, (x + 20, y)) < alone.radius95_m
        guided = locator.locate(Observation(RADIO, views))
        assert guided.status == "fine" and error_m(guided, (x + 20, y)) < 0.03
