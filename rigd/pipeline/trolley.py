"""Whose fixes they are, and which point of the trolley they are about."""

import hashlib
import math
import socket
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from rigd.models.estimate import Estimate
from rigd.pipeline.rig_file import MAX_NAME_LENGTH, RigFile, check_rig_name, read_rig_file
from rigd.site.config import Label, Strict

_RADIUS95_IN_SIGMAS = math.sqrt(-2 * math.log(0.05))  # of a round normal distribution
_NEAREST_LANDMARKS_M = 1.0  # so a pose is turned by at most its error of position over this
_MACHINE_ID = Path("/etc/machine-id")


def laptop_name() -> str:
    """The host's name, and a trace of its machine id, as many laptops have the same name."""
    machine = _MACHINE_ID.read_bytes() if _MACHINE_ID.is_file() else b""
    trace = hashlib.sha256(b"rigd" + machine).hexdigest()[:4]
    return f"{socket.gethostname().partition('.')[0]}-{trace}"


class Base(Strict):
    """A place on the trolley, from the point that stood over the marks in the survey."""

    forward_m: float = 0
    left_m: float = 0
    yaw_deg: float = 0  # of its own forward, counter-clockwise from the rig's


_CENTRE = Base()


class Trolley(Strict):
    name: Label = Field(default_factory=laptop_name)
    base: Base = _CENTRE
    calibration: RigFile | None = None  # without one, its cameras are the survey's


def with_rig_file(trolley: Trolley, path: Path | None) -> Trolley:
    """Calibrated as the file says. It also takes the file's name, unless it was given one."""
    if path is None:
        return trolley
    file = read_rig_file(path)
    name = trolley.name if "name" in trolley.model_fields_set else file.name
    return Trolley(name=name, base=trolley.base, calibration=file)


def name_for_file(path: Path) -> str:
    """For a new rig file. Trolleys that all have a rig.json must still differ in name."""
    with suppress(ValueError):
        if path.stem.lower() != "rig":
            return check_rig_name(path.stem)
    return laptop_name()[-MAX_NAME_LENGTH:]


def with_doubt_of(estimate: Estimate, calibration: RigFile | None) -> Estimate:
    """A calibration's error is the same in every fix, so no filter can see it or average it out."""
    if calibration is None or (covariance := _covariance(estimate)) is None:
        return estimate
    return _with_covariance(estimate, covariance + np.diag([1, 1, 0]) * calibration.doubt_m**2 / 2)


def about_base(estimate: Estimate, base: Base) -> Estimate:
    """The estimate of that place. With a position, it always has a covariance."""
    if estimate.xy is None or (covariance := _covariance(estimate)) is None:
        return estimate
    if base == _CENTRE and estimate.radius95_m is not None:
        return replace(estimate, covariance=covariance)
    reach_m = math.hypot(base.forward_m, base.left_m)
    xy, heading_deg, velocity = np.array(estimate.xy), estimate.heading_deg, estimate.velocity
    if heading_deg is None:  # the base lies anywhere on a circle
        moved = covariance + np.diag([1, 1, 0]) * reach_m**2 / 2
        velocity = None if reach_m else velocity
    else:
        arm = complex(base.forward_m, base.left_m) * np.exp(1j * math.radians(heading_deg))
        swing = np.array([-arm.imag, arm.real])  # how the base moves as the heading turns
        jacobian = np.eye(3)
        jacobian[:2, 2] = swing
        moved = jacobian @ covariance @ jacobian.T
        xy, heading_deg = xy + np.array([arm.real, arm.imag]), heading_deg + base.yaw_deg
        if reach_m:
            velocity = _swung(estimate, swing)
    estimate = _with_covariance(estimate, moved)
    return replace(
        estimate, xy=(float(xy[0]), float(xy[1])), heading_deg=heading_deg, velocity=velocity
    )


def _with_covariance(estimate: Estimate, covariance: NDArray[np.float64]) -> Estimate:
    """Its radius grows by as much as the covariance's does."""
    before_m = _radius95_m(covariance if (own := _covariance(estimate)) is None else own)
    radius95_m = (estimate.radius95_m or before_m) + _radius95_m(covariance) - before_m
    return replace(estimate, covariance=covariance, radius95_m=max(radius95_m, 0))


def _covariance(estimate: Estimate) -> NDArray[np.float64] | None:
    """The estimate's own, or a round one that agrees with its radius."""
    if estimate.covariance is not None or estimate.radius95_m is None:
        return estimate.covariance
    sigma_m = estimate.radius95_m / _RADIUS95_IN_SIGMAS
    return np.diag([sigma_m, sigma_m, sigma_m / _NEAREST_LANDMARKS_M]) ** 2


def _radius95_m(covariance: NDArray[np.float64]) -> float:
    """Within 1 %, from a line's 1.96 sigma to a circle's 2.45."""
    minor, major = np.sqrt(np.maximum(np.linalg.eigvalsh(covariance[:2, :2]), 0))
    return float(major * (1.96 + (_RADIUS95_IN_SIGMAS - 1.96) * (minor / (major or 1)) ** 2.8))


def _swung(estimate: Estimate, swing: NDArray[np.float64]) -> tuple[float, float] | None:
    if estimate.velocity is None or estimate.turn_rate_deg_s is None:
        return None
    vx, vy = estimate.velocity + math.radians(estimate.turn_rate_deg_s) * swing
    return float(vx), float(vy)
