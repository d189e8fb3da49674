"""Train the three networks on a survey. Importing this imports TensorFlow."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rigd.models.coarse.belief_product_training import train_belief_product
from rigd.models.coarse.csi_matcher_training import train_csi_matcher
from rigd.models.coarse.view_matcher_training import stored_thumbnails, train_view_matcher
from rigd.models.errors import ModelError
from rigd.models.fingerprinting.description import (
    DESCRIPTION_FILE,
    NETWORK_FILES,
    CameraLayout,
    Description,
    RadioLayout,
)
from rigd.models.fingerprinting.settings import INPUTS
from rigd.models.learning.calibration import radius_factor
from rigd.models.learning.floor import Floor
from rigd.models.learning.radio_survey import radio_layout
from rigd.models.learning.trials import Trained, Trials, make_trials
from rigd.models.observation import Progress, Survey


@dataclass(frozen=True)
class Training:
    """The networks of one survey by method, and what they were trained on."""

    floor: Floor
    trials: Trials
    radio: RadioLayout | None
    pictures: CameraLayout | None
    networks: Mapping[str, Trained]

    def files(self) -> dict[str, bytes]:
        """The model's files by name, with each network's radius calibrated."""
        description = Description(
            marks_xy=self.floor.marks_xy.tolist(),
            spacing_m=self.floor.spacing_m,
            radio=self.radio,
            pictures=self.pictures,
            radius_factors={
                method: radius_factor(network, self.trials, self.floor)
                for method, network in self.networks.items()
            },
        )
        files = {NETWORK_FILES[method]: one.tflite for method, one in self.networks.items()}
        return files | {DESCRIPTION_FILE: description.model_dump_json().encode()}


def train_networks(survey: Survey, seed: int, progress: Progress) -> dict[str, bytes]:
    """The model's files by name. The same survey and seed give the same bytes."""
    return train_each(survey, seed, progress).files()


def train_each(survey: Survey, seed: int, progress: Progress) -> Training:
    """Each network that the survey has the sensors for."""
    floor = Floor(survey)
    trial_rng, radio_rng, picture_rng, fusion_rng = np.random.default_rng(seed).spawn(4)
    trials = make_trials(survey, floor, trial_rng)
    trained, pictures = {}, None

    # The pictures go first: a missing download should not cost the wait for the radio.
    thumbnails = stored_thumbnails(survey, progress)
    if sum(len(of_mark) > 0 for of_mark in thumbnails) >= 2:
        fov_deg = min(
            float(np.median([camera.fov_deg for camera in survey.cameras])), INPUTS.max_fov_deg
        )
        pictures = CameraLayout(cameras=len(survey.cameras), fov_deg=fov_deg)
        trained["sc-afn"] = train_view_matcher(
            survey, pictures, thumbnails, floor, trials, picture_rng, progress
        )
    if radio := radio_layout(survey, progress):
        trained["lc-dnn"] = train_csi_matcher(survey, radio, floor, trials, radio_rng, progress)
    if radio and pictures:
        trained["mi-frm"] = train_belief_product(
            trained["lc-dnn"], trained["sc-afn"], floor, trials, fusion_rng
        )
    if not trained:
        raise ModelError("training needs usable CSI or pictures from at least two reference marks")
    return Training(floor, trials, radio, pictures, trained)
