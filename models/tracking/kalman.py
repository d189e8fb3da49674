"""The rig's pose and speed over time: a Kalman filter at constant velocity."""

from dataclasses import dataclass

import numpy as np

from rigd.models.arrays import Floats, wrap

# A radian of heading counts as a metre, so that x, y and heading can share one covariance.
_ACCELERATION = 1.5
_MEASUREMENT = 0.003
_JOLT, _JOLT_SPEED = 0.03, 3.0
_MAX_SURPRISE = 4.0  # standard deviations


@dataclass(frozen=True)
class Motion:
    time_s: float
    value: Floats  # x, y, heading
    rate: Floats
    covariance: Floats  # (2, 2) of a value and its rate

    @classmethod
    def start(cls, time_s: float, value: Floats) -> "Motion":
        return cls(time_s, value, np.zeros(3), np.diag([_MEASUREMENT, _JOLT_SPEED]) ** 2)

    def predict(self, time_s: float) -> Floats:
        return self.value + self.rate * (time_s - self.time_s)

    def update(self, time_s: float, measured: Floats) -> "Motion":
        step_s, predicted = time_s - self.time_s, self.predict(time_s)
        ahead, push = np.array([[1, step_s], [0, 1]]), np.array([step_s**2 / 2, step_s])
        covariance = ahead @ self.covariance @ ahead.T + _ACCELERATION**2 * np.outer(push, push)
        surprise = measured - predicted
        surprise[2] = wrap(surprise[2])
        jolted = np.abs(surprise).max() ** 2 > _MAX_SURPRISE**2 * (
            covariance[0, 0] + _MEASUREMENT**2
        )
        if jolted:
            # The old speed says nothing any more, and smoothing would lag.
            covariance = covariance + _JOLT_SPEED**2 * np.outer(ahead[:, 1], ahead[:, 1])
            covariance[0, 0] += _JOLT**2
        gain = covariance[0] / (covariance[0, 0] + _MEASUREMENT**2)
        value, rate = predicted + gain[0] * surprise, self.rate + gain[1] * surprise
        return Motion(time_s, value, rate, covariance - np.outer(gain, covariance[0]))
