"""Answer with three .tflite files: one for the radio, one for the pictures, one that fuses them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rigd.models.errors import ModelError
from rigd.models.estimate import Estimate
from rigd.models.fingerprinting.belief import position_and_spread
from rigd.models.fingerprinting.description import Description, Family, content, file_of, parsed
from rigd.models.fingerprinting.image_features import on_cylinder, picture_inputs, thumbnail
from rigd.models.fingerprinting.lite import Floats, LiteNetwork, Shapes, shapes_of
from rigd.models.fingerprinting.radio_features import RadioFeatures, radio_features
from rigd.models.fingerprinting.settings import BELIEF
from rigd.models.observation import Observation, Radio, Views


@dataclass(frozen=True)
class Answer:
    """What one file made of an observation."""

    method: str
    outputs: Mapping[str, Floats]
    used_radio: bool
    used_cameras: tuple[int, ...]

    @property
    def feature(self) -> Floats:
        return self.outputs["feature"]

    @property
    def belief(self) -> Floats:
        return self.outputs["belief"]


@dataclass(frozen=True)
class Pictures:
    """A frame set as tensors."""

    inputs: Mapping[str, Floats]
    cameras: tuple[int, ...]


class TwoStream:
    """One family among a model's files. Use it from one thread at a time."""

    def __init__(self, files: Mapping[str, bytes], family: Family) -> None:
        self.family = family
        self.description = described = parsed(Description, files, family.description_file)
        self._marks_xy = np.array(described.marks_xy)
        self._networks: dict[str, LiteNetwork] = {}

        def load(method: str, inputs: Shapes) -> tuple[int, ...]:
            file, outputs = file_of(method), {"feature": None, "belief": (len(self._marks_xy),)}
            self._networks[method] = LiteNetwork(file, content(files, file), inputs, outputs)
            return self.output_shapes(method)["feature"]

        features = {}
        if described.radio:
            silence = self._radio_inputs(radio_features(None, described.radio))
            features["radio"] = load(family.radio, shapes_of(silence))
        if described.pictures:
            darkness = picture_inputs({}, described.pictures.used)
            features["pictures"] = load(family.pictures, shapes_of(darkness))
        if described.radio and described.pictures:
            load(family.fused, features)
        if self._networks.keys() != described.radius_factors.keys():
            raise ModelError(f"{family.description_file}: its radii are not those of its methods")
        self.sensors = frozenset(features)
        self.methods = tuple(method for method in family.methods if method in self._networks)

    def output_shapes(self, method: str) -> Shapes:
        return self._networks[method].output_shapes

    def locate(self, method: str, observation: Observation) -> Estimate:
        """A coarse position, or `Estimate()` if the method has nothing to go by."""
        return self.estimate(self.answer(method, observation))

    def answer(self, method: str, observation: Observation) -> Answer | None:
        """The file's own outputs. With one sensor, the fusion's are those of that sensor's file."""
        family = self.family
        if method not in family.methods:
            raise ModelError(f"no method is called {method!r}: use {', '.join(family.methods)}")
        radio = self.hear(observation.radio) if method != family.pictures else None
        pictures = self.see(observation.views) if method != family.radio else None
        return self.fuse(self.from_radio(radio), self.from_pictures(pictures))

    def inputs(self, observation: Observation) -> dict[str, Floats]:
        """The tensors that the files are given, for each sensor that has anything."""
        radio, pictures = self.hear(observation.radio), self.see(observation.views)
        return {
            **(self._radio_inputs(radio) if radio else {}),
            **(pictures.inputs if pictures else {}),
        }

    def hear(self, radio: Radio | None) -> RadioFeatures | None:
        if self.description.radio is None:
            return None
        features = radio_features(radio, self.description.radio)
        return features if np.isfinite(features.levels_dbm).any() else None

    def see(self, views: Views) -> Pictures | None:
        layout = self.description.pictures
        if layout is None or not (seen := layout.seen(views)):
            return None
        pixels = {at: on_cylinder(thumbnail(view), layout.fov_deg) for at, view in seen.items()}
        return Pictures(picture_inputs(pixels, layout.used), tuple(seen))

    def from_radio(self, radio: RadioFeatures | None) -> Answer | None:
        return self._run(self.family.radio, self._radio_inputs(radio), ()) if radio else None

    def from_pictures(self, pictures: Pictures | None) -> Answer | None:
        if pictures is None:
            return None
        return self._run(self.family.pictures, pictures.inputs, pictures.cameras)

    def fuse(self, radio: Answer | None, pictures: Answer | None) -> Answer | None:
        if radio is None or pictures is None:
            return radio or pictures
        if pictures.belief.max() < pictures.belief.min() * np.exp(BELIEF.least_telling):
            return radio
        features = {"radio": radio.feature, "pictures": pictures.feature}
        return self._run(self.family.fused, features, pictures.used_cameras)

    def estimate(self, answer: Answer | None, widening: float = 1) -> Estimate:
        if answer is None:
            return Estimate()
        described = self.description
        xy, spread_m = position_and_spread(
            answer.belief, self._marks_xy, described.spacing_m, described.position
        )
        return Estimate(
            status="coarse",
            xy=(float(xy[0]), float(xy[1])),
            radius95_m=float(widening * spread_m * described.radius_factors[answer.method]),
            belief=answer.belief,
            used_radio=answer.used_radio,
            used_cameras=answer.used_cameras,
        )

    def _radio_inputs(self, radio: RadioFeatures) -> dict[str, Floats]:
        return (radio.amplitudes() if self.family.amplitudes_only else radio).inputs()

    def _run(self, method: str, inputs: Mapping[str, Floats], cameras: tuple[int, ...]) -> Answer:
        outputs = self._networks[method](inputs)
        if not np.isfinite(outputs["belief"]).all():
            raise ModelError(f"{file_of(method)}: its answer is not a number; train again")
        return Answer(method, outputs, method != self.family.pictures, cameras)
