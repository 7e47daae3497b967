"""How close predictions come to the true answers, or to another model's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def rmse(predicted: NDArray[Any], actual: NDArray[Any], weights: NDArray[np.float64] | None = None) -> float:
    """The root mean squared error."""
    return float(np.sqrt(np.average((predicted - actual) ** 2, weights=weights)))


def accuracy_or_rmse(predicted: NDArray[Any], actual: NDArray[Any], is_regression: bool) -> float:
    return rmse(predicted, actual) if is_regression else float(np.mean(predicted == actual))


def error_rate_or_rmse(
    predicted: NDArray[Any],
    actual: NDArray[Any],
    is_regression: bool,
    weights: NDArray[np.float64] | None = None,
) -> float:
    if is_regression:
        return rmse(predicted, actual, weights)
    return float(np.average(predicted != actual, weights=weights))
