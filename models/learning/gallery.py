"""A survey's pictures after the fixed first layers of a CNN, to be learned from many times."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.description import CameraLayout
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import Tensor, Tensors
from rigd.models.learning.framework import tf
from rigd.models.learning.frozen import Activations, Frozen, depths_in
from rigd.models.learning.mobilenet import MobileNet
from rigd.models.learning.picture_survey import Album, Keyframe
from rigd.models.learning.settings import GALLERY, TRIALS
from rigd.models.learning.strips import StripProjection
from rigd.models.learning.trials import Trials
from rigd.models.memo import Memo
from rigd.models.observation import Progress

_AT_ONCE = 16  # frame sets; for one alone, TensorFlow's calls cost more than its sums


@dataclass(frozen=True)
class Encoder:
    """From what the frozen layers give to (pictures, rows, columns, channels)."""

    frozen: Frozen
    project: Callable[[Sequence[Tensor]], Tensor]  # their activations, as fitted to the survey

    def __call__(self, inputs: Tensors) -> Tensor:
        return self.project(depths_in(inputs))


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
        [frozen.view(keyframe.frame_set, *variant) for variant in GALLERY.variants]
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
    album: Album,
    keyframes: Sequence[Keyframe],
    trials: Trials,
    encode: Encoder,
    frame_sets: int,
    zooms: Sequence[float],
    seed: int,
    progress: Progress,
) -> Gallery:
    """With up to `frame_sets` of each keyframe's visit, at each of the `zooms`."""
    survey, layout, frozen = album.survey, album.layout, encode.frozen
    affordable = GALLERY.max_pictures // (len(keyframes) * len(zooms) * len(layout.used))

    def sets() -> Iterator[tuple[int, Activations, bool]]:
        for index in progress(trials.visits.tolist(), "describing the trials' pictures"):
            pictures = album.frame_set(index, survey.visits[index].frame_sets - 1)
            yield index, frozen.view(pictures), False
            for round_ in range(1, TRIALS.rounds):
                yield index, frozen.disturbed(pictures, seed, round_), True
        for keyframe in progress(keyframes, "describing the survey's pictures"):
            visit = survey.visits[keyframe.visit]
            count = max(min(frame_sets, visit.frame_sets, affordable), 1)
            for at in (number * visit.frame_sets // count for number in range(count)):
                pictures = album.frame_set(keyframe.visit, at) if at else keyframe.frame_set
                for zoom in zooms:
                    yield keyframe.visit, frozen.view(pictures, zoom), zoom != 1

    waiting, encoded, rows = sets(), [], []
    while some := list(islice(waiting, _AT_ONCE)):
        depths = zip(*(one.depths for _, one, _ in some), strict=True)
        projected = encode.project([tf.cast(np.concatenate(depth), tf.float32) for depth in depths])
        encoded += np.split(tf.cast(projected, tf.float16).numpy(), len(some))
        rows += [(one.details, one.shown, at, survey.visits[at].mark, new) for at, one, new in some]
    return Gallery(encode, np.array(encoded), *map(np.array, zip(*rows, strict=True)))
