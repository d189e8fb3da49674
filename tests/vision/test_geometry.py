import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.models.arrays import best_by, dot, rank_by, unit, wrap
from rigd.models.observation import Camera
from rigd.models.vision.features.corners import FINER, HALF_SIZE, extract
from rigd.models.vision.features.descriptors import pack, unpack
from rigd.models.vision.features.rarity import commonness
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.geometry.pose import Pose
from rigd.models.vision.geometry.rig import Motion, Poses, Rays, Rig, level_rotation, turn
from rigd.models.vision.geometry.triangulation import triangulate
from rigd.models.vision.geometry.two_view import find_motion
from rigd.models.vision.landmark_map import Landmarks
from rigd.models.vision.localizing.index import Index
from rigd.models.vision.localizing.refinement import refine
from rigd.models.vision.mapping.reprojection import Observations, Reprojection, Scene
from rigd.models.vision.mapping.tracks import Points
from tools.sim.rooms import picture_of

seeds = st.integers(0, 2**32 - 1)
angles = st.floats(-np.pi, np.pi)


def rays_to(points, origin):
    count = len(points)
    return Rays(
        np.tile(origin, (count, 1)), unit(points - origin), np.full(count, 0.002), np.zeros(count)
    )


@given(seeds)
def test_rays_meet_at_their_landmark(seed):
    random = np.random.default_rng(seed)
    points, (a, b) = random.uniform(2, 30, (20, 3)), random.uniform(-1, 1, (2, 3))
    met = triangulate(rays_to(points, a), rays_to(points, b))
    assert 1 / met.inverse_depth == pytest.approx(np.linalg.norm(points - a, axis=1), rel=1e-3)
    assert met.miss.max() < 0.01


@given(seeds, angles, angles)
def test_a_move_is_found_among_as_many_wrong_matches(seed, bearing, heading):
    random = np.random.default_rng(seed)
    points = random.uniform([-5, -5, -1.2], [5, 5, 1.5], (120, 3))
    moved = points - 1.2 * np.array([np.cos(bearing), np.sin(bearing), 0])
    second = unit(moved @ level_rotation(np.array(heading)))
    second[60:] = random.permutation(second[60:])
    truth = np.array([bearing, bearing - heading])
    motion = find_motion(unit(points), second, truth + np.radians([25, -10]), np.radians(1.0))
    assert np.abs(wrap(motion.bearings - truth)).max() < np.radians(3)


@given(seeds, st.booleans())
def test_the_adjustments_derivatives_are_those_of_its_errors(seed, moving):
    random = np.random.default_rng(seed)
    rig = Rig.nominal([Camera("only", 0, 70)], [(640, 480)])
    poses = Poses(turn(random.normal(0, 0.05, (1, 3))), random.normal(0, 0.2, (1, 3)))
    points = Points(np.zeros((1, 3)), unit(random.normal([[1, 0, 0]], 0.1)), np.array([0.3]))
    motion = Motion(random.normal(0, 0.5, (1, 3)), np.full((1, 1), 0.05)) if moving else None
    scene, first = Scene(poses, rig, points, motion), np.zeros(1, int)
    seen = Observations(first, first, first, np.zeros((1, 2)), np.ones(1))
    for _ in range(8):  # the pixel's row sets its instant
        seen.pixel[:] += Reprojection(scene, seen).errors
    steps = [random.normal(0, 1e-7, (1, size)) for size in (6, scene.camera_size, 3)]
    steps[1][:, 11:] /= 100  # the derivatives by the timing are only close
    jacobian = Reprojection(scene, seen).by_all(np.ones(1))
    foreseen = sum(slope[0] @ step[0] for slope, step in zip(jacobian, steps, strict=True))
    assert Reprojection(scene.moved(*steps, seen), seen).errors[0] == pytest.approx(
        foreseen, abs=1e-8
    )


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-900, 900))))
def test_each_group_has_one_best_and_distinct_ranks(rows):
    group, score = np.array([g for g, _ in rows], int), np.array([s / 100 for _, s in rows])
    leaders = rank_by(group, score) == 0
    tops = [score[group == g].max() for g in np.unique(group)]
    assert score[best_by(group, score)].tolist() == tops
    assert sorted(score[leaders]) == sorted(tops)


