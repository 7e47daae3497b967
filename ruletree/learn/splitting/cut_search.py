"""Binary split search: the best cut of a count table's rows, taken in the order of `table.order`."""

from math import log
from typing import Any

from ruletree.compiling import inlined_kernel, kernel, unsigned
from ruletree.learn.splitting.count_table import KNOWN, LEFT, RIGHT, SCALE, CountTable
from ruletree.learn.splitting.criteria import (
    ENTROPY,
    ERROR,
    GINI,
    MSE,
    WEIGHT_SLACK,
    just_above,
    n_log_n,
    purity,
    weight_of,
)

_LN_2 = log(2)


@kernel
def best_cut(
    criterion: int, table: CountTable, rows: int, least: float, whole: float, to_beat: float, magnitude: float
) -> tuple[int, float, int]:
    """The last place left of the best cut (or -1), the new `to_beat`, and the cuts tried."""
    left, width, least = table.vectors[LEFT], table.sums.shape[1], max(least - WEIGHT_SLACK, 0.0)
    if width == 2 and criterion != ERROR:
        return _best_cut_of_pairs(criterion, table, rows, least, whole, to_beat, magnitude)
    weight = weight_of(criterion, table.vectors[KNOWN], width)
    for index in range(width):
        left[index] = 0.0
    best, cuts = -1, 0
    for last in range(rows - 1):
        row = unsigned(table.order[last])
        for index in range(width):
            left[index] += table.sums[row, index]
        left_weight = weight_of(criterion, left, width)
        if left_weight > least and weight - left_weight > least:
            cuts += 1
            gain = two_purities(criterion, table.vectors, width, left_weight, weight) - whole
            if gain > to_beat:
                best, to_beat = last, just_above(gain, magnitude)
    return best, to_beat, cuts


@inlined_kernel
def _best_cut_of_pairs(
    criterion: int, table: CountTable, rows: int, least: float, whole: float, to_beat: float, magnitude: float
) -> tuple[int, float, int]:
    """With two sums, a smooth gain is a multiple of the squared error saved, or for entropy below one."""
    first, second = table.vectors[KNOWN, 0], table.vectors[KNOWN, 1]
    second_weighs = 0.0 if criterion == MSE else 1.0
    weight = first + second_weighs * second
    mean, multiple = second / weight, weight * (2.0 if criterion == GINI else 1.0)
    if criterion != MSE and criterion != GINI and first * second > 0.0:
        multiple *= weight / first * weight / second / (_LN_2 if criterion == ENTROPY else 1.0)
    best, cuts, left_first, left_second = -1, 0, 0.0, 0.0
    for last in range(rows - 1):
        row = unsigned(table.order[last])
        left_first += table.sums[row, 0]
        left_second += table.sums[row, 1]
        on_left = left_first + second_weighs * left_second
        on_right, excess = weight - on_left, left_second - mean * on_left
        if min(on_left, on_right) <= least:
            continue
        cuts += 1
        if excess * excess * multiple > to_beat * on_left * on_right:
            gain = excess * excess * multiple / (on_left * on_right)
            if criterion == ENTROPY:
                gain = n_log_n(left_first) + n_log_n(left_second) - n_log_n(on_left) - whole
                gain += n_log_n(first - left_first) + n_log_n(second - left_second) - n_log_n(on_right)
            if gain > to_beat:
                best, to_beat = last, just_above(gain, magnitude)
    return best, to_beat, cuts


@inlined_kernel
def two_purities(criterion: int, vectors: Any, width: int, left_weight: float, weight: float) -> float:
    left, right, scale = vectors[LEFT], vectors[RIGHT], vectors[SCALE]
    for index in range(width):
        right[index] = vectors[KNOWN, index] - left[index]
    on_left = purity(criterion, left, width, left_weight, scale)
    return on_left + purity(criterion, right, width, weight - left_weight, scale)
