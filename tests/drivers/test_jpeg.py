import io
import json
import re
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from rigd.drivers.jpeg import BadFrame, Picture
from tests.helpers import DEMO_SITE, jpeg_of

FRAME = (DEMO_SITE / "walk/cam0_000.jpg").read_bytes()
UPRIGHT = Image.open(io.BytesIO(FRAME))


def saved(image, kind="JPEG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def padded(jpeg, padding=b"\x12\x34\x56"):
    return re.sub(rb"\xff[\xd0-\xd7]", lambda marker: padding + marker[0], jpeg)


def difference(data, image):
    return np.abs(Picture(data).colour(9999) - np.asarray(image.convert("RGB"), float)).mean()


def test_the_pictures_of_public_reports(shared_data):
    original = Image.open(shared_data / "office/surveys/between/110/cam0_000.jpg")
    cases = {path.stem: path.read_bytes() for path in (shared_data / "reported").iterdir()}
    for name in ("junk_after_end", "stored_sideways", "padded_restarts"):
        assert difference(cases[name], original) < 2
    assert difference(cases["picture"], Image.open(io.BytesIO(cases["picture"]))) < 1
    with pytest.raises(BadFrame, match="corrupt"):
        Picture(cases["padded_restarts_with_hole"])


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


@given(st.binary() | st.sampled_from([FRAME, FRAME[:5000], FRAME[5000:], b"\xff\xd9"]))
def test_what_follows_the_end_changes_nothing(junk):
    assert np.array_equal(Picture(FRAME + junk).grey(0), Picture(FRAME).grey(0))


def test_a_thumbnails_end_is_not_the_frames():
    thumbnail = jpeg_of(np.full((8, 8), 99))
    segment = b"\xff\xe1" + (len(thumbnail) + 2).to_bytes(2) + thumbnail
    with pytest.raises(BadFrame, match="truncated"):
        Picture(FRAME[:2] + segment + FRAME[2:9000] + b"junk")


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("orientation", range(9))
def test_a_picture_is_turned_as_its_exif_says(orientation, kind):
    (exif := Image.Exif())[0x0112] = orientation
    data = saved(UPRIGHT.reduce(4), kind, exif=exif)
    shown = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    assert Picture(data).size == shown.size and difference(data, shown) < 1.5
    assert Picture(data).grey(shown.width // 2).shape == (shown.height // 2, shown.width // 2)


def test_damaged_exif_data_is_passed_over():
    assert Picture(FRAME[:2] + b"\xff\xe1\0\x0cExif\0\0junk" + FRAME[2:]).size == UPRIGHT.size


@pytest.mark.parametrize(("mode", "subsampling"), [("RGB", 0), ("RGB", 1), ("RGB", 2), ("L", 0)])
@pytest.mark.parametrize("interval", [7, 40, 130])
def test_padded_restarts_are_sound_until_data_is_lost(mode, subsampling, interval):
    image = UPRIGHT.convert(mode).resize((629, 470))
    clean = saved(image, quality=95, subsampling=subsampling, restart_marker_blocks=interval)
    frame = padded(clean)
    assert np.array_equal(Picture(frame).colour(9999), Picture(clean).colour(9999))
    at = [marker.end() for marker in re.finditer(rb"\xff[\xd0-\xd7]", frame)]
    holes = {
        "within an interval": (at[3] + 4, at[4] - 8),
        "one marker": (at[3] + 4, at[4] + 4),
        "a whole cycle of markers": (at[0], at[8]),
        "the last intervals": (at[-2] - 2, len(frame) - 2),
    }
    for start, end in holes.values():
        with pytest.raises(BadFrame, match="corrupt"):
            Picture(frame[:start] + frame[end:])


def test_a_padded_grey_wall_has_lost_nothing():
    wall = saved(Image.new("RGB", (100, 70), (128, 128, 128)), restart_marker_blocks=4)
    assert Picture(padded(wall)).size == (100, 70)


def test_a_harmless_warning_hides_no_loss():
    stray = FRAME.replace(b"\xff\xdb", b"stray\xff\xdb", 1)
    assert difference(stray, UPRIGHT) < 1
    with pytest.raises(BadFrame, match="corrupt"):
        Picture(stray[:3000] + stray[5000:])


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("PNG", "RGBA"), ("PNG", "P"), ("PNG", "L"), ("BMP", "RGB"), ("TIFF", "RGB"), ("WEBP", "RGB")],
)
def test_other_formats_are_read_whole_or_not_at_all(kind, mode):
    image = UPRIGHT.reduce(2).convert(mode)
    data = saved(image, kind, lossless=True)
    assert difference(data, image) < 2 and Picture(data).jpeg.startswith(b"\xff\xd8")
    with pytest.raises(BadFrame, match="corrupt"):
        Picture(data[: len(data) // 2])


def test_sixteen_bits_are_scaled_and_not_clipped():
    grey = UPRIGHT.convert("L")
    assert difference(saved(Image.fromarray(np.asarray(grey, np.uint16) * 257), "PNG"), grey) < 1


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
    with pytest.raises(BadFrame, match="limit"):
        Picture(saved(Image.new("1", (7000, 7000)), "PNG"))


@given(st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), max_size=4))
def test_a_damaged_header_gives_a_refusal_or_a_picture_of_its_stated_size(changes):
    data = bytearray(FRAME)
    for at, value in changes:
        data[at] = value
    with suppress(BadFrame):
        picture = Picture(bytes(data))
        assert picture.grey(99999).shape[::-1] == picture.size
