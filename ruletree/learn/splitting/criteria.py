"""Split criteria: entropy, Gini, chi-square, squared error and misclassification error.

They read sums of rows: class weights, or (weight, Σ w·d) with d the centred target.
Each criterion has a `purity` such that a split's gain, times the node's weight, is the branches' purities
less the purity of their union.
"""

import math
from typing import Any

import numpy as np

from ruletree.compiling import inlined_kernel, unsigned
from ruletree.lanes import load, log2, maximum, select, splat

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
    return weight * math.log2(weight)


@inlined_kernel
def n_log_n_by_lane(weights: Any) -> Any:
    positive = maximum(weights, 1e-300)
    return positive * log2(positive)


@inlined_kernel
def weights_of(criterion: int, sums: Any, start: int) -> Any:
    """`weight_of` eight columns of `sums`, from `start` on."""
    weights = load(sums[0], start)
    for index in range(1, 1 if criterion == MSE else len(sums)):
        weights = weights + load(sums[index], start)
    return weights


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
def purities(
    criterion: int, sums: Any, start: int, totals: Any, class_scale: Any, of_rest: bool
) -> tuple[Any, Any]:
    """The weights and `purity` of eight columns of `sums` or, if `of_rest`, of `totals` less those."""
    weights = total = splat(0.0)
    for index in range(len(sums)):
        part = totals[index] - load(sums[index], start) if of_rest else load(sums[index], start)
        if criterion != MSE or index == 0:
            weights = weights + part
        if criterion == ENTROPY:
            total = total + n_log_n_by_lane(part)
        elif criterion == ERROR:
            total = maximum(total, part)
        else:
            total = total + part * (part if criterion == GINI else part * class_scale[index])
    if criterion == ENTROPY:
        return weights, total - n_log_n_by_lane(weights)
    return weights, total if criterion == ERROR else total / select(weights > 0.0, weights, 1.0)


@inlined_kernel
def scale_classes(criterion: int, known: Any, weight: float, class_scale: Any) -> None:
    """Chi-square is the Gini gain with each class divided by its share. Squared error skips the weight."""
    for index in range(len(known)):
        class_scale[index] = weight / known[index] if criterion == CHI2 and known[index] > 0.0 else 1.0
    if criterion == MSE:
        class_scale[0] = 0.0


@inlined_kernel
def just_above(score: float, magnitude: float) -> float:
    """What a rival must exceed to beat `score` rather than tie. Rounding is relative to `magnitude`."""
    return score + RELATIVE_TIE * abs(score) + _ROUNDING * magnitude


@inlined_kernel
def just_below(score: float, magnitude: float) -> float:
    """What a rival must reach to tie with `score`."""
    return -just_above(-score, magnitude)


@inlined_kernel
def magnitude_of(criterion: int, summary: Any) -> float:
    """The size of a node's purities, from its class weights or its (weight, mean, squared error)."""
    return summary[2] if criterion == MSE else weight_of(criterion, summary, len(summary))


@inlined_kernel
def most_gain_of(criterion: int, summary: Any) -> float:
    """A bound on the gain of any split of a node, times the weight."""
    if criterion == MSE:
        return summary[2]
    if criterion != ENTROPY and criterion != GINI:
        return math.inf
    weight, total = weight_of(criterion, summary, len(summary)), 0.0
    for index in range(len(summary)):
        total += n_log_n(summary[index]) if criterion == ENTROPY else summary[index] * summary[index]
    return n_log_n(weight) - total if criterion == ENTROPY else weight - total / weight
