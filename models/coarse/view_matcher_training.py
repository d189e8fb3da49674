"""Train SC-AFN on a survey."""

from collections.abc import Callable, Sequence

import numpy as np

from rigd.models.coarse.settings import VIEW_MATCHER
from rigd.models.coarse.view_matcher import ViewMatcher
from rigd.models.fingerprinting.description import CameraLayout
from rigd.models.fingerprinting.image_features import (
    HEIGHT,
    WIDTH,
    Pixels,
    detail,
    on_cylinder,
    picture_inputs,
)
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import (
    Tensor,
    Tensors,
    as_feature,
    cross_entropy,
    descend,
    settling_adam,
    without,
)
from rigd.models.learning.export import export
from rigd.models.learning.floor import Floor
from rigd.models.learning.framework import tf
from rigd.models.learning.mobilenet import MobileNet
from rigd.models.learning.picture_survey import frame_set, readings_of
from rigd.models.learning.strips import LENGTH, StripProjection
from rigd.models.learning.trials import Trained, Trials
from rigd.models.observation import Progress, Survey

_PICTURES_AT_ONCE = 4
_MAX_PICTURES_FOR_PROJECTION = 256
# Zoom and turn: the changes that a strip's descriptor should ignore, after the unchanged one.
_VARIANTS = ((1, 0), (1.2, 0), (1 / 1.2, 0), (1, 0.1))


def stored_thumbnails(survey: Survey, progress: Progress) -> list[list[Pixels]]:
    """By mark, every camera's picture from its latest visits."""
    stored: list[list[list[Pixels]]] = [[] for _ in survey.marks_xy]
    if survey.cameras:
        affordable = VIEW_MATCHER.enough_pictures // (len(stored) * len(survey.cameras))
        most = min(max(affordable, 1), VIEW_MATCHER.max_visits_of_mark)
        for visit in progress(survey.visits[::-1], "SC-AFN: reading the pictures"):
            if len(stored[visit.mark]) < most and (pictures := frame_set(visit, 0)):
                stored[visit.mark].append(pictures)
    return [[picture for pictures in visits for picture in pictures] for visits in stored]


def train_view_matcher(
    survey: Survey,
    layout: CameraLayout,
    thumbnails: Sequence[Sequence[Pixels]],
    floor: Floor,
    trials: Trials,
    rng: np.random.Generator,
    progress: Progress,
) -> Trained:
    """Store the strips of each mark's thumbnails, then fit the dense layer by cross-entropy."""
    cnn = MobileNet()
    projection = _fit_projection(cnn, thumbnails, layout.fov_deg, rng, progress)

    def describe(images: Tensor) -> Tensor:
        return projection(cnn(images))

    pictured = np.array([len(pictures) > 0 for pictures in thumbnails])
    model = ViewMatcher(
        describe, _stored_strips(describe, thumbnails, layout, progress), pictured, floor
    )

    vectors = _compiled(model.vectors)
    sums, counts, shown = [], [], []
    for visit in progress(trials.visits.tolist(), "SC-AFN: trials"):
        for pictures in readings_of(survey.visits[visit], layout.fov_deg, rng):
            details = np.array([detail(picture) for picture in pictures], np.float32)
            sums.append(details @ np.reshape(_each(vectors, pictures), (-1, floor.marks)))
            counts.append(details.sum())
            shown.append(bool(pictures))
    data = {
        "added": model.as_if_left_out(np.array(sums, np.float32)[trials.reading], trials.left_out),
        "cameras": np.array(counts)[trials.reading, None],
        "labels": trials.labels,
        "left_out": trials.left_out,
    }
    answered = np.array(shown)[trials.reading]

    def logits(batch: Tensors) -> Tensor:
        return without(model.logits(batch["added"], batch["cameras"]), batch["left_out"])

    rows, adam = np.flatnonzero(answered), settling_adam(VIEW_MATCHER.rate, VIEW_MATCHER.steps)
    descend(
        lambda batch: cross_entropy(logits(batch), batch),
        model.trainable_weights,
        data,
        rows,
        VIEW_MATCHER.steps,
        adam,
        rng,
    )
    samples = [
        picture_inputs(
            [on_cylinder(one, layout.fov_deg) for one in thumbnails[mark]], layout.cameras
        )
        for mark in np.flatnonzero(pictured)[:4]
    ]
    return Trained(export("sc-afn", model, samples), as_feature(logits(data)).numpy(), answered)


def _compiled(function: Callable[[Tensor], Tensor]) -> Tensor:
    images = tf.TensorSpec((_PICTURES_AT_ONCE, HEIGHT, WIDTH, 3))
    return tf.function(function, autograph=False).get_concrete_function(images)


def _each(function: Callable[[Tensor], Tensor], pictures: Sequence[Pixels]) -> list[Floats]:
    """What a compiled function makes of each picture."""
    results = []
    for start in range(0, len(pictures), _PICTURES_AT_ONCE):
        some = pictures[start : start + _PICTURES_AT_ONCE]
        output = function(tf.constant(picture_inputs(some, _PICTURES_AT_ONCE)["images"])).numpy()
        results += list(output.reshape(_PICTURES_AT_ONCE, -1)[: len(some)])
    return results


def _fit_projection(
    cnn: MobileNet,
    thumbnails: Sequence[Sequence[Pixels]],
    fov_deg: float,
    rng: np.random.Generator,
    progress: Progress,
) -> StripProjection:
    every = [picture for pictures in thumbnails for picture in pictures]
    chosen = rng.permutation(len(every))[:_MAX_PICTURES_FOR_PROJECTION].tolist()
    run, depths = _compiled(cnn), []
    for at in progress(chosen, "SC-AFN: fitting the descriptors"):
        variants = [on_cylinder(every[at], fov_deg, *variant) for variant in _VARIANTS]
        depths.append(run(tf.constant(picture_inputs(variants, _PICTURES_AT_ONCE)["images"])))
    return StripProjection([np.stack(depth) for depth in zip(*depths, strict=True)])


def _stored_strips(
    describe: Callable[[Tensor], Tensor],
    thumbnails: Sequence[Sequence[Pixels]],
    layout: CameraLayout,
    progress: Progress,
) -> Floats:
    """(marks, strips, LENGTH). A mark with fewer strips repeats them, which changes no maximum."""
    run, by_mark = _compiled(describe), []
    for pictures in progress(thumbnails, "SC-AFN: storing the views"):
        zoomed = [
            on_cylinder(one, layout.fov_deg, zoom)
            for one in pictures
            for zoom in VIEW_MATCHER.zooms
        ]
        by_mark.append(np.array(_each(run, zoomed), np.float32).reshape(-1, LENGTH))
    most = max(len(strips) for strips in by_mark)
    return np.stack([np.resize(strips, (most, LENGTH)) for strips in by_mark])
