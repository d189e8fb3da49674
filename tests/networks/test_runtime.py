import json
import subprocess
import sys
from dataclasses import replace
from itertools import permutations

import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from rigd.drivers.jpeg import Picture
from rigd.models.coarse.locator import CoarseLocator
from rigd.models.errors import ModelError
from rigd.models.estimate import Estimate
from rigd.models.observation import Observation

FILES = (
    *("mi_frm.tflite", "sc_afn.tflite", "sc_afn_head.tflite", "lc_dnn.tflite"),
    *("belief_product.tflite", "view_match.tflite", "csi_match.tflite"),
)
ROLES = ("fused", "pictures", "radio")


@pytest.fixture(params=["networks", "estimators"])
def three(request, coarse):
    """The paper's three methods, or rigd's own: what is tested here holds for both."""
    return getattr(coarse, request.param)


@pytest.mark.parametrize("role", ROLES)
def test_an_answer_is_whole(three, demo, observation, role):
    method = getattr(three.family, role)
    estimate = three.locate(method, observation)
    assert three.methods == three.family.methods
    assert (estimate.status, estimate.heading_deg) == ("coarse", None)
    assert estimate.belief.shape == (len(demo[0].marks_xy),)
    assert estimate.belief.sum() == pytest.approx(1, abs=1e-4)
    assert estimate.used_radio == (role != "pictures")
    assert estimate.used_cameras == (() if role == "radio" else (0, 1, 2, 3))


def test_the_order_of_the_pictures_does_not_matter(three, observation):
    first = three.answer(three.family.pictures, observation)
    for views in permutations(observation.views):
        other = three.answer(three.family.pictures, Observation(None, views))
        assert other.feature == pytest.approx(first.feature, abs=1e-3)
        assert other.belief == pytest.approx(first.belief, abs=1e-4)


def test_a_lost_camera_leaves_nothing_behind(three, demo, observation):
    views = [None, observation.views[1], None, observation.views[3]]
    first = three.locate(three.family.pictures, Observation(None, views))
    three.locate(three.family.pictures, demo[1][-1][2])
    assert first.used_cameras == (1, 3)
    assert three.locate(three.family.pictures, Observation(None, views)).xy == first.xy


@pytest.mark.parametrize(
    ("lost", "role"), [({"radio": None}, "pictures"), ({"views": [None] * 4}, "radio")]
)
def test_with_one_sensor_the_fusion_is_that_sensors_network(three, observation, lost, role):
    fused = three.locate(three.family.fused, replace(observation, **lost))
    alone = three.locate(getattr(three.family, role), observation)
    assert replace(fused, belief=None) == replace(alone, belief=None)


@pytest.mark.parametrize("role", ROLES)
def test_nothing_usable_gives_no_position(three, role):
    assert three.locate(getattr(three.family, role), Observation(None, [None] * 4)) == Estimate()


def test_one_packet_gets_an_answer_that_owns_up_to_its_doubt(three, demo):
    for _, truth, whole in demo[1]:
        one = three.locate(three.family.radio, Observation(whole.radio.only([0]), []))
        assert np.linalg.norm(np.subtract(one.xy, truth)) < one.radius95_m


def test_the_radius_holds_with_a_single_camera(three, demo):
    inside = []
    for _, truth, whole in demo[1]:
        for view in whole.views:
            one = three.locate(three.family.pictures, Observation(None, [view]))
            inside.append(np.linalg.norm(np.subtract(one.xy, truth)) < one.radius95_m)
    assert np.mean(inside) >= 0.85


@pytest.mark.parametrize(("level", "noise"), [(128, 0), (30, 12)])
def test_covered_cameras_claim_nothing_and_leave_the_fusion_to_the_radio(
    three, demo, observation, level, noise
):
    pixels = np.random.default_rng(0).normal(level, noise, (480, 640)).clip(0, 255)
    covered = [Picture(cv2.imencode(".jpg", pixels.astype(np.uint8))[1].tobytes())] * 4
    seen = replace(observation, views=covered)
    assert three.locate(three.family.pictures, seen).belief.max() < 2 / len(demo[0].marks_xy)
    fused, radio = (
        three.locate(method, seen) for method in (three.family.fused, three.family.radio)
    )
    assert (fused.xy, fused.used_cameras) == (radio.xy, ())


def test_an_unknown_method_is_named(three, observation):
    with pytest.raises(ModelError, match="'svm'"):
        three.locate("svm", observation)


@pytest.mark.parametrize("name", [*FILES, "networks.json", "coarse.json", "training.json"])
def test_a_bad_file_is_named(files, name):
    another = files["mi_frm.tflite" if name != "mi_frm.tflite" else "lc_dnn.tflite"]
    for content in (b"", b"text", files[name][: len(files[name]) // 2], another):
        with pytest.raises(ModelError, match=name):
            CoarseLocator(files | {name: content})
    with pytest.raises(ModelError, match=f"{name}: missing"):
        CoarseLocator({key: value for key, value in files.items() if key != name})


def test_networks_for_other_marks_are_refused(files):
    description = json.loads(files["networks.json"])
    description["marks_xy"].pop()
    with pytest.raises(ModelError, match="belongs to another model"):
        CoarseLocator(files | {"networks.json": json.dumps(description).encode()})


@pytest.mark.parametrize("name", FILES)
def test_a_file_holds_only_builtin_operators_and_no_quantised_tensor(files, name):
    interpreter = Interpreter(model_content=files[name])
    operators = {operator["op_name"] for operator in interpreter._get_ops_details()}
    assert "SOFTMAX" in operators
    assert not any(operator.startswith(("Flex", "CUSTOM")) for operator in operators)
    assert {tensor["dtype"] for tensor in interpreter.get_tensor_details()} <= {
        np.float32,
        np.int32,
    }


def test_loading_is_silent_and_imports_no_training_library(files, tmp_path):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    script = """
import pathlib, sys
from rigd.models.coarse.locator import CoarseLocator
CoarseLocator({path.name: path.read_bytes() for path in pathlib.Path().iterdir()})
print(sorted({"tensorflow", "keras", "scipy"} & sys.modules.keys()))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.stdout, done.stderr) == (b"[]\n", b"")
