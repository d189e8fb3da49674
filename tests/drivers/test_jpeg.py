import json
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.drivers.jpeg import BadFrame, Picture
from tests.helpers import DEMO_SITE, jpeg_of

FRAME = (DEMO_SITE / "walk/cam0_000.jpg").read_bytes()


def test_every_shared_frame_gives_what_is_expected(shared_data):
    cases = shared_data / "logs/cases"
    listed = json.loads((cases / "expected.json").read_text())
    frames = {name: expected for name, expected in listed.items() if name.endswith(".jpg")}
    assert frames
    for name, expected in frames.items():
        if "refused" in expected:
            with pytest.raises(BadFrame, match=expected["refused"]):
                Picture((cases / name).read_bytes())
        else:
            pixels = Picture((cases / name).read_bytes()).grey(9999)
            assert pixels.shape == (expected["height"], expected["width"])


def test_a_cut_frame_is_refused_even_when_padded():
    with pytest.raises(BadFrame, match="truncated"):
        Picture(FRAME[:9000] + bytes(4000))


@pytest.mark.parametrize("filler", [b"", bytes(2000)], ids=["dropped", "zeroed"])
def test_a_frame_that_lost_its_middle_is_refused(filler):
    with pytest.raises(BadFrame, match="corrupt"):
        Picture(FRAME[:3000] + filler + FRAME[5000:])


def test_a_webcams_extraneous_bytes_change_nothing(capfd):
    padded = Picture(FRAME[:-2] + b"left over by the camera" + FRAME[-2:])
    assert np.array_equal(padded.grey(640), Picture(FRAME).grey(640))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("level", [25, 128, 255])
def test_a_blank_wall_is_a_sound_picture(level):
    assert Picture(jpeg_of(np.full((480, 640, 3), level))).size == (640, 480)


def test_colour_is_rgb_at_the_smallest_scale_that_is_wide_enough():
    red = Picture(cv2.imencode(".jpg", np.full((480, 640, 3), (0, 0, 250), np.uint8))[1].tobytes())
    assert red.colour(161).shape == (240, 320, 3)
    assert red.colour(161)[0, 0].argmax() == 0


def test_a_huge_picture_is_refused_before_it_is_decoded():
    at = FRAME.index(b"\xff\xc0") + 5
    with pytest.raises(BadFrame, match="limit"):
        Picture(FRAME[:at] + b"\x7f\xff\x7f\xff" + FRAME[at + 4 :])


@given(st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), max_size=4))
def test_a_damaged_header_gives_a_refusal_or_a_picture_of_its_stated_size(changes):
    data = bytearray(FRAME)
    for at, value in changes:
        data[at] = value
    with suppress(BadFrame):
        picture = Picture(bytes(data))
        assert picture.grey(99999).shape[::-1] == picture.size
