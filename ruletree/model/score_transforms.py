"""From points and scores to probabilities: a scorecard's scale, the logistic function, and calibration."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

_LEAST_PROBABILITY = 1e-9


def log_odds(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Finite, even at 0 and 1."""
    inside = np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    return np.log(inside / (1 - inside))


def logistic(odds: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-odds))


@dataclass(frozen=True)
class PointScale:
    """A scorecard's votes are whole points. An output's raw score is its offset plus `factor` times them."""

    factor: float
    offsets: tuple[float, ...]

    def applied(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """From (rows, outputs) of points to raw scores."""
        return points * self.factor + self.offsets


class SigmoidCurve(NamedTuple):
    """Platt scaling: 1 / (1 + exp(-(slope * x + intercept)))."""

    slope: float
    intercept: float

    def at(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return logistic(self.slope * values + self.intercept)


class IsotonicCurve(NamedTuple):
    """Isotonic regression: straight lines between the points, and level beyond them."""

    x: tuple[float, ...]
    y: tuple[float, ...]

    def at(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.interp(values, self.x, self.y)


@dataclass(frozen=True)
class Calibrator:
    """Two classes have one curve, for the second. More have one each, whose results are scaled to sum to 1.

    A curve reads its class's probability or raw score; of two classes, the second's score less the first's.
    """

    source: Literal["score", "probability"]
    curves: tuple[SigmoidCurve | IsotonicCurve, ...]

    def probabilities(self, read: NDArray[np.float64]) -> NDArray[np.float64]:
        """From each class's probability or score, as `source` says."""
        if len(self.curves) == 1:
            second = self.curves[0].at(read[:, 1] - read[:, 0] if self.source == "score" else read[:, 1])
            return np.column_stack([1 - second, second])
        weights = np.column_stack([curve.at(each) for curve, each in zip(self.curves, read.T, strict=True)])
        weights[~weights.any(axis=1)] = 1
        return weights / weights.sum(axis=1, keepdims=True)
