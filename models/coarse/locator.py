"""The method `coarse`: rigd's own estimators and the paper's networks, joined."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from rigd.models.coarse.level_map import LEVEL_MAP_FILE, LevelMap
from rigd.models.coarse.settings import JOIN
from rigd.models.estimate import Estimate
from rigd.models.fingerprinting.description import ESTIMATORS, content
from rigd.models.fingerprinting.lite import LiteNetwork
from rigd.models.fingerprinting.two_stream import Answer, Pictures, TwoStream
from rigd.models.learning.settings import FLOOR
from rigd.models.networks.runtime import HEAD_FILE, Networks
from rigd.models.observation import Observation, Radio


class CoarseLocator:
    """All that a model knows before landmarks. Use it from one thread at a time."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.networks = Networks(files)
        record = self.networks.record
        # A model of format 1 has the estimators alone, under the networks' names.
        self.estimators = TwoStream(files, ESTIMATORS) if record else self.networks
        self.sensors = self.estimators.sensors
        self.level_map = None
        if (layout := self.estimators.description.radio) and LEVEL_MAP_FILE in files:
            self.level_map = LevelMap.from_bytes(files[LEVEL_MAP_FILE], layout)
        openness = FLOOR.openness(self.estimators.description.spacing_m)
        self._radio_power = JOIN.radio_network_power * openness
        self._from_radio = lru_cache(1)(self._hear)  # a doubtful fix asks again
        self._head = None
        if record and record.recipe.sc_afn.cnn == "pretrained" and "pictures" in self.sensors:
            strips = self.estimators.output_shapes(ESTIMATORS.pictures)["strips"]
            inputs = {"encoded": strips, "details": strips[:1]}
            outputs = self.networks.output_shapes(self.networks.family.pictures)
            self._head = LiteNetwork(HEAD_FILE, content(files, HEAD_FILE), inputs, outputs)

    def locate(self, observation: Observation) -> Estimate:
        """From both sensors, or from the one that has anything; else `Estimate()`."""
        matched_csi, lc_dnn = self._from_radio(observation.radio)
        pictures = self.estimators.see(observation.views)
        matched_views = self.estimators.from_pictures(pictures)
        own = self.estimators.fuse(matched_csi, matched_views)
        if own is matched_csi or not (own and pictures and matched_views):
            return self._joined(matched_csi, lc_dnn)
        if self.networks is self.estimators:
            return self.estimators.estimate(own)
        return self._joined(own, self.networks.fuse(lc_dnn, self._sc_afn(pictures, matched_views)))

    def locate_radio(self, observation: Observation) -> Estimate:
        """From Wi-Fi alone. It is cheap enough for every tracked frame."""
        return self._joined(*self._from_radio(observation.radio))

    def locate_own(self, method: str, observation: Observation) -> Estimate:
        """By one of rigd's own estimators."""
        names = dict(zip(ESTIMATORS.methods, self.estimators.family.methods, strict=True))
        return self.estimators.locate(names[method], observation)

    def _hear(self, radio: Radio | None) -> tuple[Answer | None, Answer | None]:
        heard = self.estimators.hear(radio)
        network = None if self.networks is self.estimators else self.networks.from_radio(heard)
        return self.estimators.from_radio(heard), network

    def _sc_afn(self, pictures: Pictures, matched: Answer) -> Answer | None:
        """The view matcher has run the pretrained layers already."""
        if self._head is None:
            return self.networks.from_pictures(pictures)
        inputs = {"encoded": matched.outputs["strips"], "details": pictures.inputs["details"]}
        return Answer(self.networks.family.pictures, self._head(inputs), False, pictures.cameras)

    def _joined(self, own: Answer | None, network: Answer | None) -> Estimate:
        if not (own and network):
            return self.estimators.estimate(own)
        power = JOIN.network_power if own.used_cameras else self._radio_power
        opinion = network.belief / network.belief.max() + JOIN.least_belief
        product = own.belief * opinion**power
        joined = replace(own, outputs={"belief": product / product.sum()})
        # Agreeing narrows the belief, though both have seen the same readings.
        return self.estimators.estimate(joined, widening=(1 + power) ** 0.5)
