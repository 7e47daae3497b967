"""Convexity bounds: the most that a cut inside a range of values could gain.

A cut puts some of the range's rows on each side. Purity is convex in the sums, so the gain is highest when
each class goes wholly to one side. Rather than try every such way, each class is judged apart, beside its
share of the rows on either side: the purity of a side is at most that of its parts.
"""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import inlined_kernel, kernel, runner
from ruletree.learn.splitting.criteria import MSE, purity, scale_classes, weight_of


def gain_bounds(criterion: int, sums: NDArray[np.float64], wanted: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Per `wanted` line of a count table, a bound on the gain times the weight of any cut in or beside it."""
    lines, width = np.flatnonzero(wanted), 2 if criterion == MSE else sums.shape[1]
    running, zeros = np.cumsum(sums[:, :width], axis=0), np.zeros((1, width))
    before = np.concatenate([zeros, running[:-1]]).take(lines, axis=0)
    after = np.concatenate([np.cumsum(sums[:0:-1, :width], axis=0)[::-1], zeros]).take(lines, axis=0)
    inside, bounds = sums.take(lines, axis=0), np.empty(len(lines))
    runner(_bound, 8 * len(lines) * width * width)(
        criterion, running[-1].copy(), before, inside, after, np.zeros((3, width)), bounds
    )
    found = np.full(len(sums), -np.inf)
    found[lines] = bounds
    return found


@kernel
def _bound(
    criterion: int, known: Any, before: Any, inside: Any, after: Any, vectors: Any, bounds: Any
) -> None:
    left, right, scale = vectors[0], vectors[1], vectors[2]
    scale_classes(criterion, known, weight_of(criterion, known, len(known)), scale)
    whole = _purity(criterion, known, scale)
    for line in range(len(bounds)):
        if criterion == MSE:
            best = _bound_numbers(before[line], inside[line], after[line], left, right, scale)
        else:
            best = _bound_classes(criterion, before[line], inside[line], after[line], left, scale)
        bounds[line] = best - whole


@inlined_kernel
def _purity(criterion: int, sums: Any, scale: Any) -> float:
    weight = weight_of(criterion, sums, len(sums))
    return purity(criterion, sums, len(sums), weight, scale) if weight > 0.0 else 0.0


@kernel
def _bound_classes(criterion: int, before: Any, inside: Any, after: Any, side: Any, scale: Any) -> float:
    weight, best = weight_of(criterion, inside, len(inside)), 0.0
    left, right = _purity(criterion, before, scale), _purity(criterion, after, scale)
    for label in range(len(inside)):
        if inside[label] > 0.0:
            # Purity grows in proportion to the sums, so a class's part is a share of a range of it alone.
            sent_left = _purity_with(criterion, before, label, weight, side, scale) + right
            sent_right = left + _purity_with(criterion, after, label, weight, side, scale)
            best += inside[label] / weight * max(sent_left, sent_right)
    return best if weight > 0.0 else left + right


@inlined_kernel
def _purity_with(criterion: int, sums: Any, label: int, weight: float, side: Any, scale: Any) -> float:
    for each in range(len(sums)):
        side[each] = sums[each]
    side[label] += weight
    return _purity(criterion, side, scale)


@kernel
def _bound_numbers(before: Any, inside: Any, after: Any, left: Any, right: Any, scale: Any) -> float:
    weight, moment, squares = inside[0], inside[1], inside[2]
    apart = _purity(MSE, before, scale) + _purity(MSE, after, scale) + squares
    if before[0] <= 0.0 or after[0] <= 0.0:
        return apart
    # By Cauchy and Schwarz, no part of the rows strays further than this from its share of the moment.
    stray = sqrt((max(squares - moment * moment / weight, 0.0) + 1e-12 * squares) * weight) / 2
    best = 0.0
    for corner in range(4):
        share = corner & 1
        moved = share * moment + (stray if corner & 2 else -stray)
        left[0], left[1] = before[0] + share * weight, before[1] + moved
        right[0], right[1] = after[0] + (1 - share) * weight, after[1] + moment - moved
        best = max(best, _purity(MSE, left, scale) + _purity(MSE, right, scale))
    return min(best, apart)
