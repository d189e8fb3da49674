"""Answer with the trained networks, in LiteRT."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import ValidationError

from rigd.models.errors import ModelError
from rigd.models.estimate import Estimate
from rigd.models.fingerprinting.belief import position_and_spread
from rigd.models.fingerprinting.description import DESCRIPTION_FILE, NETWORK_FILES, Description
from rigd.models.fingerprinting.image_features import on_cylinder, picture_inputs, thumbnail
from rigd.models.fingerprinting.lite import Floats, LiteNetwork
from rigd.models.fingerprinting.radio_features import radio_features
from rigd.models.fingerprinting.settings import BELIEF
from rigd.models.observation import Observation, Radio, Views


@dataclass(frozen=True)
class Answer:
    """What one network made of an observation."""

    method: str
    feature: Floats
    belief: Floats
    used_radio: bool
    used_cameras: tuple[int, ...]


class CoarseLocator:
    """The networks among a model's files. Use it from one thread at a time."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._description = _read_description(files)
        self._marks_xy = np.array(self._description.marks_xy)
        by_mark = (len(self._marks_xy),)
        self._networks = {
            method: LiteNetwork(
                NETWORK_FILES[method],
                _content(files, NETWORK_FILES[method]),
                {name: tensor.shape for name, tensor in inputs.items()},
                {"feature": by_mark, "belief": by_mark},
            )
            for method, inputs in _blank_inputs(self._description).items()
        }
        if self._networks.keys() != self._description.radius_factors.keys():
            raise ModelError(f"{DESCRIPTION_FILE}: its radii are not those of its networks")
        layouts = {"radio": self._description.radio, "pictures": self._description.pictures}
        self.sensors = frozenset(sensor for sensor, layout in layouts.items() if layout)
        self.methods = tuple(method for method in NETWORK_FILES if method in self._networks)

    def locate(self, method: str, observation: Observation) -> Estimate:
        """A coarse position, or `Estimate()` if the method has nothing to go by."""
        return self._estimate(self.answer(method, observation))

    def locate_both(self, observation: Observation) -> tuple[Estimate, Estimate]:
        """MI-FRM's estimate and LC-DNN's, for the cost of the former."""
        radio = self._from_radio(observation.radio)
        fused = self._fuse(radio, self._from_pictures(observation.views))
        return self._estimate(fused), self._estimate(radio)

    def locate_radio(self, observation: Observation) -> Estimate:
        """The best estimate from Wi-Fi alone. It is cheap enough for every tracked frame."""
        return self._estimate(self._from_radio(observation.radio))

    def answer(self, method: str, observation: Observation) -> Answer | None:
        """The network's own outputs. With one sensor, MI-FRM's are that sensor's network's."""
        if method not in NETWORK_FILES:
            raise ModelError(f"no network is called {method!r}: use {', '.join(NETWORK_FILES)}")
        radio = self._from_radio(observation.radio) if method != "sc-afn" else None
        pictures = self._from_pictures(observation.views) if method != "lc-dnn" else None
        return self._fuse(radio, pictures)

    def _estimate(self, answer: Answer | None) -> Estimate:
        if answer is None:
            return Estimate()
        spacing_m = self._description.spacing_m
        xy, spread_m = position_and_spread(answer.belief, self._marks_xy, spacing_m)
        return Estimate(
            status="coarse",
            xy=(float(xy[0]), float(xy[1])),
            radius95_m=float(spread_m * self._description.radius_factors[answer.method]),
            belief=answer.belief,
            used_radio=answer.used_radio,
            used_cameras=answer.used_cameras,
        )

    def _fuse(self, radio: Answer | None, pictures: Answer | None) -> Answer | None:
        if radio is None or pictures is None:
            return radio or pictures
        if np.ptp(pictures.feature) < BELIEF.least_telling:
            return radio
        features = {"radio": radio.feature, "pictures": pictures.feature}
        return self._run("mi-frm", features, pictures.used_cameras)

    def _from_radio(self, radio: Radio | None) -> Answer | None:
        if self._description.radio is None:
            return None
        inputs = radio_features(radio, self._description.radio).inputs()
        return self._run("lc-dnn", inputs, ()) if inputs["heard"].any() else None

    def _from_pictures(self, views: Views) -> Answer | None:
        layout = self._description.pictures
        if layout is None:
            return None
        seen = {at: view for at, view in enumerate(views[: layout.cameras]) if view is not None}
        if not seen:
            return None
        pictures = [on_cylinder(thumbnail(view), layout.fov_deg) for view in seen.values()]
        return self._run("sc-afn", picture_inputs(pictures, layout.cameras), tuple(seen))

    def _run(self, method: str, inputs: Mapping[str, Floats], cameras: tuple[int, ...]) -> Answer:
        outputs = self._networks[method](inputs)
        if not np.isfinite(outputs["belief"]).all():
            raise ModelError(f"{NETWORK_FILES[method]}: its answer is not a number; train again")
        return Answer(method, outputs["feature"], outputs["belief"], method != "sc-afn", cameras)


def _content(files: Mapping[str, bytes], name: str) -> bytes:
    if name not in files:
        raise ModelError(f"{name}: missing from the model")
    return files[name]


def _read_description(files: Mapping[str, bytes]) -> Description:
    try:
        return Description.model_validate_json(_content(files, DESCRIPTION_FILE))
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"])
        raise ModelError(f"{DESCRIPTION_FILE}: {where}{first['msg']}") from error


def _blank_inputs(description: Description) -> dict[str, dict[str, Floats]]:
    """By method, tensors of the shapes that its network must take."""
    inputs = {}
    if description.radio:
        inputs["lc-dnn"] = radio_features(None, description.radio).inputs()
    if description.pictures:
        inputs["sc-afn"] = picture_inputs([], description.pictures.cameras)
    if description.radio and description.pictures:
        feature = np.zeros(len(description.marks_xy), np.float32)
        inputs["mi-frm"] = {"radio": feature, "pictures": feature}
    return inputs
