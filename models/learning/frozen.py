"""Frame sets after the frozen layers of a CNN. They depend on no other take, so they are kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rigd.models.fingerprinting.description import CameraLayout
from rigd.models.fingerprinting.image_features import on_cylinder, picture_inputs
from rigd.models.fingerprinting.lite import Floats
from rigd.models.learning.descent import Tensor, Tensors
from rigd.models.learning.export import Sample, export, export_after
from rigd.models.learning.framework import keras, tf
from rigd.models.learning.picture_survey import FrameSet, Pictures, disturbed
from rigd.models.memo import Arrays, Memo, afresh

# From (pictures, HEIGHT, WIDTH, 3) to their activations at one depth or more.
Layers = Callable[[Tensor], list[Tensor]]

_DEPTH = "depth_"


def depths_in(tensors: Tensors) -> list[Tensor]:
    """The frozen layers' outputs among these, in their order."""
    return [tensors[name] for name in sorted(tensors) if name.startswith(_DEPTH)]


@dataclass(frozen=True)
class Activations:
    """Of one frame set, by camera."""

    depths: list[NDArray[np.float16]]
    details: Floats  # what each picture counts
    shown: NDArray[np.bool_]  # whether there is one


class Frozen:
    def __init__(
        self, layers: Layers, layout: CameraLayout, name: str = "", memo: Memo = afresh
    ) -> None:
        """`name` tells these layers from any others in the memo."""
        self._layers, self.layout, self._memo = layers, layout, memo
        self._name = f"{name} {tf.__version__} {layout!r}"
        self._run = tf.function(self._halved, autograph=False)

    def view(self, seen: FrameSet, zoom: float = 1, turn: float = 0) -> Activations:
        fov_deg, pictures = self.layout.fov_deg, seen.pictures
        return self._recalled(
            f"{seen.digest} zoom {zoom:f} turn {turn:f}",
            lambda: {at: on_cylinder(one, fov_deg, zoom, turn) for at, one in pictures.items()},
        )

    def disturbed(self, seen: FrameSet, seed: int, round_: int) -> Activations:
        """The pictures themselves seed their disturbance."""
        inputs = f"{seen.digest} seed {seed} round {round_}"
        return self._recalled(
            inputs,
            lambda: disturbed(
                seen.pictures, self.layout.fov_deg, np.random.default_rng([*inputs.encode()])
            ),
        )

    def export(self, file: str, model: keras.Model, samples: Sequence[Sample]) -> bytes:
        """These layers and then the model, which takes their outputs, as one file."""

        def converted() -> Arrays:
            images = [{"images": sample["images"]} for sample in samples]
            content = export(file, keras.Model(), images, lambda one: self._named(one["images"]))
            return {"file": np.frombuffer(content, np.uint8)}

        front = self._memo(f"{self._name} converted", converted)["file"]
        return export_after(front.tobytes(), file, model, samples)

    def _named(self, images: Tensor) -> Tensors:
        return {f"{_DEPTH}{number}": depth for number, depth in enumerate(self._layers(images))}

    def _halved(self, images: Tensor) -> Tensors:
        return {name: tf.cast(depth, tf.float16) for name, depth in self._named(images).items()}

    def _recalled(self, inputs: str, pictures: Callable[[], Pictures]) -> Activations:
        arrays = self._memo(f"{self._name} {inputs}", lambda: self._activations(pictures()))
        return Activations(depths_in(arrays), arrays["details"], arrays["shown"])

    def _activations(self, pictures: Pictures) -> Arrays:
        inputs = picture_inputs(pictures, self.layout.used)
        depths = self._run(tf.constant(inputs["images"]))
        shown = np.array([camera in pictures for camera in self.layout.used])
        named = {name: depth.numpy() for name, depth in depths.items()}
        return named | {"details": inputs["details"], "shown": shown}
