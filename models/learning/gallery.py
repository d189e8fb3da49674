"""A survey's pictures after the fixed first layers of a CNN, to be learned from many times."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.description import CameraLayout
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import Tensor
from rigd.models.learning.framework import tf
from rigd.models.learning.frozen import Activations, Frozen
from rigd.models.learning.mobilenet import MobileNet
from rigd.models.learning.picture_survey import Keyframe, frame_set
from rigd.models.learning.settings import GALLERY, TRIALS
from rigd.models.learning.strips import StripProjection
from rigd.models.learning.trials import Trials
from rigd.models.memo import Memo
from rigd.models.observation import Progress, Survey


@dataclass(frozen=True)
class Encoder:
    """From (pictures, HEIGHT, WIDTH, 3) to (pictures, rows, columns, channels)."""

    frozen: Frozen
    project: Callable[[Sequence[Tensor]], Tensor]  # their activations, as fitted to the survey

    def __call__(self, images: Tensor) -> Tensor:
        return self.project(self.frozen.layers(images))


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
    keyframes: Sequence[Keyframe], layout: CameraLayout, memo: Memo, progress: Progress
) -> Encoder:
    """MobileNet, and a projection of its upright strips that is fitted to the first keyframes."""
    cnn = MobileNet()
    frozen = Frozen(cnn, layout, cnn.digest(), memo)
    chosen = keyframes[: max(GALLERY.max_pictures_for_projection // len(layout.used), 2)]
    sets = [
        [frozen.view(keyframe.pictures, *variant) for variant in GALLERY.variants]
        for keyframe in progress(chosen, "fitting the descriptors")
    ]
    depths = [
        np.concatenate(
            [np.stack([one.depths[at][one.shown] for one in views], 1) for views in sets]
        )
        for at in range(len(sets[0][0].depths))
    ]
    return Encoder(frozen, StripProjection(depths))


def make_gallery(
    survey: Survey,
    keyframes: Sequence[Keyframe],
    trials: Trials,
    encode: Encoder,
    frame_sets: int,
    zooms: Sequence[float],
    seed: int,
    progress: Progress,
) -> Gallery:
    """With up to `frame_sets` of each keyframe's visit, at each of the `zooms`."""
    frozen, layout = encode.frozen, encode.frozen.layout
    affordable = GALLERY.max_pictures // (len(keyframes) * len(zooms) * len(layout.used))

    def sets() -> Iterator[tuple[int, Activations, bool]]:
        for index in progress(trials.visits.tolist(), "describing the trials' pictures"):
            visit = survey.visits[index]
            pictures = frame_set(visit, visit.frame_sets - 1, layout)
            yield index, frozen.view(pictures), False
            for round_ in range(1, TRIALS.rounds):
                yield index, frozen.disturbed(pictures, seed, round_), True
        for keyframe in progress(keyframes, "describing the survey's pictures"):
            visit = survey.visits[keyframe.visit]
            count = max(min(frame_sets, visit.frame_sets, affordable), 1)
            for at in (number * visit.frame_sets // count for number in range(count)):
                pictures = frame_set(visit, at, layout) if at else keyframe.pictures
                for zoom in zooms:
                    yield keyframe.visit, frozen.view(pictures, zoom), zoom != 1

    def projected(*depths: Tensor) -> Tensor:
        return tf.cast(encode.project([tf.cast(one, tf.float32) for one in depths]), tf.float16)

    project, rows = tf.function(projected, autograph=False), []
    for index, one, altered in sets():
        encoded = project(*one.depths).numpy()
        rows.append((encoded, one.details, one.shown, index, survey.visits[index].mark, altered))
    return Gallery(encode, *map(np.array, zip(*rows, strict=True)))
