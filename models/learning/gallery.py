"""A survey's pictures after the fixed first layers of a CNN, to be learned from many times."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.description import CameraLayout
from rigd.models.fingerprinting.image_features import HEIGHT, WIDTH, on_cylinder, picture_inputs
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import Tensor
from rigd.models.learning.framework import tf
from rigd.models.learning.mobilenet import MobileNet
from rigd.models.learning.picture_survey import FrameSet, Keyframe, frame_set, readings_of
from rigd.models.learning.settings import GALLERY
from rigd.models.learning.strips import StripProjection
from rigd.models.learning.trials import Trials
from rigd.models.observation import Progress, Survey

# From (pictures, HEIGHT, WIDTH, 3) to (pictures, rows, columns, channels).
Encoder = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Gallery:
    """One row for each frame set: first the trials' readings, in their order, then stored views."""

    encode: Encoder
    encoded: NDArray[np.float16]  # (sets, cameras, rows, columns, channels)
    details: Floats  # (sets, cameras): what each picture counts
    shown: NDArray[np.bool_]  # (sets, cameras): whether there is one
    visit: NDArray[np.intp]
    mark: NDArray[np.intp]
    altered: NDArray[np.bool_]  # zoomed or disturbed


def pretrained_encoder(
    keyframes: Sequence[Keyframe], fov_deg: float, rng: np.random.Generator, progress: Progress
) -> Encoder:
    """MobileNet, and a projection of its upright strips that is fitted to these pictures."""
    cnn = MobileNet()
    every = [picture for keyframe in keyframes for picture in keyframe.pictures.values()]
    chosen = rng.permutation(len(every))[: GALLERY.max_pictures_for_projection].tolist()
    run, depths = _compiled(cnn, len(GALLERY.variants)), []
    for at in progress(chosen, "fitting the descriptors"):
        variants = [on_cylinder(every[at], fov_deg, *variant) for variant in GALLERY.variants]
        images = picture_inputs(dict(enumerate(variants)), range(len(variants)))["images"]
        depths.append(run(tf.constant(images)))
    projection = StripProjection([np.stack(depth) for depth in zip(*depths, strict=True)])
    return lambda images: projection(cnn(images))


def make_gallery(
    survey: Survey,
    layout: CameraLayout,
    keyframes: Sequence[Keyframe],
    trials: Trials,
    encode: Encoder,
    frame_sets: int,
    zooms: Sequence[float],
    rng: np.random.Generator,
    progress: Progress,
) -> Gallery:
    """With up to `frame_sets` of each keyframe's visit, at each of the `zooms`."""
    affordable = GALLERY.max_pictures // (len(keyframes) * len(zooms) * len(layout.used))

    def sets() -> Iterator[tuple[int, FrameSet, bool]]:
        for index in progress(trials.visits.tolist(), "describing the trials' pictures"):
            for number, pictures in enumerate(readings_of(survey.visits[index], layout, rng)):
                yield index, pictures, number > 0
        for keyframe in progress(keyframes, "describing the survey's pictures"):
            visit = survey.visits[keyframe.visit]
            count = max(min(frame_sets, visit.frame_sets, affordable), 1)
            for at in (number * visit.frame_sets // count for number in range(count)):
                pictures = frame_set(visit, at, layout) if at else keyframe.pictures
                for zoom in zooms:
                    zoomed = {
                        c: on_cylinder(one, layout.fov_deg, zoom) for c, one in pictures.items()
                    }
                    yield keyframe.visit, zoomed, zoom != 1

    run, rows = _compiled(encode, len(layout.used)), []
    for index, pictures, altered in sets():
        inputs = picture_inputs(pictures, layout.used)
        encoded = run(tf.constant(inputs["images"])).numpy().astype(np.float16)
        shown = [camera in pictures for camera in layout.used]
        rows.append((encoded, inputs["details"], shown, index, survey.visits[index].mark, altered))
    return Gallery(encode, *map(np.array, zip(*rows, strict=True)))


def _compiled(function: Callable[[Tensor], Tensor], pictures: int) -> Tensor:
    images = tf.TensorSpec((pictures, HEIGHT, WIDTH, 3))
    return tf.function(function, autograph=False).get_concrete_function(images)
