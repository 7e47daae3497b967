"""Steps around an ensemble's link: a scorecard's scale before it, and probability calibration after."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray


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


class IsotonicCurve(NamedTuple):
    """Isotonic regression: straight lines between the points, and level beyond them."""

    x: tuple[float, ...]
    y: tuple[float, ...]


@dataclass(frozen=True)
class Calibrator:
    """Two classes have one curve, for the second. More have one each, whose results are scaled to sum to 1.

    A curve reads its class's probability or raw score; of two classes, the second's score less the first's.
    """

    source: Literal["score", "probability"]
    curves: tuple[SigmoidCurve | IsotonicCurve, ...]
