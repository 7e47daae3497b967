"""Split criteria: entropy, Gini, chi-square, squared error and misclassification error.

They read sums of rows: class weights, or (weight, Σ w·d) with d the centred target.
Each criterion has a `purity` such that a split's gain, times the node's weight, is the branches' purities
less the purity of their union.
"""

from math import log2
from typing import Any

import numpy as np

from ruletree.compiling import inlined_kernel, unsigned

ENTROPY, GINI, CHI2, MSE, ERROR = range(5)
CRITERIA = {"entropy": ENTROPY, "gain-ratio": ENTROPY, "gini": GINI, "chi2": CHI2, "mse": MSE, "error": ERROR}

# Fractions of rows that should add up to a limit may miss it by rounding.
WEIGHT_SLACK = 1e-7
RELATIVE_TIE = 1e-9
_ROUNDING = 1e-12


def n_log_n_table(size: int) -> Any:
    counts = np.arange(size, dtype=np.float64)
    return counts * np.log2(np.maximum(counts, 1))


SMALL_N_LOG_N = n_log_n_table(2048)


@inlined_kernel
def n_log_n(weight: float) -> float:
    if weight <= 0.0:
        return 0.0
    if weight < len(SMALL_N_LOG_N) and int(weight) == weight:
        return SMALL_N_LOG_N[unsigned(int(weight))]
    return weight * log2(weight)


@inlined_kernel
def weight_of(criterion: int, sums: Any, width: int) -> float:
    if criterion == MSE:
        return sums[0]
    weight = 0.0
    for index in range(width):
        weight += sums[index]
    return weight


@inlined_kernel
def purity(criterion: int, sums: Any, width: int, weight: float, class_scale: Any) -> float:
    """`weight` must be positive. `class_scale` comes from `scale_classes`."""
    if criterion == MSE:
        return sums[1] * sums[1] / weight
    total = 0.0
    if criterion == ENTROPY:
        for index in range(width):
            total += n_log_n(sums[index])
        return total - n_log_n(weight)
    if criterion == ERROR:
        for index in range(width):
            total = max(total, sums[index])
        return total
    for index in range(width):
        total += sums[index] * sums[index] * class_scale[index]
    return total / weight


@inlined_kernel
def scale_classes(criterion: int, known: Any, weight: float, class_scale: Any) -> None:
    """Chi-square is the Gini gain with each class divided by its share."""
    for index in range(len(known)):
        class_scale[index] = weight / known[index] if criterion != GINI and known[index] > 0.0 else 1.0


@inlined_kernel
def just_above(score: float, magnitude: float) -> float:
    """What a rival must exceed to beat `score` rather than tie. Rounding is relative to `magnitude`."""
    return score + RELATIVE_TIE * abs(score) + _ROUNDING * magnitude


@inlined_kernel
def magnitude_of(criterion: int, summary: Any) -> float:
    """The size of a node's purities, from its class weights or its (weight, mean, squared error)."""
    return summary[2] if criterion == MSE else weight_of(criterion, summary, len(summary))
