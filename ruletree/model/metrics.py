"""How close predictions come to the true answers, or to another model's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def rmse(predicted: NDArray[Any], actual: NDArray[Any], weights: NDArray[np.float64] | None = None) -> float:
    """The root mean squared error."""
    return float(np.sqrt(np.average((predicted - actual) ** 2, weights=weights)))


def accuracy_or_rmse(
    predicted: NDArray[Any],
    actual: NDArray[Any],
    is_regression: bool,
    weights: NDArray[np.float64] | None = None,
) -> float:
    if is_regression:
        return rmse(predicted, actual, weights)
    return float(np.average(predicted == actual, weights=weights))


def error_rate_or_rmse(
    predicted: NDArray[Any],
    actual: NDArray[Any],
    is_regression: bool,
    weights: NDArray[np.float64] | None = None,
) -> float:
    if is_regression:
        return rmse(predicted, actual, weights)
    return float(np.average(predicted != actual, weights=weights))


def auc(scores: NDArray[Any], positives: NDArray[Any], negatives: NDArray[Any]) -> float | None:
    """The area under the ROC curve, given each class's weight at each score. None without both classes."""
    place = np.unique(scores, return_inverse=True)[1]
    above, below = np.bincount(place, positives), np.bincount(place, negatives)
    pairs = above.sum() * below.sum()
    return float(above @ (np.cumsum(below) - below / 2) / pairs) if pairs else None
