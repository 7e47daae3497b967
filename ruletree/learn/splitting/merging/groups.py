"""Agglomerative merging of a count table's rows, the closest pair first.

A group is named by its first row. While merging, `table.order` lists the groups, and each has its sums in
`group_sums`, its closest later group in `group`, and the distance to that one in `keys`.
"""

from math import inf
from typing import Any

import numpy as np

from ruletree.compiling import kernel
from ruletree.learn.splitting.count_table import SCALE, SPARE, CountTable, sort_rows, sum_groups
from ruletree.learn.splitting.criteria import CHI2, MSE, just_above, purity, weight_of
from ruletree.learn.splitting.merging.distributions import MOST_FREE_GROUPS, log_chi_square_tail

END, ALIKE, SMALL, MISSING_JOINS, POOLED, DIFFERENT = range(6)
_UNKNOWN, _GONE = -1, -2


@kernel
def start_groups(criterion: int, table: CountTable, rows: int, ordered: bool) -> int:
    """A group per row. Comparing all pairs is quadratic, so many rows are first pooled by their means."""
    width = len(table.sums)
    for row in range(rows):
        table.group[row], table.order[row], largest = _UNKNOWN, row, 1
        for index in range(width):
            table.group_sums[row, index] = table.sums[index, row]
            if width > 2 and table.sums[index, row] > table.sums[largest, row]:
                largest = index
        table.keys[row] = largest + table.sums[largest, row] / weight_of(criterion, table.sums[:, row], width)
        if criterion == MSE:
            table.keys[row] = table.sums[1, row] / table.sums[0, row]
    table.merges[0]["reason"] = END
    if ordered or rows <= MOST_FREE_GROUPS:
        return rows

    sort_rows(table.keys, table.order, rows)
    logged, start, first = 0, 0, np.int64(table.order[0])
    for index in range(1, rows):
        following = np.int64(table.order[index])
        is_full = (index - start) * MOST_FREE_GROUPS >= rows
        if is_full and table.keys[following] > just_above(table.keys[table.order[index - 1]], 0.0):
            start, first = index, following
        else:
            first, second = min(first, following), max(first, following)
            _join(table, first, second)
            logged = note(table, logged, first, second, POOLED)
    groups = 0
    for row in range(rows):
        table.order[groups] = row
        groups += int(table.group[row] != _GONE)
    return groups


@kernel
def note(table: CountTable, logged: int, first: Any, second: Any, reason: int) -> int:
    entry = table.merges[logged]
    entry["first"], entry["second"], entry["reason"], entry["score"] = first, second, reason, -inf
    table.merges[logged + 1]["reason"] = END
    return logged + 1


@kernel
def pair_chi_square(one: Any, other: Any) -> tuple[float, float]:
    """Pearson's statistic for two rows of class weights, and its degrees of freedom."""
    one_weight, other_weight = weight_of(CHI2, one, len(one)), weight_of(CHI2, other, len(one))
    total, degrees = 0.0, -1.0
    for label in range(len(one)):
        if one[label] + other[label] > 0.0:
            total += (one[label] * other_weight - other[label] * one_weight) ** 2 / (
                one[label] + other[label]
            )
            degrees += 1.0
    return total / (one_weight * other_weight), degrees


@kernel
def distance(criterion: int, table: CountTable, first: Any, second: Any) -> float:
    """The gain that merging would lose or, for chi-square, what rises as the pair's p-value falls."""
    one, other, both = table.group_sums[first], table.group_sums[second], table.vectors[SPARE]
    width, scale = len(one), table.vectors[SCALE]
    if criterion == CHI2:
        statistic, degrees = pair_chi_square(one, other)
        return statistic if width == 2 else -log_chi_square_tail(statistic, degrees)
    for index in range(width):
        both[index] = one[index] + other[index]
    one_weight, other_weight = weight_of(criterion, one, width), weight_of(criterion, other, width)
    apart = purity(criterion, one, width, one_weight, scale) + purity(
        criterion, other, width, other_weight, scale
    )
    return max(apart - purity(criterion, both, width, one_weight + other_weight, scale), 0.0)


@kernel
def closest_to(
    criterion: int, table: CountTable, group: Any, start: int, stop: int, magnitude: float
) -> tuple[Any, float]:
    """The first of the closest other groups from `start` to `stop` in the list, and its distance."""
    closest, least = np.int64(_UNKNOWN), inf
    for index in range(start, stop):
        other = np.int64(table.order[index])
        if other != group:
            far = distance(criterion, table, group, other)
            if just_above(far, magnitude) < least:
                closest, least = other, far
    return closest, least


@kernel
def closest_pair(
    criterion: int, table: CountTable, groups: int, ordered: bool, magnitude: float
) -> tuple[Any, Any]:
    first, least = np.int64(0), inf
    for index in range(groups - 1):
        group = np.int64(table.order[index])
        if table.group[group] == _UNKNOWN:
            stop = index + 2 if ordered else groups
            table.group[group], table.keys[group] = closest_to(
                criterion, table, group, index + 1, stop, magnitude
            )
        if just_above(table.keys[group], magnitude) < least:
            first, least = group, table.keys[group]
    return first, np.int64(table.group[first])


@kernel
def merge(
    criterion: int, table: CountTable, groups: int, first: Any, second: Any, ordered: bool, magnitude: float
) -> int:
    """Returns how many groups are left."""
    _join(table, first, second)
    left = 0
    for index in range(groups):
        group = np.int64(table.order[index])
        if group == second:
            continue
        table.order[left] = group
        left += 1
        partner = np.int64(table.group[group])
        changed = (group == first) | (partner == first) | (partner == second)
        if group < first and not (ordered or changed) and partner != _UNKNOWN:
            changed = distance(criterion, table, group, first) <= just_above(table.keys[group], magnitude)
        if changed:
            table.group[group] = _UNKNOWN
    return left


@kernel
def _join(table: CountTable, first: Any, second: Any) -> None:
    for index in range(len(table.sums)):
        table.group_sums[first, index] += table.group_sums[second, index]
    table.group[second] = _GONE


@kernel
def number_groups(table: CountTable, rows: int, logged: int) -> int:
    """Fill in `group` and `group_sums` as the first `logged` merges left them. Returns how many there are."""
    for row in range(rows):
        table.group[row] = row
    for index in range(logged):
        entry = table.merges[index]
        if entry["reason"] != DIFFERENT:
            table.group[entry["second"]] = entry["first"]
    groups = 0
    for row in range(rows):
        is_first = table.group[row] == row
        table.group[row] = groups if is_first else table.group[table.group[row]]
        groups += int(is_first)
    sum_groups(table, rows, groups)
    return groups
