"""What one view's matches say of the cameras, once its own motion and shaking are eliminated.

No lens is quite as its model has it. Such a flaw is the same in every view, so more views do not
average it out, and a pixel of it would pass for centimetres of a camera's place. So each lens also
has flaws to be fitted, as a quadratic warp of its picture. They are not kept.
"""

import numpy as np
from scipy.linalg import block_diag

from rigd.models.arrays import Floats, Ints
from rigd.models.rig_fitting.matching import Matcher
from rigd.models.rig_fitting.settings import ACCEPTANCE, FIT
from rigd.models.rig_fitting.views import PlacedView
from rigd.models.vision.calibrating.faults import scatter_rows
from rigd.models.vision.calibrating.linearization import Linearization
from rigd.models.vision.calibrating.settings import UPDATE
from rigd.models.vision.features.settings import RARITY
from rigd.models.vision.geometry.optics import LENS_RADIUS_PX
from rigd.models.vision.geometry.state import CENTRE, MOTION_SIZE, TWIST, State, by_camera
from rigd.models.vision.localizing.cells import cells_of
from rigd.models.vision.localizing.settings import POSE_FIT, Window

FLAW_TERMS = 6  # of a lens: x², xy and y², each across and down


class ViewEquations:
    """Matched and linearised once. `reduced` and `follow` then take turns."""

    def __init__(self, matcher: Matcher, view: PlacedView, cameras: State, window: Window) -> None:
        about, self._cameras = view.state.with_rig_of(cameras), len(cameras.base)
        found = matcher.register(view, about, window)
        matches = found.matches[matcher.is_near[found.matches.landmark]]
        features = found.query.features[matches.feature]
        landmarks = matcher.landmarks[matches.landmark]
        linear = Linearization(about, features, found.query.made_from.pictures.offsets_s, landmarks)
        clear = ~view.attached[cells_of(found.expected.direction)]
        self.due = np.bincount(found.expected.camera[clear], minlength=self._cameras)
        self._camera = features.view
        self._alike = matches.similarity > ACCEPTANCE.min_similarity

        # The unknowns: the view's own motion and shaking, then the cameras and their flaws.
        by_state = linear.jacobian.reshape(len(about.mean), -1)
        shaking = scatter_rows(self._cameras, FIT.each_picture) @ by_state
        flaws = _by_flaws(linear.jacobian, features.pixel)
        self._jacobian = np.vstack([by_state[:MOTION_SIZE], shaking, by_state[MOTION_SIZE:], flaws])
        self._start_errors = self._errors = linear.errors
        self._start_motion = self.motion = about.mean[:MOTION_SIZE]
        crowd = np.bincount(linear.cells)[linear.cells]  # matches close together share errors
        self._trust = 1 / (UPDATE.inflation**2 * (1 + UPDATE.cell_correlation * (crowd - 1)))
        self._trust *= np.where(landmarks.commonness > RARITY.common, FIT.common_trust, 1)

        prior = about.anywhere_near(about.pose).forgetting(TWIST, view.twist_sigma + 1e-6)
        prior.mean[TWIST] = view.twist
        firmness = 1 / prior.covariance.diagonal()[:MOTION_SIZE]
        self._own_information = block_diag(np.diag(firmness), np.eye(len(shaking)))
        self._own_pull = np.pad(
            firmness * (prior.mean - about.mean)[:MOTION_SIZE], (0, len(shaking))
        )

    def reduced(self, scale: float) -> tuple[Floats, Floats]:
        """The information and the pull on what all views share, under Geman and McClure's loss."""
        weights = np.tile(self._trust / (1 + (self._errors**2).sum(0) / (2 * scale) ** 2) ** 2, 2)
        weighted = self._jacobian * np.sqrt(weights)
        information = weighted @ weighted.T
        pull = -self._jacobian @ (weights * self._start_errors.ravel())
        own, shared = slice(len(self._own_pull)), slice(len(self._own_pull), None)
        covariance = np.linalg.inv(information[own, own] + self._own_information)
        self.gain = -covariance @ information[own, shared]  # how the view follows the cameras
        self._own_step = covariance @ (pull[own] + self._own_pull)
        coupling = information[shared, own]
        return (
            information[shared, shared] + coupling @ self.gain,
            pull[shared] - coupling @ self._own_step,
        )

    def follow(self, shared_step: Floats) -> None:
        step = np.r_[self._own_step + self.gain @ shared_step, shared_step]
        self.motion = self._start_motion + step[:MOTION_SIZE]
        self._errors = self._start_errors + (step @ self._jacobian).reshape(2, -1)

    def close_matches(self) -> Ints:
        """By camera."""
        close = self._alike & ((self._errors**2).sum(0) < POSE_FIT.inlier_sigmas**2)
        return np.bincount(self._camera[close], minlength=self._cameras)


def _by_flaws(by_state: Floats, pixel: Floats) -> Floats:
    """A flaw moves each pixel as a shift of the lens's centre would, but by its own amount."""
    by_centre = by_camera(by_state.T)[..., CENTRE]  # (matches, 2, cameras, 2)
    x, y = pixel.T / LENS_RADIUS_PX
    terms = np.einsum("neca,tn->caten", by_centre, [x * x, x * y, y * y])
    by_flaws: Floats = terms.reshape(by_centre.shape[2] * FLAW_TERMS, -1)
    return by_flaws
