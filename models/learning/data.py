"""A survey as training reads it. What the networks and the estimators both need is made once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rigd.models.errors import ModelError
from rigd.models.fingerprinting.description import CameraLayout, Description, Position
from rigd.models.fingerprinting.image_features import picture_inputs
from rigd.models.fingerprinting.lite import Floats
from rigd.models.fingerprinting.radio_features import RadioFeatures
from rigd.models.fingerprinting.settings import INPUTS
from rigd.models.learning.floor import Floor
from rigd.models.learning.gallery import Encoder, Gallery, make_gallery, pretrained_encoder
from rigd.models.learning.picture_survey import Album, Keyframe, keyframes
from rigd.models.learning.radio_survey import radio_layout, read_features
from rigd.models.learning.selection import Selection
from rigd.models.learning.settings import GALLERY
from rigd.models.learning.trials import make_trials
from rigd.models.memo import Memo, afresh
from rigd.models.observation import Progress, Survey


class TrainingData:
    """`radio` and `pictures` are None where fewer than two marks have that sensor."""

    def __init__(
        self,
        survey: Survey,
        selection: Selection,
        seed: int,
        progress: Progress,
        memo: Memo = afresh,
    ) -> None:
        self.survey, self.progress, self._seed = survey, progress, seed
        self._memo, self._luck = memo, self._lots()
        self.floor = Floor(survey)
        self.trials = make_trials(survey, self.floor, self._luck)
        self.visit_marks = np.array([visit.mark for visit in survey.visits])
        cameras = selection.camera_indices(survey)
        self.radio = radio_layout(survey, selection, progress, memo)
        self.pictures: CameraLayout | None = None
        self.keyframes: list[Keyframe] = []
        if survey.cameras:
            fov_deg = float(np.median([camera.fov_deg for camera in survey.cameras]))
            layout = CameraLayout(
                cameras=len(survey.cameras),
                fov_deg=min(fov_deg, INPUTS.max_fov_deg),
                chosen=cameras,
            )
            self.keyframes = keyframes(Album(survey, layout, memo), progress)
            if len({self.visit_marks[keyframe.visit] for keyframe in self.keyframes}) >= 2:
                self.pictures = layout
        if not (self.radio or self.pictures):
            raise ModelError(
                "training needs usable CSI or pictures from at least two reference marks"
            )

    def rng(self, purpose: str) -> np.random.Generator:
        """Each purpose has its own numbers, so that leaving one step out changes no other."""
        return np.random.default_rng([self._seed, *purpose.encode(errors="replace")])

    def _lots(self) -> NDArray[np.float64]:
        """A large survey is sampled by each visit's lot, which no other visit changes."""
        names = self.survey.mark_names
        return np.array(
            [self.rng(f"{names[one.mark]} {one.day}").random() for one in self.survey.visits]
        )

    def described(self, radius_factors: dict[str, float], position: Position = "mean") -> bytes:
        """A family's JSON file."""
        description = Description(
            marks_xy=self.floor.marks_xy.tolist(),
            spacing_m=self.floor.spacing_m,
            radio=self.radio,
            pictures=self.pictures,
            radius_factors=radius_factors,
            position=position,
        )
        return description.model_dump_json().encode()

    def picture_samples(self) -> list[dict[str, Floats]]:
        """A few frame sets as tensors, on which to check an export."""
        assert self.pictures
        used = self.pictures.used
        return [picture_inputs(one.frame_set.pictures, used) for one in self.keyframes[:2]]

    @cached_property
    def radio_features(self) -> tuple[RadioFeatures, RadioFeatures]:
        """Of every visit, and of the trials' readings."""
        assert self.radio
        return read_features(
            self.survey, self.radio, self.trials, self.rng("packets"), self.progress
        )

    @cached_property
    def strips(self) -> Gallery:
        """The keyframes and trials, as the pretrained CNN describes them."""
        assert self.pictures
        drawn = sorted(self.keyframes, key=lambda keyframe: self._luck[keyframe.visit])
        encode = pretrained_encoder(drawn, self.pictures, self._memo, self.progress)
        return self.gallery(encode, 1, GALLERY.zooms)

    def gallery(self, encode: Encoder, frame_sets: int, zooms: Sequence[float]) -> Gallery:
        """The trials' pictures are the same in every gallery."""
        return make_gallery(
            Album(self.survey, encode.frozen.layout, self._memo),
            self.keyframes,
            self.trials,
            encode,
            frame_sets,
            zooms,
            self._seed,
            self.progress,
        )