@pytest.mark.parametrize("size", [(320, 240), (1280, 720), (1001, 751), (480, 640), (3000, 2000)])
@pytest.mark.parametrize("detail", [FINER, HALF_SIZE])
def test_a_corner_keeps_its_place_at_any_picture_size(size, detail):
    width, height = size
    corner = np.array([width * 2 // 3, height // 4])
    across, down = np.meshgrid(np.arange(width), np.arange(height))
    chequer = np.where((across >= corner[0]) ^ (down >= corner[1]), 200, 60)
    features = extract([picture_of(chequer)], np.array([70.0]), detail)
    finest = features[features.level == detail.first_level]
    expected = (corner - np.array(size) / 2) * np.sqrt(640 * 480 / (width * height))
    assert finest.pixel[finest.strength.argmax()] == pytest.approx(expected, abs=1.5)


def landmarks_at(points, origin, descriptors):
    count, towards = len(points), points - origin
    zeros, distance = np.zeros(count), np.linalg.norm(towards, axis=1)
    return Landmarks(
        keyframe=np.arange(count) % 3,
        point=np.arange(count),
        observations=zeros + 3,
        origin=np.tile(origin, (count, 1)),
        direction=unit(towards),
        inverse_depth=1 / distance,
        sigma=zeros + 1e-3,
        noise=zeros + 1e-3,
        extent=zeros,
        descriptor=descriptors,
        commonness=zeros,
        word=np.zeros(count, int),
    )


@given(st.integers(0, 10_000))
def test_a_pose_is_refined_from_decimetres_away_among_wrong_matches_far_from_the_origin(seed):
    random, centre = np.random.default_rng(seed), np.array([900.0, -700, 0])
    truth = Pose.level(*centre[:2], random.uniform(-3, 3))
    points = centre + unit(random.normal(0, [1, 1, 0.3], (120, 3))) * random.uniform(2, 6, (120, 1))
    cameras = random.normal(0, 0.05, (120, 3))
    seen = unit((points - centre) @ truth.rotation - cameras)
    seen[:40] = unit(random.normal(size=(40, 3)))
    rays = Rays(cameras, seen, np.full(120, 2e-3), np.zeros(120))
    start = truth.moved(random.uniform(-1, 1, 6) * [0.01, 0.01, 0.04, 0.15, 0.15, 0.02])
    fit = refine(
        start, rays, landmarks_at(points, centre + 1, np.zeros((120, 64))), (30, 16, 8, 4, 2)
    )
    assert fit.pose.position == pytest.approx(centre, abs=0.003)
    assert fit.inliers[40:].all() and fit.inliers[:40].sum() <= 1


@given(st.integers(0, 10_000))
def test_the_index_finds_the_look_alike_whose_keyframe_is_neither_doubted_nor_hidden(seed):
    random = np.random.default_rng(seed)
    looks = np.repeat(unit(random.normal(size=(20, 64))), 3, axis=0)  # once in each keyframe
    stored = pack(unit(looks + random.normal(0, 0.03, looks.shape)))
    landmarks = landmarks_at(random.normal(size=(60, 3)), np.zeros(3), stored)
    index = Index(landmarks, unit(random.normal(size=(4, 64))).astype(np.float32))
    asked = unpack(stored)
    for penalty, keyframe in (([0, 0.3, np.inf], 0), ([np.inf, 0.3, np.inf], 1)):
        found = index.search(asked, np.array(penalty))
        assert found.feature.tolist() == list(range(60))
        assert found.landmark.tolist() == (found.feature // 3 * 3 + keyframe).tolist()
        assert found.similarity == pytest.approx(dot(asked, asked[found.landmark]), 1e-4)
    assert not len(index.search(asked, np.full(3, np.inf)))


def test_a_corner_that_every_keyframe_sees_many_of_is_common_and_a_landmark_is_not():
    random = np.random.default_rng(0)
    tile, poster = unit(random.normal(size=(2, 64)))
    each = [np.vstack([poster, [tile] * 100, random.normal(size=(299, 64))]) for _ in range(5)]
    descriptors = unit(unit(np.vstack(each)) + random.normal(0, 0.02, (2000, 64)))
    common = commonness(pack(descriptors), np.arange(0, 2001, 400)).reshape(5, 400)
    assert (
        common[:, 1:101].min()
        > RARITY.common
        > RARITY.rare
        > common[:, [0, *range(101, 400)]].max()
    )
